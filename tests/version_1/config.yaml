version: 1
vessel: Drawn vessel
data_dir: aboard
bundle: bundle
cameras:
  - name: rail
    source: haul.mp4
    decoder: software
    deck: [[0, 0], [1, 0], [1, 0.25], [0, 0.25]]
gps: {source: 'udp://127.0.0.1:10110', baud: 4800, max_age_s: 10}
storage: {min_free_gb: 0.5}
haul_pause_s: 4
detection: {method: auto, temporal_rules: true}
tracking: {max_hidden_s: 1.6, min_seen_s: 0.4}
decision: {method: mean}
inference: {runtime: cpu, precision: fp32, every_frame: false}
