"""A reviewed trip as labelled footage. What nobody has answered is neither a fish nor empty sea."""

from collections.abc import Iterator, Sequence

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.viame import LabelFile, LabelledTrack
from haulwatch.review import following
from haulwatch.review.footage import frames_between
from haulwatch.review.truth import ReviewedFilm, ReviewedTrip, Said, Thing
from haulwatch.system.progress import say
from haulwatch.video.numbering import Numbering
from haulwatch_model.data.footage import LabelledVideo, PartlyReviewed

# A fish is in view for a moment before it is found, and after it is lost.
UNTRACKED_S = 0.7
# An added fish whose place is not known may be in any picture for this long on either side of its time.
UNPLACED_S = 5.0


def taxonomy_of(trips: Sequence[ReviewedTrip]) -> Taxonomy:
    """The latest of their lists to have the most of the names that were given. A reviewer's comes after a model's."""
    given = {thing.fish.label for trip in trips for film in trip.films for thing in _things(film) if thing.fish}
    lists = [each for trip in trips for each in (*trip.names.models.values(), *trip.names.wider)]
    if not lists:
        raise HaulwatchError("train needs --taxonomy FILE, unless it is given a trip")
    return max(reversed(lists), key=lambda each: sum(bool(each.find(name)) for name in given))


def _things(film: ReviewedFilm) -> list[Thing]:
    return [each for each in (*film.seen, *film.unseen) if each.said == Said.FISH]


def videos_of(trip: ReviewedTrip, taxonomy: Taxonomy) -> Iterator[LabelledVideo]:
    for film in trip.films:
        with film.recording.open() as footage:
            numbering = Numbering(footage.fps)
        yield _labelled(trip, film, numbering, footage.fps, taxonomy)


def _labelled(
    trip: ReviewedTrip, film: ReviewedFilm, numbering: Numbering, fps: float, taxonomy: Taxonomy
) -> LabelledVideo:
    paths, unusable = dict(film.seen), []
    for thing, time_s in film.unseen.items():
        if thing.click is not None and len(rows := _followed(film, time_s, thing.click)):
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
    shown = np.concatenate([[], *(each.frames for each in fish + rejected)])
    ticks = frozenset(np.setdiff1d(shown, np.concatenate([[], *unusable])).astype(int).tolist())
    review = PartlyReviewed(ticks, rejected, unanswered, film.camera)
    return LabelledVideo(film.recording, LabelFile(trip.folder, fps, fish), review)


def _beyond(rows: np.ndarray, fps: float) -> Iterator[LabelledTrack]:
    """Where a fish may be just before its path, and just after."""
    steps = np.arange(1, round(UNTRACKED_S * fps) + 1)
    for end, ticks in ((rows[0], rows[0, 0] - steps[::-1]), (rows[-1], rows[-1, 0] + steps)):
        box = end[2:6] + np.ptp(end[2:6].reshape(2, 2), axis=0).max() * np.array([-0.5, -0.5, 0.5, 0.5])
        yield LabelledTrack(0, "", ticks.astype(int), np.tile(box, (len(ticks), 1)))


def _followed(film: ReviewedFilm, time_s: float, click: np.ndarray) -> np.ndarray:
    """As a path."""
    span_s = max(time_s - following.REACH_S, 0), time_s + following.REACH_S
    return following.follow(frames_between(film.recording, *span_s, following.STEP_S), time_s, click)
