"""Live cameras: connecting, staying connected, and noticing when the picture is no good."""
