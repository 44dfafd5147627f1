"""Whether counts hold when the same hauls come in another form, and whether the savings change any decision.

usage: python -m benchmarks.robustness HAULS BUNDLE CONFIG SCRATCH

The remade footage is kept in SCRATCH, and used again by a later run.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.footage import Variant, fishless, remake
from haulwatch import open_trip
from haulwatch.cli.tables import print_figures
from haulwatch.evaluation.counts import match_tracks
from haulwatch.evaluation.score import score
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config, read_config
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.inference.model import open_model
from haulwatch.replay.finding import find_footage
from haulwatch.replay.replaying import Choices, replay

VARIANTS = {
    "5 fps": Variant(fps=5),
    "10 fps": Variant(fps=10),
    "30 fps": Variant(fps=30),
    "1080p": Variant(height_px=1080),
    "480p": Variant(height_px=480),
    "darker": Variant(gain=0.5),
    "mirrored": Variant(mirrored=True),
    "cut every 7 s": Variant(file_s=7),
}
SHOWN = ("recall", "precision", "outcome_accuracy", "species_accuracy")


@contextmanager
def replayed(footage: Path, bundle: Path, config: Config) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as trip, open_model(open_bundle(bundle), config.inference) as model:
        replay(find_footage([footage]), model, config, Path(trip), Choices(clips=False))
        yield Path(trip)


def fish_in(trip: Path) -> int:
    return sum(fish.catch for fish in open_trip(trip).fish)


def agreement(default: Path, thorough: Path) -> dict[str, int]:
    """Of the fish that every frame gives, how many the default finds too, and logs the same."""
    pairs: list[tuple[LabelledTrack, LabelledTrack]] = []
    for path in (thorough / "tracks").iterdir():
        ours, theirs = read_labels(default / "tracks" / path.name).tracks, read_labels(path).tracks
        pairs += [(ours[row], theirs[column]) for row, column in match_tracks(ours, theirs)]
    return {
        "by default": fish_in(default),
        "with every frame": fish_in(thorough),
        "in both": len(pairs),
        "same label": sum(one.label == other.label for one, other in pairs),
        "same outcome": sum(one.attributes["outcome"] == other.attributes["outcome"] for one, other in pairs),
    }


def main() -> None:
    hauls, bundle, config_path, scratch = map(Path, sys.argv[1:])
    config, videos, rows = read_config(config_path), sorted(hauls.glob("*.mp4")), {}
    for name, variant in {"as it is": None, **VARIANTS}.items():
        folder = scratch / name if variant else hauls
        for video in videos if variant and not folder.exists() else ():
            remake(video, variant or Variant(), folder)
        with replayed(folder, bundle, config) as trip:
            figures = score(trip, folder)
            # A cut file's truth has a track for each piece of a fish, so only the count compares.
            rows[name] = {"logged": fish_in(trip)} | (
                {} if variant and variant.file_s else {key: figures[key] for key in SHOWN}
            )
    empty = scratch / "no fish" / "sea.mp4"
    if not empty.exists():
        print(f"The empty sea is made of {fishless(videos, empty, 600):.0f} distinct seconds")
    with replayed(empty, bundle, config) as trip:
        rows["10 min, no fish"] = {"logged": fish_in(trip)}
    every_frame = config.model_copy(update={"inference": config.inference.model_copy(update={"every_frame": True})})
    with replayed(hauls, bundle, config) as default, replayed(hauls, bundle, every_frame) as thorough:
        print_figures({"fish": agreement(default, thorough), "footage": rows}, as_json=False)


if __name__ == "__main__":
    main()
