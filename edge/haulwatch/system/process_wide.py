"""Settings of the whole process. The import contract keeps them to entry points, so a library user never gets them."""

import ctypes
import gc
import platform
import sys

import cv2

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def tune_for_video() -> None:
    """Call it once the imports are made."""
    # OpenCV's own threads cost more than they save on small pictures, and the decoder needs the GIL at every frame.
    cv2.setNumThreads(1)
    sys.setswitchinterval(0.0005)
    # What has been imported stays for good, so no collection of garbage need look at it again.
    gc.freeze()


def tune_for_training() -> None:
    """glibc hands each large tensor back to the kernel, and faulting it in again halves training speed."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
