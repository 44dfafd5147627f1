"""Which detector a bundle and a config call for."""

from edge.bundle import Manifest
from edge.config import Config, DetectionMethod
from edge.detection.detector import Detector
from edge.detection.foreground import ForegroundDetector
from edge.detection.learned import LearnedDetector
from edge.detection.rescoring import RescoringDetector
from edge.detection.selective_search import SelectiveSearchDetector
from edge.errors import HaulwatchError
from edge.inference.model import Model


def method_for(manifest: Manifest, config: Config) -> DetectionMethod:
    method = config.detection.method
    if method == "learned" and manifest.detector is None:
        raise HaulwatchError("detection.method is learned, but the bundle has no trained detector")
    return ("learned" if manifest.detector else "foreground") if method == "auto" else method


def choose_detector(model: Model, config: Config) -> Detector:
    manifest, threshold = model.bundle.manifest, config.detection.threshold
    method, crop = method_for(manifest, config), manifest.classifier.crop
    following, no_fish = manifest.following, manifest.taxonomy.no_fish
    if method == "selective_search":
        return SelectiveSearchDetector(model.classifier, crop, threshold or SelectiveSearchDetector.threshold)
    first: Detector = ForegroundDetector(threshold or ForegroundDetector.threshold)
    if method == "learned" and model.detector and manifest.detector:
        first = LearnedDetector(model.detector, threshold or manifest.detector.threshold, following.faint_share)
    if no_fish is not None and (method == "foreground" or following.rescored):
        return RescoringDetector(first, following.faint_share, model.classifier, crop, no_fish)
    return first
