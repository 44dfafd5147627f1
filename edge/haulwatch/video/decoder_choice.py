"""Which decoder a stream gets. None but the software one is used until it has given a known clip's pictures."""

import ctypes
import io
import threading
import time
from contextlib import closing
from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from haulwatch.formats.config import DecoderSetting
from haulwatch.formats.terms import Decoder
from haulwatch.system.hardware import is_a_jetson
from haulwatch.video.decoders import DecoderFault, OtherDecoding, decode_in_software, require_alike
from haulwatch.video.gstreamer import CODEC_NAMES, has_jetson_decoder

# Neither side is a multiple of 8, so a decoder must both crop and pad.
CLIP_SIZE, CLIP_FRAMES = (854, 486), 8
# A driver may only have been late.
FAULT_STANDS_S = 10.0
_ENCODERS = {"h264": "libx264", "hevc": "libx265"}


@dataclass(frozen=True)
class DecoderChoice:
    """`reason` says why it is not the hardware. It `is_a_fallback` if the hardware should have done, and did not."""

    decoder: Decoder = Decoder.SOFTWARE
    reason: str = ""
    is_a_fallback: bool = False

    @classmethod
    def after(cls, failed: Decoder, fault: object) -> "DecoderChoice":
        return cls(reason=f"{failed}: {fault}", is_a_fallback=True)

    def __str__(self) -> str:
        return f"{self.decoder} ({self.reason})" if self.reason else str(self.decoder)


def choose_decoder(stream: av.VideoStream, wanted: DecoderSetting) -> DecoderChoice:
    codec, hardware = stream.codec_context.name, hardware_decoder()
    if wanted == "software":
        return DecoderChoice(reason="asked for by name")
    if not (decoder := hardware or (Decoder.GSTREAMER if wanted == "gstreamer" else None)):
        return DecoderChoice()
    # A stream's format may not be known until its first picture.
    if codec not in CODEC_NAMES or stream.codec_context.pix_fmt not in (None, "yuv420p", "yuvj420p"):
        return DecoderChoice(reason=f"{decoder} takes only H.264 and H.265, of 8 bits and 4:2:0")
    fault = _proofs.fault_of(decoder, codec)
    return DecoderChoice.after(decoder, fault) if fault else DecoderChoice(decoder)


def hardware_decoder() -> Decoder | None:
    """The one that this machine should have, whether or not it works."""
    if is_a_jetson():
        return Decoder.JETSON
    try:
        ctypes.CDLL("libnvcuvid.so.1")
    except OSError:
        return None
    return Decoder.NVDEC


class _Proofs:
    """Cameras connect at once, and share one trial."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._verdicts: dict[tuple[Decoder, str], tuple[str, float]] = {}

    def fault_of(self, decoder: Decoder, codec: str) -> str:
        """Empty where it has passed."""
        with self._lock:
            fault, stands_until_s = self._verdicts.get((decoder, codec), ("", -np.inf))
            if time.monotonic() > stands_until_s:
                try:
                    _prove(decoder, codec)
                except DecoderFault as error:
                    fault, stands_until_s = str(error), time.monotonic() + FAULT_STANDS_S
                else:
                    fault, stands_until_s = "", np.inf
                self._verdicts[decoder, codec] = fault, stands_until_s
            return fault


_proofs = _Proofs()


def _prove(decoder: Decoder, codec: str) -> None:
    if decoder == Decoder.JETSON and not has_jetson_decoder():
        raise DecoderFault("GStreamer has no nvv4l2decoder; run: sudo apt install nvidia-l4t-gstreamer")
    clip = _known_clip(codec)
    with av.open(io.BytesIO(clip), "r") as ours, av.open(io.BytesIO(clip), "r") as theirs:
        wanted = list(decode_in_software(ours.streams.video[0], ours.demux(), threads=1))
        with closing(OtherDecoding(decoder).images(theirs.streams.video[0], theirs.demux())) as images:
            given = list(images)
    if len(given) != len(wanted):
        raise DecoderFault(f"it gives {len(given)} of a known clip's {len(wanted)} pictures")
    for image, known in zip(given, wanted, strict=True):
        assert image and known
        require_alike(image, known)


def _known_clip(codec: str) -> bytes:
    """Patches of strong colour in BT.709, which move, and are stored out of order."""
    patches = np.random.default_rng(0).integers(0, 256, (9, 16, 3), np.uint8)
    picture, file = cv2.resize(patches, CLIP_SIZE, interpolation=cv2.INTER_NEAREST), io.BytesIO()
    options = {"preset": "ultrafast", "bf": "2"} | (
        {"x265-params": "log-level=0:pools=none"} if codec == "hevc" else {}
    )
    with av.open(file, "w", format="matroska") as container:
        stream = container.add_stream(_ENCODERS[codec], 15, options=options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = CLIP_SIZE
        stream.codec_context.colorspace, stream.codec_context.color_range = Colorspace.ITU709, ColorRange.MPEG
        for number in range(CLIP_FRAMES):
            moved = np.asarray(np.roll(picture, 6 * number, 1), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(moved, format="rgb24")))
        container.mux(stream.encode())
    return file.getvalue()
