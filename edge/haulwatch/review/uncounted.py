"""What was seen and not counted, likeliest to be a fish first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from haulwatch.counting.clues import chance
from haulwatch.counting.fates import fish_clues, may_be_a_fish, outcome_of
from haulwatch.counting.links import linked
from haulwatch.counting.passages import Passage, Seen, slope_of
from haulwatch.formats.tuning import TrackingRules
from haulwatch.formats.weights import ClueWeights
from haulwatch.reports.fish_rows import runners_up
from haulwatch.trip.clock import TripClock
from haulwatch.trip.log import Log
from haulwatch.trip.records import LoggedObservation, Setup
from haulwatch.trip.sightings import Sighting, on_the_trips_clock

# So many of a camera's observations are weighed together.
BATCH = 120
# A flicker, or what was first seen on deck, is seldom a fish that has not been counted.
UNLIKELY = 0.02
# But a plain fish on deck that is linked to no other may have come up while the line was hidden.
PLAIN_ON_DECK = 0.05
# The bundle need not be at hand, and the order hardly depends on its own.
_RULES, _WEIGHTS = TrackingRules(), ClueWeights()


def uncounted(
    log: Log, clock: TripClock, sightings: Mapping[int, Sighting], owner: Mapping[int, int]
) -> list[dict[str, Any]]:
    """As the page has them. `owner` has the observations that were counted."""
    by_camera, setups = defaultdict(list), {each.id: each for each in log.find(Setup)}
    for each in sorted(sightings.values(), key=lambda each: each.start_s):
        by_camera[each.camera].append(each.id)
    found: list[dict[str, Any]] = []
    for numbers in by_camera.values():
        for batch in np.array_split(numbers, -(-len(numbers) // BATCH)):
            if any(number not in owner for number in batch.tolist()):
                logged = (on_the_trips_clock(log, clock, number) for number in batch.tolist())
                passages = [_passage(each, rows, setups[each.setup]) for each, rows in logged]
                found += _weighed(passages, owner, sightings)
    return sorted(found, key=lambda each: -each["chance"])


def _passage(logged: LoggedObservation, rows: np.ndarray, setup: Setup) -> Passage:
    """Under its own setup. Its species are left out, since another may have another taxonomy."""
    deck = camera.deck if (camera := setup.read_config().camera_of(logged.camera)) else None
    source, taxonomy = logged.video or logged.boot_id or "", setup.read_taxonomy()
    return Passage((Seen.of(logged.id, logged, source, setup.bundle_sha256, taxonomy, rows, logged.size, deck, []),))


def _weighed(
    passages: Sequence[Passage], owner: Mapping[int, int], sightings: Mapping[int, Sighting]
) -> Iterator[dict[str, Any]]:
    counted = [each for each in passages if each.last.id in owner]
    slope, loose = slope_of(counted or list(passages)), [each for each in passages if each.last.id not in owner]
    for each in linked(loose, slope, _RULES.max_hidden_s, _WEIGHTS.link):
        odds = chance(fish_clues(each, slope, counted), _WEIGHTS.fish)
        if not may_be_a_fish(each, _RULES):
            odds = max(UNLIKELY * odds, PLAIN_ON_DECK * (each.is_plain and each.frames > _RULES.min_sightings))
        longest = max(each.seen, key=lambda seen: seen.observation.frames)
        groups, species = longest.observation.group_scores, longest.observation.species_scores
        best = []
        if groups is not None and species is not None and not longest.taxonomy.is_of_proposals:
            best = runners_up(longest.taxonomy, groups.tolist(), species.tolist())
        yield {
            "chance": round(odds, 4),
            "seen": [sightings[seen.id][:4] for seen in each.seen],
            "best": longest.id,
            "outcome": outcome_of(each, slope, _WEIGHTS)[0],
            "runners_up": best,
        }
