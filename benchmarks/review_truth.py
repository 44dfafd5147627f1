"""Which true fish each logged fish and each observation of a trip shows."""

from dataclasses import dataclass
from pathlib import Path

from haulwatch.evaluation.counts import match_tracks
from haulwatch.evaluation.score import compare
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.trip.catch import read_catch
from haulwatch.trip.clock import TripClock
from haulwatch.trip.members import owners
from haulwatch.trip.paths import fish_by_video
from haulwatch.trip.reading import read_log
from haulwatch.trip.records import LoggedObservation
from haulwatch.trip.sightings import read_sightings


@dataclass(frozen=True, eq=False)
class TrueFish:
    """`time_s` is the middle of its passage, on the trip's clock."""

    camera: str
    time_s: float
    label: str
    outcome: str


class Truth:
    """`labels` has a VIAME CSV for each video. Fish are matched as `score` does it."""

    def __init__(self, trip: Path, labels: Path) -> None:
        self.fish: list[TrueFish] = []
        self.of_fish: dict[str, TrueFish] = {}
        self.of_observation: dict[int, TrueFish] = {}
        self.duplicates, self.seconds = set[str](), 0.0
        with read_log(trip) as log:
            catch, clock = read_catch(log), TripClock(log)
            self._sightings, self._owner = read_sightings(log, clock), owners(log)
            for video, present in fish_by_video(log, catch):
                taxonomy, zero_s = catch.taxonomies[video.setup], clock.at(video.id, 0).seconds
                both = compare(present, read_labels(labels / f"{video.stem}.csv"), video, taxonomy)
                true = [
                    TrueFish(video.camera, zero_s + e.frames.mean() / video.fps, e.label, e.attributes["outcome"])
                    for e in both.true
                ]
                self.of_fish |= {str(both.logged[n].id): true[m] for n, m in match_tracks(both.logged, both.true)}
                self.duplicates |= {
                    str(e.id) for e in both.logged if match_tracks([e], both.true)
                } - self.of_fish.keys()
                for seen in log.find(LoggedObservation, video=video.id):
                    track = LabelledTrack(seen.id, "", seen.boxes[:, 0].astype(int), seen.boxes[:, 2:6])
                    for _, place in match_tracks([track], both.true):
                        self.of_observation[seen.id] = true[place]
                self.fish += true
                self.seconds += video.seconds

    def is_boxed_during(self, true: TrueFish, observation: int) -> bool:
        """Whether a counted observation shows it for all that time."""
        own = self._sightings[observation]
        others = (self._sightings[n] for n, shown in self.of_observation.items() if shown is true and n in self._owner)
        return any(each.start_s <= own.start_s and own.end_s <= each.end_s for each in others)
