"""The review page, served: it logs each answer as it is given, and shows the trip's video."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

import numpy as np
from flask import Blueprint, Response, abort, request, send_file
from pydantic import BaseModel, Field, ValidationError

from haulwatch.errors import HaulwatchError
from haulwatch.reports.page import PAGE_FILES, page_text
from haulwatch.review.desk import Desk
from haulwatch.review.drawing import Trail, glimpse_of, piece_of
from haulwatch.review.following import followed_in
from haulwatch.review.footage import Shot, VideoFinder, inside
from haulwatch.review.refreshing import fresh_reports
from haulwatch.system.serving import served
from haulwatch.trip.reading import log_errors
from haulwatch.video.boxes import centres

PICTURES_A_PIECE = 30
Given = ParamSpec("Given")
Result = TypeVar("Result")
Request = TypeVar("Request", bound=BaseModel)


class Piece(BaseModel):
    """Of a camera's footage, or of a clip. If it `is_blind`, it comes with no boxes."""

    camera: str = ""
    clip: str = ""
    first_s: float = Field(ge=0, le=1e10)
    seconds: float = Field(gt=0, le=64)
    is_blind: bool = False


class Answers(BaseModel):
    rows: list[dict[str, str]]


class Draw(BaseModel):
    count: int
    reviewer: Annotated[str, Field(max_length=200)] = ""


@contextmanager
def review_page(trip: Path, footage: Sequence[Path], reviewer: str, port: int) -> Iterator[str]:
    """Yields its address."""
    with ExitStack() as stack:
        finder, on_change = VideoFinder(footage), stack.enter_context(fresh_reports(trip))
        clerk = _Clerk(trip, stack.enter_context(ThreadPoolExecutor(1, "desk")))
        desk = clerk(Desk, trip, finder, reviewer, on_change)
        stack.callback(clerk, desk.close)
        routes = Blueprint("review", __name__, static_folder=PAGE_FILES, static_url_path="/files")
        _add_the_log(routes, desk, clerk)
        _add_pictures(routes, desk, clerk, trip)
        yield stack.enter_context(served(routes, port))


class _Clerk:
    """Does the work of every request on the one thread that has the log open."""

    def __init__(self, trip: Path, thread: ThreadPoolExecutor) -> None:
        self._trip, self._thread = trip, thread

    def __call__(self, work: Callable[Given, Result], *arguments: Given.args, **named: Given.kwargs) -> Result:
        with log_errors(self._trip):
            try:
                return self._thread.submit(work, *arguments, **named).result()
            except OSError as error:
                raise HaulwatchError(f"{self._trip}: {error.strerror or error}", exit_status=1) from error


def _given(kind: type[Request], content: Any) -> Request:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise HaulwatchError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None


def _add_the_log(routes: Blueprint, desk: Desk, clerk: _Clerk) -> None:
    @routes.get("/")
    def page() -> str:
        return page_text()

    @routes.get("/trip")
    def state() -> Response:
        seen = request.args.get("link", type=int), request.args.get("revision", 0, type=int)
        return Response(clerk(desk.state, *seen), mimetype="application/json")

    @routes.get("/details")
    def details() -> Response:
        return Response(desk.view.details, mimetype="text/plain")

    @routes.post("/answers")
    def answers() -> dict[str, Any]:
        rows = _given(Answers, request.get_json()).rows
        if not all(row.get("correction") and row.get("action") for row in rows):
            raise HaulwatchError("each answer needs its action, and its identity under correction")
        return clerk(desk.answer, rows)

    @routes.post("/audit")
    def audit() -> dict[str, Any]:
        clerk(desk.draw, **dict(_given(Draw, request.get_json())))
        return {}

    @routes.get("/uncounted")
    def uncounted() -> list[dict[str, Any]]:
        return clerk(lambda: desk.view.uncounted)


def _add_pictures(routes: Blueprint, desk: Desk, clerk: _Clerk, trip: Path) -> None:
    @routes.get("/stills/<path:name>")
    def still(name: str) -> Response:
        path = f"stills/{name}"
        return send_file(inside(trip, path), "image/jpeg") if path in desk.view.stills else abort(404)

    def shot_at(camera: str, time_s: float) -> Shot:
        return next(desk.view.footage.shots(camera, time_s - 0.01, time_s + 2, 2), None) or abort(404)

    @routes.get("/glimpses/<name>")
    def glimpse(name: str) -> Response:
        camera, time_s, own = clerk(desk.best_view, name)
        shot = shot_at(camera, time_s)
        trails, owner = clerk(desk.trails, camera, shot.time_s, shot.time_s + 0.01), desk.view.rows.owner
        counted = [each for number, each in trails.items() if number in owner]
        box = own.box_in(shot) if isinstance(own, Trail) else own
        return Response(glimpse_of(shot, box, counted), mimetype="image/jpeg")

    @routes.get("/followed/<name>")
    def followed(name: str) -> list[list[float]]:
        """The path of a fish that was added by a click, as training will take it."""
        camera, time_s, box = clerk(desk.best_view, name)
        shot = shot_at(camera, time_s)
        if isinstance(box, Trail):
            abort(404)
        rows = followed_in(desk.view.footage, camera, time_s, centres(np.array(box)))
        return Trail(rows, None).in_fractions(shot).round(3).tolist()

    @routes.get("/pictures")
    def pictures() -> dict[str, Any]:
        piece, view = _given(Piece, request.args.to_dict()), desk.view
        times_s = piece.first_s, piece.first_s + piece.seconds, piece.seconds / PICTURES_A_PIECE
        if piece.clip and piece.clip not in view.clips:
            abort(404)
        shots = (
            view.footage.shots_of_a_clip(piece.clip, *times_s)
            if piece.clip
            else view.footage.shots(piece.camera, *times_s)
        )
        return piece_of(shots, {} if piece.is_blind or piece.clip else clerk(desk.trails, piece.camera, *times_s[:2]))
