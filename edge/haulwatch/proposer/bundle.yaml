version: 2
taxonomy:
  version: 1
  name: ''
  groups:
  - name: Proposal
    aliases: []
    codes: {}
    species:
    - name: Proposal
      aliases: []
      codes: {}
    catch: false
classifier:
  backbone: mobilenetv4_conv_small.e2400_r224_in1k
  precisions:
  - fp32
  validation:
    fp32:
      tracks: 0.0
      largest_difference: 1.2e-06
  crop:
    size_px: 64
    folder_margin: 0.0
  temperature: 1.0
  thresholds:
    mean:
      species: 0.0
      group: 0.0
    vote:
      species: 0.0
      group: 0.0
  gives_markings: true
detector:
  backbone: mobilenetv4_conv_small.e2400_r224_in1k
  precisions:
  - fp32
  validation:
    fp32:
      boxes: 356.0
      box_f1: 0.4364
      largest_difference: 7.3e-06
  width_px: 320
  height_px: 192
  threshold: 0.33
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
      base: 5.0
      from_the_sea: -3.5
      drifts: 2.5
      fell_off: -4.0
      distance: -4.5
      hidden: -1.5
      overlap: -3.0
      overtaken: -1.5
      thrown_back: 0.5
      aboard_for: -1.5
      had_landed: -3.0
      stray: -4.0
      size: -5.0
      species: 1.0
      appearance: 4.0
      markings: 8.0
      faint: -6.0
      no_fish: -4.5
    fish:
      base: -1.5
      no_fish: -8.5
      strength: 5.5
      sightings: 0.6
      climb: 5.0
      first_height: -2.5
      shadow: -3.0
    aboard:
      base: -5.5
      last_height: 10.0
      heading: 2.0
      falling: -5.0
    landed:
      base: -1.5
      past_the_edge: 11.0
trained_on: []
files:
  classifier.answers.npz: c6758f3f01eff57ad1629a3c154012746780543d38df819dd478bf1be528596e
  classifier.onnx: a420977648ef2355a2dab6711cadea03079a3ec054e6f6e697fe8d91f4f2b7a2
  detector.answers.npz: ba0d1b071d6015662a429d7d1e55ef86aea32266ccfd74e45f5ff7ee3dfaf7fe
  detector.onnx: a0f63ac2d0d85d57c6885f1bb52413c2d4626451d6233ea546fed9a8b68b012a
