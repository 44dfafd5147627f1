"""Which detector a bundle and a config call for."""

from haulwatch.detection.detector import Detector
from haulwatch.detection.foreground import ForegroundDetector
from haulwatch.detection.learned import LearnedDetector
from haulwatch.detection.rescoring import RescoringDetector
from haulwatch.detection.selective_search import SelectiveSearchDetector
from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import Manifest
from haulwatch.formats.config import Config, DetectionMethod
from haulwatch.inference.model import Model


def method_for(manifest: Manifest, config: Config) -> DetectionMethod:
    method = config.detection.method
    if method == "learned" and manifest.detector is None:
        raise HaulwatchError("detection.method is learned, but the bundle has no trained detector")
    return ("learned" if manifest.detector else "foreground") if method == "auto" else method


def choose_detector(model: Model, config: Config) -> Detector:
    manifest, threshold = model.bundle.manifest, config.detection.threshold
    method, crop = method_for(manifest, config), manifest.classifier.crop
    rules, no_fish = manifest.tracking, manifest.taxonomy.no_fish
    if method == "selective_search":
        return SelectiveSearchDetector(model.classifier, crop, threshold or SelectiveSearchDetector.threshold)
    first: Detector = ForegroundDetector(threshold or ForegroundDetector.threshold)
    if method == "learned" and model.detector and manifest.detector:
        first = LearnedDetector(model.detector, threshold or manifest.detector.threshold, rules.faint_share)
    if no_fish is not None and (method == "foreground" or rules.rescored):
        return RescoringDetector(first, rules.faint_share, model.classifier, crop, no_fish)
    return first
