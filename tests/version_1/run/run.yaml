version: 1
settings:
  backbone: test_efficientnet
  pretrained: false
  scheme: flat
  detection: learned
  crop_px: 48
  classifier_steps: 30
  detector_steps: 30
  accuracy: 0.92
  seed: 0
data: 6988d48b873eb8fe9b303aec16c7cdadb0311e8a96a1c5237a09103f9e27f1be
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
  validation:
    fp32:
      tracks: 1.0
      track_accuracy: 1.0
      mean_species_accuracy: 1.0
      decision_accuracy: 1.0
      coverage: 0.0
      image_accuracy: 1.0
      calibration_error: 0.0275
  crop:
    size_px: 48
    folder_margin: 0.0
  temperature: 1.0
  thresholds:
    mean:
      species: 0.975
      group: 0.345
    vote:
      species: 0.975
      group: 0.345
detector:
  backbone: mobilenetv4_conv_small.e2400_r224_in1k
  precisions:
  - fp32
  validation:
    fp32:
      boxes: 20.0
      box_f1: 0.4848
  width_px: 256
  height_px: 144
  threshold: 0.2
  following:
    look_interval_s: 0.13333333333333333
    max_hidden_s: 1.6
    min_seen_s: 0.4
    min_sightings: 3
    faint_share: 0.45
    rescored: false
