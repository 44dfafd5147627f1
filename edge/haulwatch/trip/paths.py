"""Where each fish is in each replayed video, and the scores that it was given."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from haulwatch.counting.paths import every_frame
from haulwatch.trip.catch import Catch
from haulwatch.trip.fish import Fish
from haulwatch.trip.footage import current_videos
from haulwatch.trip.log import Log
from haulwatch.trip.records import Video

_OF_FISH = "FROM observations JOIN fish ON observation = observations.id"


@dataclass(frozen=True)
class FishInVideo:
    """`rows` is its path there, with every frame. `running` is JSON, on the clock of the video that it began in."""

    fish: Fish
    rows: np.ndarray
    running: str
    began_s_earlier: float = 0.0


def paths_begun_in(
    log: Log, video: Video, from_s: float = -np.inf, to_s: float = np.inf
) -> Iterator[tuple[int, list[np.ndarray], str]]:
    """For each fish in view between those times: its id, its path in this video and each later one, and `running`."""
    query = f"SELECT fish.id, boxes, later_boxes, running {_OF_FISH} WHERE video = ? AND end_s > ? AND start_s < ?"
    for number, boxes, later, running in log.sql.execute(query, (video.id, from_s, to_s)).fetchall():
        yield number, [np.reshape(part, (-1, 7)) for part in (json.loads(boxes), *json.loads(later or "[]"))], running


def fish_by_video(log: Log, catch: Catch) -> Iterator[tuple[Video, list[FishInVideo]]]:
    """Of those that are catch. A fish that crosses from one video to the next is in both."""
    caught = {each.id: each for each in catch.fish if each.catch}
    crossing: dict[int | None, list[tuple[FishInVideo, list[np.ndarray]]]] = {}
    for video in current_videos(log):
        present = crossing.get(video.continues, []) + [
            (FishInVideo(caught[str(number)], parts[0], running), parts)
            for number, parts, running in paths_begun_in(log, video)
            if str(number) in caught
        ]
        yield video, [replace(each, rows=every_frame(parts[0])) for each, parts in present if len(parts[0])]
        crossing[video.id] = [
            (replace(each, began_s_earlier=each.began_s_earlier + video.seconds), parts[1:])
            for each, parts in present
            if parts[1:]
        ]


def mean_scores(log: Log) -> Iterator[tuple[int, int, list[float], list[float]]]:
    """Each fish's id and setup, and its scores for the groups and for the species."""
    for number, setup, groups, species in log.sql.execute(
        f"SELECT fish.id, setup, group_scores, species_scores {_OF_FISH}"
    ):
        yield number, setup, json.loads(groups), json.loads(species)
