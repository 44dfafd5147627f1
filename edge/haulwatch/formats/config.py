"""A vessel's settings. Everything has a default."""

import os.path
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from haulwatch.errors import HaulwatchError
from haulwatch.formats.calibration import Calibration
from haulwatch.formats.documents import Document, VersionedDocument, from_its_file, read_document
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import LONGEST_SKIMMED_GROUP_S, Method, Thresholds, TrackingRules
from haulwatch.formats.yaml_text import QUOTING_ADVICE


def _check_polygon(given: Any, parse: ValidatorFunctionWrapHandler) -> tuple[tuple[float, float], ...]:
    try:
        corners = parse(given)
    except ValidationError:
        raise ValueError("a polygon is a list of [x, y] corners, such as [[0, 0], [1, 0], [1, 0.3]]") from None
    if not all(0 <= value <= 1 for corner in corners for value in corner):
        raise ValueError("corners are fractions of the picture from 0 to 1, not pixels")
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    if abs(sum(x * next_y - next_x * y for (x, y), (next_x, next_y) in edges)) < 1e-6:
        raise ValueError("a polygon needs three or more corners, in order around its edge")
    return corners


Runtime = Literal["tensorrt", "cuda", "cpu"]
DecoderSetting = Literal["auto", "software", "gstreamer"]
DetectionMethod = Literal["learned", "foreground", "selective_search"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[float, float], ...], WrapValidator(_check_polygon)]


def _refuse_lone_polygon(given: Any) -> Any:
    match given:
        case [[str() | int() | float(), *_], *_] | [str() | int() | float(), *_]:
            raise ValueError("give a list of polygons, even for one: [[[0, 0], [1, 0], [1, 0.3]]]")
    return given


def _check_options(given: Any, parse: ValidatorFunctionWrapHandler) -> dict[str, str]:
    try:
        return parse(given)
    except ValidationError:
        # Pydantic would name the key, which may be the end of a password that has a comma in it.
        raise ValueError(f"each option needs a name and one value. {QUOTING_ADVICE}.") from None


def _check_gps_source(source: str) -> str:
    try:
        address = urlsplit(source)
        usable = address.scheme in (("tcp", "udp", "gpsd") if address.port else ("gpsd",)) or not address.scheme
    except ValueError:  # Its message quotes the address.
        usable = False
    if not usable:
        raise ValueError("give a serial device, a file, tcp://HOST:PORT, udp://:PORT or gpsd://HOST")
    return source


def _check_camera_source(source: str) -> str:
    # A number is how OpenCV names a device, and people carry the habit over.
    return f"/dev/video{source}" if source.isdigit() else source


class Camera(Document):
    """`options` go to FFmpeg when it opens the source. They and the source may hold a password.

    Cameras with the same `line` watch the same fish. Where one has none, the footage decides.
    """

    name: str = Field(default="rail", min_length=1)
    source: Annotated[str, AfterValidator(_check_camera_source)] | None = Field(default=None, repr=False)
    options: Annotated[dict[str, str], WrapValidator(_check_options)] = Field(default={}, repr=False)
    decoder: DecoderSetting = "auto"
    line: Annotated[str, Field(min_length=1)] | None = None
    deck: Polygon | None = None
    privacy: Annotated[tuple[Polygon, ...], BeforeValidator(_refuse_lone_polygon)] = ()
    calibration: Annotated[Calibration, from_its_file(Calibration)] | None = None

    @property
    def kind(self) -> Literal["network", "v4l2", "gstreamer", "file"]:
        source = self.source or ""
        if source.startswith("gst:"):
            return "gstreamer"
        return "network" if "://" in source else "v4l2" if source.startswith("/dev/v") else "file"

    @property
    def address(self) -> str:
        """The source, fit for a log. Some cameras take their password in the path, so only the host is kept."""
        source = self.source or ""
        if self.kind == "network":
            host = re.fullmatch(r"(\w+://)(?:.*@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?([/?].*)?", source)
            # After an @ in a path or query, what looks like the host may be the end of a password.
            certain = host and not re.search(r"[/?].*@", source.partition("://")[2])
            return "".join(host.groups("")[:3]) if host and certain else "network camera"
        # What seems a file's name may be a mistyped address.
        if self.kind == "file" and not os.path.isfile(source):  # noqa: PTH113
            return "missing file"
        return "GStreamer" if self.kind == "gstreamer" else Path(source).name

    @property
    def keeps_clips(self) -> bool:
        """A clip or a reel is cut with no encoding, so nothing in it can be masked."""
        return not self.privacy


class GpsSettings(Document):
    source: Annotated[str, AfterValidator(_check_gps_source)] | None = None
    baud: int = Field(default=4800, gt=0)
    max_age_s: float = Field(default=10, gt=0)


class StorageSettings(Document):
    min_free_gb: float = Field(default=1, gt=0)
    max_media_gb: Annotated[float, Field(gt=0)] | None = None
    keep_footage: bool = True


class StatusSettings(Document):
    """With no port, nothing listens."""

    host: str = "127.0.0.1"
    port: Annotated[int, Field(gt=0, lt=65536)] | None = None


class DecisionSettings(Document):
    """A threshold left out is the one fitted on the bundle's validation tracks."""

    method: Method = "mean"
    species_threshold: Fraction | None = None
    group_threshold: Fraction | None = None

    def thresholds(self, fitted: dict[Method, Thresholds]) -> Thresholds:
        given = {"species": self.species_threshold, "group": self.group_threshold}
        return fitted[self.method].model_copy(update={key: value for key, value in given.items() if value is not None})


class DetectionSettings(Document):
    method: Literal["auto", DetectionMethod] = "auto"
    temporal_rules: bool = True
    threshold: Annotated[float, Field(gt=0, le=1)] | None = None


class TrackingSettings(Document):
    """What is left out is the bundle's."""

    max_hidden_s: Annotated[float, Field(gt=0, le=60)] | None = None
    min_seen_s: Annotated[float, Field(ge=0, le=60)] | None = None
    briefest_s: Annotated[float, Field(ge=0, le=LONGEST_SKIMMED_GROUP_S)] | None = None

    def rules(self, fitted: TrackingRules) -> TrackingRules:
        return fitted.model_copy(update=self.model_dump(exclude_none=True))


class InferenceSettings(Document):
    runtime: Literal["auto", Runtime] = "auto"
    precision: Literal["auto", "fp32", "fp16", "int8"] = "auto"
    engine_cache: Path = Path("~/.cache/haulwatch")
    every_frame: bool = False


ANY_CAMERA = Camera()


class Config(VersionedDocument):
    NOUN = "config"

    version: int = 1
    vessel: str = ""
    data_dir: Path = Path("/var/lib/haulwatch")
    bundle: Path | None = None
    key_dir: Path = Path("keys")
    taxonomy: Annotated[Taxonomy, from_its_file(Taxonomy)] | None = None
    cameras: tuple[Camera, ...] = Field(default=(Camera(),), min_length=1, max_length=16)
    gps: GpsSettings = GpsSettings()
    storage: StorageSettings = StorageSettings()
    status_page: StatusSettings = StatusSettings()
    haul_pause_s: float = Field(default=1800, gt=0)
    hardware_retry_s: float = Field(default=300, ge=1)
    detection: DetectionSettings = DetectionSettings()
    tracking: TrackingSettings = TrackingSettings()
    decision: DecisionSettings = DecisionSettings()
    inference: InferenceSettings = InferenceSettings()

    @property
    def bundle_path(self) -> Path:
        return self.bundle or self.data_dir / "models" / "current"

    def camera_of(self, logged: str) -> Camera | None:
        """The one that a name in the log is a view of."""
        named = (each for each in self.cameras if is_view_of(logged, each.name))
        return max(named, key=lambda each: len(each.name), default=None)

    @model_validator(mode="after")
    def _check_camera_names(self) -> "Config":
        if len({camera.name.casefold() for camera in self.cameras}) < len(self.cameras):
            raise ValueError("each camera needs a name of its own")
        return self


def read_config(path: Path | None, runtime: str | None = None, precision: str | None = None) -> Config:
    """A runtime or precision from the command line takes the place of the file's."""
    config = read_document(path, Config) if path else Config()
    given = {key: value for key, value in (("runtime", runtime), ("precision", precision)) if value}
    return config.model_copy(update={"inference": config.inference.model_copy(update=given)})


def _within(folder: Path, path: Path | str) -> Path:
    # Path.expanduser would raise where no user has the name that follows ~.
    return folder / os.path.expanduser(path)  # noqa: PTH111


def read_vessel_config(path: Path, needs_sources: bool = False) -> Config:
    """For the commands aboard. Paths in the file count from its own folder."""
    config, folder = read_config(path), path.absolute().parent
    cameras = []
    for number, camera in enumerate(config.cameras):
        source = str(_within(folder, camera.source)) if camera.source and camera.kind == "file" else camera.source
        # Path.is_file would raise for a very long name, and quote what may be a mistyped address.
        if needs_sources and (not source or (camera.kind == "file" and not os.path.isfile(source))):  # noqa: PTH113
            raise HaulwatchError(
                f"{path}: cameras.{number}.source: {'no such file' if source else 'missing'}. "
                "Give an rtsp:// address, a /dev/video device, gst: and a pipeline, or a video file."
            )
        cameras.append(camera.model_copy(update={"source": source}))
    gps = config.gps
    if gps.source and not urlsplit(gps.source).scheme:
        gps = gps.model_copy(update={"source": str(_within(folder, gps.source))})
    given = {"data_dir": config.data_dir, "bundle": config.bundle_path, "key_dir": config.key_dir}
    paths = {key: _within(folder, path) for key, path in given.items()}
    return config.model_copy(update={"cameras": tuple(cameras), "gps": gps, **paths})


def is_view_of(logged: str, camera: str) -> bool:
    """Whether a camera in the log is that one of the config. Replay adds to a name where one folder holds several."""
    return f"{logged} ".startswith(f"{camera} ")
