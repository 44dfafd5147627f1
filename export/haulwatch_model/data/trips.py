"""A reviewed trip as labelled footage. What nobody has answered is neither a fish nor empty sea."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.viame import LabelFile, LabelledTrack
from haulwatch.review.following import follow
from haulwatch.review.truth import ReviewedFilm, ReviewedTrip, Said, Thing
from haulwatch.system.progress import say
from haulwatch.video.boxes import centres
from haulwatch.video.numbering import Numbering
from haulwatch_model.data.footage import LabelledVideo, PartlyReviewed

# A fish is in view for a moment before it is found, and after it is lost.
UNTRACKED_S = 0.7
# An added fish whose place is not known may be in any picture for this long on either side of its time.
UNPLACED_S = 5.0
# Proposals of one species that follow each other within this may be one fish, so they are held back together.
SAME_FISH_S = 3.0
# On a line most fish go one way, and agree by about a half. Fewer than TRACKS_TO_TELL cannot show that they do not.
LEAST_AGREEMENT, TRACKS_TO_TELL = 0.15, 20


def taxonomy_of(trips: Sequence[ReviewedTrip]) -> Taxonomy:
    """The latest of their lists to have the most of the names that were given. A reviewer's comes after a model's."""
    given = {thing.fish.label for trip in trips for film in trip.films for thing in _things(film) if thing.fish}
    lists = [each for trip in trips for each in (*trip.names.models.values(), *trip.names.wider)]
    if not lists:
        cause = f"as {trips[0].folder} has no list of species" if trips else "unless it is given a trip"
        raise HaulwatchError(f"train needs --taxonomy FILE, {cause}")
    best = max(reversed(lists), key=lambda each: sum(bool(each.find(name)) for name in given))
    if best != lists[-1]:
        lacking = ", ".join(sorted(name for name in given if best.find(name) and not lists[-1].find(name)))
        say(f"The latest list of species lacks {lacking}, so an earlier one is used. To choose, give --taxonomy")
    return best


def _things(film: ReviewedFilm) -> list[Thing]:
    return [each for each in (*film.seen, *film.unseen) if each.said == Said.FISH]


def videos_of(trip: ReviewedTrip, taxonomy: Taxonomy) -> list[LabelledVideo]:
    videos = []
    for film in trip.films:
        with film.recording.open() as footage:
            videos.append(_labelled(trip, film, Numbering(footage.fps), footage.fps, taxonomy))
    if any(film.camera.deck for film in trip.films) or go_one_way([each.labels.tracks for each in videos]):
        return videos
    say(f"{trip.folder}: has no deck, and its fish go all ways, so it is not taken for a hauled line")
    return [replace(e, labels=replace(e.labels, tracks=as_loose_boxes(e.labels.tracks))) for e in videos]


def go_one_way(videos: Sequence[Sequence[LabelledTrack]]) -> bool:
    """Their agreement is the mean cosine between the ways of two fish in one video, where long ways count for more."""
    agreed = most = 0.0
    for tracks in videos:
        ways = np.reshape([np.diff(centres(each.boxes[[0, -1]]), axis=0) for each in tracks], (-1, 2))
        lengths = np.hypot(*ways.T)
        agreed += (ways.sum(0) ** 2).sum() - (lengths**2).sum()
        most += lengths.sum() ** 2 - (lengths**2).sum()
    return sum(map(len, videos)) < TRACKS_TO_TELL or agreed >= LEAST_AGREEMENT * most


def as_loose_boxes(tracks: Sequence[LabelledTrack]) -> list[LabelledTrack]:
    """Training takes labels with no tracks to be of something other than a rail."""
    rows = ((track, row) for track in tracks for row in range(len(track.frames)))
    return [LabelledTrack(n, each.label, each.frames[[row]], each.boxes[[row]]) for n, (each, row) in enumerate(rows)]


def _labelled(
    trip: ReviewedTrip, film: ReviewedFilm, numbering: Numbering, fps: float, taxonomy: Taxonomy
) -> LabelledVideo:
    paths, unusable = dict(film.seen), []
    for thing, time_s in film.unseen.items():
        if thing.click is not None and len(rows := follow(film.recording, time_s, thing.click)):
            paths[thing] = [rows]
        elif thing.fish:
            say(f"{trip.folder}: fish {thing.fish.id} has no boxes, so the footage around it is not used")
        if thing not in paths or thing.said == Said.FISH:
            near = np.arange(round((time_s - UNPLACED_S) * fps), round((time_s + UNPLACED_S) * fps))
            unusable.append(np.setdiff1d(near, numbering.joined(paths[thing])[:, 0]) if thing in paths else near)
    fish, rejected, unanswered = list[LabelledTrack](), list[LabelledTrack](), list[LabelledTrack]()
    for number, (thing, own) in enumerate(paths.items()):
        rows, label = numbering.joined(own), thing.fish.label if thing.fish and not thing.fish.is_removed else ""
        about = {"fish": f"{trip.id} {thing.fish.id}", "outcome": thing.outcome or ""} if thing.fish else {}
        track = LabelledTrack(number, label, rows[:, 0].astype(int), rows[:, 2:6], about)
        if thing.is_doubled:
            unusable.append(track.frames)
        elif thing.said == Said.FISH or (thing.said == Said.NO_FISH and label and taxonomy.find(label)):
            fish.append(track)
            unanswered += [each for path in own for each in _beyond(numbering.at_every_tick(path), fps)]
        else:
            (rejected if thing.said == Said.NO_FISH else unanswered).append(track)
    review = PartlyReviewed(np.concatenate([[], *unusable]), rejected, unanswered, film.camera, trip.is_of_proposals)
    fish = in_runs(fish, fps) if trip.is_of_proposals else fish
    return LabelledVideo(film.recording, LabelFile(trip.folder, fps, fish), review)


def in_runs(proposals: Sequence[LabelledTrack], fps: float) -> list[LabelledTrack]:
    """Each passes for the first fish of its run."""
    runs, joined = dict[str, tuple[str, int]](), []
    for track in sorted(proposals, key=lambda each: each.frames[0]):
        first, last_tick = runs.get(track.label, ("", 0))
        first = first if first and track.frames[0] - last_tick <= SAME_FISH_S * fps else track.attributes["fish"]
        runs[track.label] = first, max(last_tick, track.frames[-1])
        joined.append(replace(track, attributes=track.attributes | {"fish": first}))
    return joined


def _beyond(rows: np.ndarray, fps: float) -> Iterator[LabelledTrack]:
    """Where a fish may be just before its path, and just after."""
    steps = np.arange(1, round(UNTRACKED_S * fps) + 1)
    for end, ticks in ((rows[0], rows[0, 0] - steps[::-1]), (rows[-1], rows[-1, 0] + steps)):
        box = end[2:6] + np.ptp(end[2:6].reshape(2, 2), axis=0).max() * np.array([-0.5, -0.5, 0.5, 0.5])
        yield LabelledTrack(0, "", ticks.astype(int), np.tile(box, (len(ticks), 1)))
