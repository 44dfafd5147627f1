"""The fixed words that the log, the reports and the Python API share."""

from enum import Enum


class _Term(str, Enum):
    """Equal to its text, and printed as it."""

    __str__ = str.__str__


class Outcome(_Term):
    """What became of a fish. A summary lists its counts in this order."""

    ABOARD = "aboard"
    DROPPED = "dropped"
    UNKNOWN = "unknown"
    DISCARDED = "discarded"


class Doubt(_Term):
    """Why a reviewer should look at a fish, whatever it is named."""

    UNFAMILIAR = "unfamiliar picture"
    COUNT = "count"
    OUTCOME = "outcome"


class Measuring(_Term):
    """Where a fish's length came from, or why it has none though its camera is calibrated."""

    CAMERA = "camera"
    REVIEWER = "reviewer"
    NOT_WHOLE = "never seen whole"
    MOVED = "camera moved"


class Weighing(_Term):
    FROM_LENGTH = "from length"
    MEAN = "mean weight"


class Flag(_Term):
    """What the taxonomy has against a fish being caught."""

    PROTECTED = "protected"
    UNDERSIZE = "undersize"
    OVERSIZE = "oversize"


class Decoder(_Term):
    """What turns a camera's packets into pictures. The first two are hardware."""

    JETSON = "jetson"
    NVDEC = "nvdec"
    GSTREAMER = "gstreamer"
    SOFTWARE = "software"


class Cause(_Term):
    """Why a camera was not watched."""

    CAMERA_LOST = "camera lost"
    VIDEO_ENDED = "video ended"
    FROZEN = "picture frozen"
    BLACK = "picture black"
    BLOCKED = "picture blocked"
    BLURRED = "picture blurred"
    SLOW = "frame rate too low"
    OVERLOAD = "overload"
    NO_MODEL = "model not running"
    SERVICE_DOWN = "service down"
    POWER_LOST = "power lost"
    DAMAGED_FILE = "damaged file"
    UNREADABLE_FILE = "unreadable file"
    NO_FOOTAGE = "no footage"
