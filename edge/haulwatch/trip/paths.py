"""Where each fish is in each replayed video, and the scores that it was given."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from haulwatch.trip.catch import Catch
from haulwatch.trip.fish import Fish
from haulwatch.trip.footage import current_videos
from haulwatch.trip.log import Log
from haulwatch.trip.members import holders, owners
from haulwatch.trip.records import Video
from haulwatch.video.numbering import Numbering


@dataclass(frozen=True)
class FishInVideo:
    fish: Fish
    parts: list["Part"]

    def rows(self, numbering: Numbering) -> np.ndarray:
        return numbering.joined(part.rows for part in self.parts)


@dataclass(frozen=True)
class Part:
    """An observation's path in one video. `running` is JSON, on the clock of the video that it began in."""

    rows: np.ndarray
    running: str
    began_s_earlier: float = 0.0


def fish_by_video(log: Log, catch: Catch) -> Iterator[tuple[Video, list[FishInVideo]]]:
    """Of those that are catch. A fish that several videos show is in each."""
    caught = {int(each.id): each for each in catch.fish if each.catch and each.id.isdigit()}
    owner = {seen: int(fish) for seen, fish in holders(owners(log), catch.revisions).items() if fish.isdigit()}
    crossing: dict[int | None, list[tuple[int, Part, list[np.ndarray]]]] = {}
    query = "SELECT id, boxes, later_boxes, running FROM observations WHERE video = ? ORDER BY id"
    for video in current_videos(log):
        present = list(crossing.get(video.continues, []))
        for number, boxes, later, running in log.sql.execute(query, (video.id,)):
            if (fish := owner.get(number, 0)) in caught:
                first, *others = (np.reshape(part, (-1, 7)) for part in (json.loads(boxes), *json.loads(later or "[]")))
                present.append((fish, Part(first, running), others))
        parts = defaultdict(list)
        for fish, part, _ in present:
            if len(part.rows):
                parts[fish].append(part)
        yield video, [FishInVideo(caught[fish], parts[fish]) for fish in sorted(parts)]
        crossing[video.id] = [
            (fish, Part(others[0], part.running, part.began_s_earlier + video.seconds), others[1:])
            for fish, part, others in present
            if others
        ]


def mean_scores(log: Log) -> dict[int, tuple[int, list[float], list[float]]]:
    """For each fish, the setup that decided it, and its scores for the groups and for the species."""
    columns = """coalesce(decided_by, setup), coalesce(pooled_groups, group_scores),
        coalesce(pooled_species, species_scores)"""
    return {
        fish: (setup, json.loads(groups), json.loads(species))
        for table, number in (("fish", "id"), ("amendments", "fish"))
        for fish, setup, groups, species in log.sql.execute(f"""SELECT said.{number}, {columns} FROM {table} AS said
            JOIN observations ON observations.id = observation ORDER BY said.id""")
    }
