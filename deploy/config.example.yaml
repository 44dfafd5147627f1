# A vessel's config. Only each camera's `source` is needed; the values that are commented out are the defaults.
# After a change: sudo haulwatch check && sudo systemctl restart haulwatch

vessel: Example

# The log, pictures, footage and models. For another folder, also give the service `ReadWritePaths=` for it.
# data_dir: /var/lib/haulwatch

cameras:
  - name: rail
    # rtsp://USER:PASSWORD@HOST/PATH, /dev/video0, gst: and a GStreamer pipeline, or a video file for a trial.
    source: rtsp://camera.local/stream
    # A fish that ends in here is aboard. Draw it, and `privacy`, with: sudo haulwatch setup
    deck: [[0, 0], [1, 0], [1, 0.26], [0, 0.26]]
    # With several cameras: those with the same line watch the same fish. Left out, the footage decides.
    # line: main
    # Blacked out in every still. A camera with any stores no clips or footage.
    # privacy:
    #   - [[0.7, 0], [1, 0], [1, 0.3], [0.7, 0.3]]

gps:
  # /dev/ttyUSB0, tcp://HOST:10110, udp://:10110, gpsd://localhost, or an NMEA file for a trial.
  source: /dev/ttyUSB0
  # baud: 4800

# storage:
#   min_free_gb: 1     # To keep this free, the oldest footage is deleted, then clips, then stills.
#   keep_footage: true # Each camera's own stream, in which a reviewer can look for missed fish.

# haul_pause_s: 1800   # A longer pause in the catch begins a new haul.

# To serve the status page to the wheelhouse. By default nothing listens.
# status_page: {host: 0.0.0.0, port: 8080}
