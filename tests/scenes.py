"""Scenes worked by hand, in a picture of 1000 x 1000 whose top quarter is deck, through the tracker and the tally."""

from dataclasses import dataclass, replace

import numpy as np

from haulwatch.counting.counter import Counter
from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config
from haulwatch.formats.weights import ClueWeights
from haulwatch.observing.candidate import Candidate
from haulwatch.species.accumulator import Accumulator
from haulwatch.tracking.track import Sighting
from haulwatch.tracking.tracker import Tracker
from haulwatch.trip.catch import read_catch
from haulwatch.trip.fish_writer import FishWriter
from haulwatch.trip.reading import scratch_log
from haulwatch.trip.records import LoggedObservation, Setup
from haulwatch.trip.tally import Tally

TOP = ((0, 0), (1, 0), (1, 0.25), (0, 0.25))
THRESHOLD = 0.5
DEMO = open_bundle(BUNDLE)
# With the weights that every bundle starts from.
MANIFEST = DEMO.manifest.model_copy(
    update={"detector": DEMO.manifest.detector.model_copy(update={"counting": ClueWeights()})}
)
TAXONOMY = MANIFEST.taxonomy
LANDED = [(0, 850), (1.5, 400), (2.2, 400), (3, 50)]
DROPPED = [(0, 850), (1.5, 400), (2.2, 400), (2.8, 850)]
THROWN = [*LANDED, (7, 50), (8.2, 850)]


@dataclass(frozen=True)
class Thing:
    """It passes through the (age, y) of `path`, and is out of sight between the ages in `hidden`.

    Things of one `kind` are of one species and look alike. One with no kind is no fish.
    """

    path: list
    start_s: float = 0.0
    hidden: tuple = (0, 0)
    kind: int | None = 0
    score: float = 0.7
    x: float = 500
    side: float = 100

    def box_at(self, time_s):
        (ages_s, heights), age_s = np.array(self.path).T, time_s - self.start_s
        if not 0 <= age_s <= ages_s[-1] or self.hidden[0] < age_s < self.hidden[1]:
            return None
        centre = [self.x + 30 * np.sin(5 * age_s), np.interp(age_s, ages_s, heights)]
        return np.tile(centre, 2) + self.side / 2 * np.array([-1, -1, 1, 1])

    def later(self, seconds):
        return replace(self, start_s=self.start_s + seconds)


def scores_of(kind):
    groups, species = np.zeros(len(TAXONOMY.groups)), np.zeros(len(TAXONOMY.species_names))
    if kind is None:
        groups[TAXONOMY.no_fish] = 1
    else:
        species[:] = 0.01
        species[kind] += 1 - species.sum()
        np.add.at(groups, list(TAXONOMY.group_of_species), species)
    return groups[None], species[None]


def observe(scene, camera="rail", span_s=(-1, 20), fps=15, speed=1, turn=lambda x, y: (x, y)):
    """The observations, in the order in which they end."""
    tracker, ended, kinds = Tracker(MANIFEST.tracking, THRESHOLD), [], {}
    times_s = np.arange(span_s[0] / speed, span_s[1] / speed, 1 / fps)
    for index, time_s in enumerate(times_s):
        ended += [(track, False) for track in tracker.expire(time_s)]
        shown = [(thing, box) for thing in scene if (box := thing.box_at(time_s * speed)) is not None]
        sightings = []
        for thing, box in shown:
            corners = np.array([turn(*box[:2]), turn(*box[2:])])
            sightings.append(Sighting("", index, time_s, np.hstack([corners.min(0), corners.max(0)]), thing.score))
            kinds[sightings[-1]] = thing.kind
        looks = [np.eye(8)[7 if thing.kind is None else thing.kind] for thing, _ in shown]
        tracker.update(time_s, sightings, np.reshape(looks, (-1, 8)))
    for track, is_cut_short in ended + [(track, True) for track in tracker.expire(np.inf)]:
        if not tracker.is_a_flicker(track, is_cut_short):
            is_cut_in = track.path[0].time_s - times_s[0] < 0.6
            scores = Accumulator(len(TAXONOMY.groups), len(TAXONOMY.species_names))
            candidate = Candidate(camera, (1000, 1000), track, scores, False, is_cut_in, cut_short=is_cut_short)
            for sighting in track.path[:5]:
                candidate.add_scores([(sighting.time_s, None)], list(scores_of(kinds[sighting])))
            yield candidate.as_observation(THRESHOLD, "mean")


def config_of(*cameras, deck=TOP, **settings):
    """Each camera is a name, or a name and a line."""
    named = [(each, None) if isinstance(each, str) else each for each in cameras or ["rail"]]
    return Config(cameras=[{"name": name, "line": line, "deck": deck} for name, line in named], **settings)


def add(log, observations, config, live=False, model="a model", manifest=MANIFEST, boot="boot"):
    """As one run of the daemon would, or else all at once. Returns the changes."""
    setup = log.add_setup(replace(Setup.of(replace(DEMO, manifest=manifest), config, "", ""), bundle_sha256=model))
    tally, changes = Tally(FishWriter(log), Counter(manifest, config, model, True), {boot: 0}), []
    tally.recall(each.id for each in log.find(LoggedObservation))
    for each in sorted(observations, key=lambda each: each.end_s):
        tally.add(LoggedObservation(**vars(each), setup=setup, boot_id=boot), [])
        changes += tally.settle(setup) if live else []
    return changes + tally.settle(setup)


def count(observations, config=None, live=False):
    """The fish, in the order in which they appeared."""
    with scratch_log() as log:
        add(log, observations, config or config_of(), live)
        return sorted(read_catch(log).fish, key=lambda fish: fish.start_s)
