"""The demo: a drawn haul through the real pipeline."""

from collections import Counter
from pathlib import Path

from haulwatch.demo.haul import draw_haul
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import read_config
from haulwatch.formats.terms import Outcome
from haulwatch.inference.model import open_model
from haulwatch.replay.finding import Found
from haulwatch.replay.recordings import Recording
from haulwatch.replay.replaying import replay
from haulwatch.system.progress import say
from haulwatch.trip.fish import totals

BUNDLE = Path(__file__).with_name("bundle")
CONFIG = Path(__file__).with_name("config.yaml")
TAXONOMY = Path(__file__).with_name("taxonomy.yaml")
# The bundle is trained on hauls with seeds from 100 up, so it has never seen this one.
SEED = 1
NOTICE = (
    "This footage is drawn, and the demo's bundle knows only such drawings.\n"
    "It shows the pipeline at work, and says nothing about accuracy on a real vessel."
)


def show(trip: Path) -> list[tuple[str, int, int]]:
    """Rows of what is counted, how many were drawn and how many were logged."""
    say("Drawing a haul of 30 seconds")
    video, config = trip / "footage" / "drawn-haul.mp4", read_config(CONFIG)
    drawn = draw_haul(video, SEED, seconds=30)
    with open_model(open_bundle(BUNDLE), config.inference) as model:
        logged = totals(replay(Found([Recording(video)]), model, config, trip).fish)
    true_counts = Counter(fish.species for fish in drawn)
    logged_counts = Counter({total.naming.label: total.count for total in logged})
    outcomes = Counter(fish.outcome for fish in drawn)
    return [
        *((label, true_counts[label], logged_counts[label]) for label in sorted(true_counts | logged_counts)),
        ("All fish", len(drawn), logged_counts.total()),
        *(
            (f"  {each}", outcomes[each], sum(t.outcomes[each] for t in logged))
            for each in (Outcome.ABOARD, Outcome.DROPPED)
        ),
    ]


def draw_bench_haul(folder: Path) -> Path:
    say("Drawing a 720p haul to time. Give a video from your own camera for figures that apply to it.")
    draw_haul(folder / "drawn-haul.mp4", SEED, seconds=30, size=(1280, 720))
    return folder / "drawn-haul.mp4"
