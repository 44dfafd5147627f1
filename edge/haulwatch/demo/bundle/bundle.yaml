version: 2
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
      tracks: 25.0
      track_accuracy: 1.0
      mean_species_accuracy: 1.0
      decision_accuracy: 1.0
      coverage: 1.0
      logged_species_accuracy: 1.0
      image_accuracy: 0.9959
      calibration_error: 0.0134
      grey_coverage: 1.0
      largest_difference: 4.5e-07
    fp16:
      tracks: 25.0
      track_accuracy: 1.0
      mean_species_accuracy: 1.0
      decision_accuracy: 1.0
      coverage: 1.0
      logged_species_accuracy: 1.0
      image_accuracy: 0.9959
      calibration_error: 0.0134
      agreement: 1.0
      largest_difference: 0.001
      mean_difference: 2.4e-05
      fp32_convolutions: 0.0
    int8:
      tracks: 25.0
      track_accuracy: 1.0
      mean_species_accuracy: 1.0
      decision_accuracy: 1.0
      coverage: 1.0
      logged_species_accuracy: 1.0
      image_accuracy: 0.9959
      calibration_error: 0.0139
      agreement: 0.9986
      largest_difference: 0.14
      mean_difference: 0.0016
      fp32_convolutions: 0.0
  crop:
    size_px: 64
    folder_margin: 0.0
  temperature: 0.819
  thresholds:
    mean:
      species: 0.72
      group: 0.33
    vote:
      species: 0.71
      group: 0.33
  grey_thresholds:
    mean:
      species: 0.68
      group: 0.32
    vote:
      species: 0.67
      group: 0.32
  gives_markings: true
detector:
  backbone: mobilenetv4_conv_small.e2400_r224_in1k
  precisions:
  - fp32
  - fp16
  - int8
  validation:
    fp32:
      boxes: 562.0
      box_f1: 0.9136
      largest_difference: 2.2e-06
    fp16:
      boxes: 562.0
      box_f1: 0.9136
      agreement: 1.0
      largest_difference: 0.0013
      mean_difference: 0.00016
      fp32_convolutions: 0.0
    int8:
      boxes: 562.0
      box_f1: 0.9152
      agreement: 0.9888
      largest_difference: 0.12
      mean_difference: 0.012
      fp32_convolutions: 0.0
  width_px: 272
  height_px: 144
  threshold: 0.45
  steps_back: true
  tracking:
    detection_interval_s: 0.13333333333333333
    max_hidden_s: 30.0
    min_seen_s: 0.4
    min_sightings: 3
    faint_share: 0.45
    rescored: false
  counting:
    link:
      base: 5.74
      from_the_sea: -5.08
      drifts: 2.49
      fell_off: -5.0
      distance: -4.63
      hidden: -1.84
      overlap: -2.27
      overtaken: -1.52
      thrown_back: 0.5
      aboard_for: -1.5
      size: -4.61
      species: 0.74
      appearance: 4.0
      markings: 5.44
      faint: -5.44
      no_fish: -2.67
    fish:
      base: -2.45
      no_fish: -8.5
      strength: 3.52
      sightings: 0.64
      climb: 7.21
      first_height: -2.5
      shadow: -3.0
    aboard:
      base: -5.5
      last_height: 10.0
      heading: 2.0
    landed:
      base: -1.5
      past_the_edge: 11.0
files:
  classifier.answers.npz: f39937c717c42f1184c3097ec4ad08a5012ca9b9ba7b77f34db0e515d8609924
  classifier.fp16.onnx: bfa9b77ef744a906a1cea08b509f39e9967866c95ab1f10d832b8e3e437db420
  classifier.int8.onnx: 635bd71f8410d73ce28f34106630a9c1c94645bc1ea0c4af8f05ff1b48dba12d
  classifier.onnx: 7c036fbab89ea79214d003733bb25053548c5641f6f37ac5d36c90556bb727d9
  detector.answers.npz: 3c9bd2339c582ca4f82365525f58e2ab712b41615a256201de7ac715401f63da
  detector.fp16.onnx: 08bcb56cf10766ed8467a461f60d73863325ba3bfda5bb8c395dbe14c4407ee1
  detector.int8.onnx: b2dd1b6108f16b407804e4fdd6a0b2294d0f77deea97ef3573849a19d602b374
  detector.onnx: 2854a0cea3a5caaad868ee74412ad312c9cea2647f47a9ed33458f73d2a21eeb
