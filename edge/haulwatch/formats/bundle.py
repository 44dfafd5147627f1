"""A bundle: the exported nets, with all that is needed to run and to trust them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from haulwatch.errors import HaulwatchError
from haulwatch.formats.documents import Document, LaterReleaseError, VersionedDocument, read_document, renamed
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import METHODS, CropStyle, Method, Thresholds, TrackingRules
from haulwatch.formats.weights import ClueWeights
from haulwatch.system.disk import sha256_of

MANIFEST = "bundle.yaml"
# For a user who has no bundle yet. It finds what may be a fish, and says which of those look alike.
PROPOSER = Path(__file__).parents[1] / "proposer"
Net = Literal["classifier", "detector"]
Precision = Literal["fp32", "fp16", "int8"]
# In the name of each ONNX node that may run in a lower precision.
TRUNK = "/trunk/"
Figures = dict[str, float]
# A net that does worse in validation has learnt next to nothing. Accuracy is judged from LEAST_TRACKS tracks up.
LEAST_BOX_F1, LEAST_TRACK_ACCURACY, LEAST_TRACKS = 0.25, 0.5, 8


def graph_name(net: Net, precision: Precision) -> str:
    return f"{net}.onnx" if precision == "fp32" else f"{net}.{precision}.onnx"


def known_answers_name(net: Net) -> str:
    return f"{net}.answers.npz"


class NetEntry(Document):
    """`validation` has figures for each precision that was tried, and `precisions` lists those kept."""

    backbone: str
    precisions: tuple[Precision, ...] = ("fp32",)
    validation: dict[Precision, Figures] = {}


class ClassifierEntry(NetEntry):
    """`temperature` is already in the graphs. With no `grey_thresholds`, it has not learnt pictures with no colour."""

    crop: CropStyle
    temperature: float = Field(default=1, gt=0)
    thresholds: dict[Method, Thresholds] = Field(min_length=len(METHODS))
    grey_thresholds: Annotated[dict[Method, Thresholds], Field(min_length=len(METHODS))] | None = None
    gives_markings: bool = False

    @property
    def input_shape(self) -> tuple[int, int, int]:
        return self.crop.size_px, self.crop.size_px, 3

    @property
    def outputs(self) -> tuple[str, ...]:
        return "group_scores", "species_scores", *(["markings", "closeness"] if self.gives_markings else [])


class DetectorEntry(NetEntry):
    """One that `steps_back` also looks at the picture from four times as far, where a very large fish is whole."""

    width_px: int = Field(gt=0)
    height_px: int = Field(gt=0)
    threshold: float = Field(gt=0, le=1)
    steps_back: bool = False
    tracking: TrackingRules = TrackingRules()
    counting: ClueWeights = ClueWeights()

    @property
    def input_shape(self) -> tuple[int, int, int]:
        return self.height_px, self.width_px, 6

    @property
    def outputs(self) -> tuple[str, ...]:
        return "heat", "shapes", "looks", *(["far_heat", "far_shapes", "far_looks"] if self.steps_back else [])


def failure_of(classifier: ClassifierEntry, detector: DetectorEntry | None) -> str | None:
    """How a model fails its own validation, if it does."""
    found, named = (each.validation.get("fp32", {}) if each else {} for each in (detector, classifier))
    right = named.get("species_or_group_accuracy", named.get("track_accuracy", 1))
    if (f1 := found.get("box_f1", found.get("training_box_f1", 1))) < LEAST_BOX_F1:
        cause = f"its detector finds few fish, with a box F1 of {f1:.2f} where {LEAST_BOX_F1} is the least"
    elif named.get("tracks", 0) >= LEAST_TRACKS and right < LEAST_TRACK_ACCURACY:
        cause = f"its classifier names {right:.0%} of the held-back fish rightly, where half is the least"
    else:
        return None
    return f"this model fails its own validation: {cause}. Check the labels, and train it on more, or for more steps"


def rename_following_to_tracking(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 to 2, of a bundle or a run."""
    detector = stored.get("detector")
    if not isinstance(detector, dict) or "following" not in detector:
        return stored
    rules = renamed(detector["following"], "look_interval_s", "detection_interval_s")
    # At a rail this was the tracker's patience, which the counting has made needless. Values are still text here.
    if isinstance(rules, dict) and str(rules.get("rescored")).lower() != "true":
        rules = {name: value for name, value in rules.items() if name != "max_hidden_s"}
    return stored | {"detector": renamed(detector, "following", "tracking") | {"tracking": rules}}


class Manifest(VersionedDocument):
    """`trained_on` has a mark for each video that it has learnt from, and the id of each trip that gave it crops."""

    NOUN = "bundle"
    UPGRADES = {1: rename_following_to_tracking}

    version: int = 2
    taxonomy: Taxonomy
    classifier: ClassifierEntry
    detector: DetectorEntry | None = None
    trained_on: tuple[str, ...] | None = None
    files: dict[str, str]

    @property
    def tracking(self) -> TrackingRules:
        return self.detector.tracking if self.detector else TrackingRules()

    @property
    def counting(self) -> ClueWeights:
        return self.detector.counting if self.detector else ClueWeights()

    @property
    def nets(self) -> dict[Net, ClassifierEntry | DetectorEntry]:
        if self.detector is None:
            return {"classifier": self.classifier}
        return {"classifier": self.classifier, "detector": self.detector}

    @property
    def failure(self) -> str | None:
        return failure_of(self.classifier, self.detector)

    def require_validity(self) -> None:
        if self.failure:
            raise HaulwatchError(self.failure, exit_status=1)

    @model_validator(mode="after")
    def _check_files(self) -> "Manifest":
        needed = {known_answers_name(net) for net in self.nets}
        needed |= {graph_name(net, p) for net, entry in self.nets.items() for p in ("fp32", *entry.precisions)}
        if needed != set(self.files):
            raise ValueError(f"files should list exactly {', '.join(sorted(needed))}")
        return self


@dataclass(frozen=True)
class Bundle:
    """`sha256` is the hash of the manifest as stored, which covers every other file through theirs."""

    folder: Path
    manifest: Manifest
    sha256: str

    def graph(self, net: Net, precision: Precision) -> Path:
        return self.folder / graph_name(net, precision)

    def known_answers(self, net: Net, precision: Precision) -> tuple[np.ndarray, list[np.ndarray]]:
        """The self-test: a few inputs, and their outputs at export. FP16 is held to the answers of FP32."""
        precision = "fp32" if precision == "fp16" else precision
        with np.load(self.folder / known_answers_name(net)) as stored:
            return stored["images"], [stored[f"{precision}.{output}"] for output in self.manifest.nets[net].outputs]


def open_bundle(folder: Path) -> Bundle:
    """Refuses a bundle in which any file is missing or changed."""
    if not (folder / MANIFEST).is_file():
        raise HaulwatchError(f"{folder}: not a bundle, as it has no {MANIFEST}; `haulwatch-model export` makes one")
    remedy = "Copy or export it again."
    try:
        manifest = read_document(folder / MANIFEST, Manifest)
    except LaterReleaseError:
        raise
    except HaulwatchError as error:
        raise HaulwatchError(f"{folder}: the bundle is damaged.\n{error}\n{remedy}") from None
    for name, sha256 in manifest.files.items():
        if not (folder / name).is_file():
            raise HaulwatchError(f"{folder}: the bundle is damaged: {name} is missing. {remedy}")
        if sha256_of(folder / name) != sha256:
            raise HaulwatchError(f"{folder}: the bundle is damaged: {name} does not match its hash. {remedy}")
    return Bundle(folder, manifest, sha256_of(folder / MANIFEST))
