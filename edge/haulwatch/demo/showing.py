"""The demo: a drawn haul through the real pipeline."""

from collections import Counter
from pathlib import Path
from statistics import mean

import numpy as np

from haulwatch.demo.haul import HEIGHT_CM, draw_haul, eventful_fish
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import read_config
from haulwatch.formats.documents import write_document
from haulwatch.inference.model import open_model
from haulwatch.measuring.marks import from_marks
from haulwatch.replay.finding import Found
from haulwatch.replay.recordings import Recording
from haulwatch.replay.replaying import replay
from haulwatch.system.progress import say
from haulwatch.video.files import VideoFile

BUNDLE = Path(__file__).with_name("bundle")
CONFIG = Path(__file__).with_name("config.yaml")
TAXONOMY = Path(__file__).with_name("taxonomy.yaml")
# The bundle is trained on hauls with seeds from 100 up, so it has never seen this one.
SEED = 1
SECONDS, ORDINARY_S = 40, 24
NOTICE = (
    "This footage is drawn, and the demo's bundle knows only such drawings.\n"
    "It shows the pipeline at work, and says nothing about accuracy on a real vessel."
)


def _calibrated_config(video: Path) -> Path:
    """It is written beside the video. The picture's corners stand in for marks on a hull."""
    with VideoFile(video) as file:
        picture = next(file.frames()).picture
    corners, width_cm = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), HEIGHT_CM * picture.shape[1] / len(picture)
    write_document(video.with_name("lens.yaml"), from_marks(corners, width_cm, HEIGHT_CM, picture))
    (config := video.with_name("config.yaml")).write_text(f"{CONFIG.read_text()}    calibration: lens.yaml\n")
    return config


def show(trip: Path) -> list[tuple[str, float, float]]:
    """Rows of what is counted or measured, as it was drawn and as it was logged."""
    say(f"Drawing a haul of {SECONDS} seconds, in which one fish is gaffed and one is thrown back")
    video = trip / "footage" / "drawn-haul.mp4"
    drawn = draw_haul(video, SEED, SECONDS, fish=eventful_fish(SEED, ORDINARY_S))
    config = read_config(_calibrated_config(video))
    with open_model(open_bundle(BUNDLE), config.inference) as model:
        logged = replay(Found([Recording(video)]), model, config, trip).fish
    true_labels, labels = Counter(fish.species for fish in drawn), Counter(fish.label for fish in logged)
    true_outcomes, outcomes = (Counter(fish.outcome for fish in some) for some in (drawn, logged))
    lengths_cm = ([fish.length_cm for fish in some if fish.length_cm] or [0] for some in (drawn, logged))
    true_cm, measured_cm = (round(mean(each)) for each in lengths_cm)
    return [
        *((label, true_labels[label], labels[label]) for label in sorted(true_labels | labels)),
        ("All fish", len(drawn), len(logged)),
        *((f"  {each}", true_outcomes[each], outcomes[each]) for each in sorted(true_outcomes | outcomes)),
        ("Mean length in cm", true_cm, measured_cm),
    ]


def draw_bench_haul(folder: Path) -> Path:
    say("Drawing a 720p haul to time. Give a video from your own camera for figures that apply to it.")
    draw_haul(folder / "drawn-haul.mp4", SEED, seconds=30, size=(1280, 720))
    return folder / "drawn-haul.mp4"
