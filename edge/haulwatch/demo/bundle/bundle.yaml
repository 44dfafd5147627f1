version: 1
taxonomy:
  version: 1
  name: drawn-demo
  groups:
  - name: Flatfishes
    aliases: []
    codes: {}
    species:
    - name: Drawn halibut
      aliases: []
      codes: {}
    - name: Drawn flounder
      aliases: []
      codes: {}
    catch: true
  - name: Roundfish
    aliases: []
    codes: {}
    species:
    - name: Drawn cod
      aliases: []
      codes: {}
    - name: Drawn sablefish
      aliases: []
      codes: {}
    catch: true
  - name: Rockfishes
    aliases: []
    codes: {}
    species:
    - name: Drawn yelloweye
      aliases: []
      codes: {}
    catch: true
  - name: No fish
    aliases: []
    codes: {}
    species: []
    catch: false
classifier:
  backbone: test_efficientnet
  precisions:
  - fp32
  - fp16
  - int8
  validation:
    fp32:
      tracks: 27.0
      track_accuracy: 1.0
      mean_species_accuracy: 1.0
      decision_accuracy: 1.0
      coverage: 1.0
      image_accuracy: 0.9975
      largest_difference: 1.8e-07
    fp16:
      tracks: 27.0
      track_accuracy: 1.0
      mean_species_accuracy: 1.0
      decision_accuracy: 1.0
      coverage: 1.0
      image_accuracy: 0.9975
      agreement: 1.0
      largest_difference: 0.00077
      mean_difference: 4.3e-06
      fp32_convolutions: 0.0
    int8:
      tracks: 27.0
      track_accuracy: 1.0
      mean_species_accuracy: 1.0
      decision_accuracy: 1.0
      coverage: 1.0
      image_accuracy: 0.9975
      agreement: 1.0
      largest_difference: 0.025
      mean_difference: 0.00024
      fp32_convolutions: 0.0
  crop:
    size_px: 64
  thresholds:
    mean:
      species: 0.5
      group: 0.5
    vote:
      species: 0.5
      group: 0.5
detector:
  backbone: mobilenetv4_conv_small.e2400_r224_in1k
  precisions:
  - fp32
  - fp16
  - int8
  validation:
    fp32:
      boxes: 568.0
      box_f1: 0.9767
      largest_difference: 1.2e-06
    fp16:
      boxes: 568.0
      box_f1: 0.9767
      agreement: 1.0
      largest_difference: 0.0019
      mean_difference: 0.00014
      fp32_convolutions: 0.0
    int8:
      boxes: 568.0
      box_f1: 0.9767
      agreement: 1.0
      largest_difference: 0.12
      mean_difference: 0.008
      fp32_convolutions: 0.0
  width_px: 272
  height_px: 144
  threshold: 0.525
files:
  classifier.answers.npz: c24efd18d44a2bed10f53e6b70f905453c60d473f6a8af0a421323173211a597
  classifier.fp16.onnx: 7e7f2229b3da7e3c857bd7cd9628cf224ea3f7abe6178c28c9c74170e2b1a2d4
  classifier.int8.onnx: 3a0e12752862fa34be36489baed62ffdb8a0281fe3c1d1fb338181c56e1be39b
  classifier.onnx: e47e0ed804f5a5eb00ace2d57b0279039c9aad43c41861ba58cdb7778347b108
  detector.answers.npz: 865c2325f841e4987e958e4a877aed1c80f61cfd66ce5b371db127782369541e
  detector.fp16.onnx: a6c1fd9e50905c321fd3e9d9427ab2f822bc38df9e212847ec1962ac78847764
  detector.int8.onnx: 87bc276cb785c66c7f37bcd2e4b2f25c5679286f3253de69b6f0939831e8db8a
  detector.onnx: 933096347054531a6fb865abead6b0d2e36bda507c200bc1e53d3d4a5f78fd56
