"""Settings of the whole process. The import contract keeps them to entry points, so a library user never gets them."""

import gc
import sys

import cv2


def tune_for_video() -> None:
    """Call it once the imports are made."""
    # OpenCV's own threads cost more than they save on small pictures, and the decoder needs the GIL at every frame.
    cv2.setNumThreads(1)
    sys.setswitchinterval(0.0005)
    # What has been imported stays for good, so no collection of garbage need look at it again.
    gc.freeze()
