"""The page's server."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, request
from pydantic import BaseModel, Field, ValidationError

from haulwatch.counting.counter import Counter
from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import Bundle
from haulwatch.formats.config import Camera, Config, Fraction, InferenceSettings
from haulwatch.inference.model import open_model
from haulwatch.measuring.marks import from_marks
from haulwatch.pipeline import counter_for
from haulwatch.setup.areas import opinion_of
from haulwatch.setup.preview import Preview
from haulwatch.system.serving import served
from haulwatch.video.pictures import as_jpeg

MAX_CORNERS = 200


@contextmanager
def setup_page(
    config: Config, bundle: Bundle, port: int, save: Callable[[list[Camera]], None]
) -> Iterator[tuple[str, threading.Event]]:
    """Yields its address, and an event that is set once the areas are saved."""
    with ExitStack() as stack:
        # The CPU needs no engines built, and takes nothing from a daemon that has the GPU.
        model = stack.enter_context(open_model(bundle, InferenceSettings(runtime="cpu")))
        previews = [stack.enter_context(closing(Preview(each, model, config))) for each in config.cameras]
        saved = threading.Event()
        yield stack.enter_context(served(_routes(previews, counter_for(model, config), save, saved), port)), saved


def _routes(
    previews: Sequence[Preview], counter: Counter, save: Callable[[list[Camera]], None], saved: threading.Event
) -> Blueprint:
    routes = Blueprint("setup", __name__, static_folder="page_files", static_url_path="/files")
    saving = threading.Lock()

    def preview_of(number: int) -> Preview:
        return previews[number] if number < len(previews) else abort(404)

    @routes.get("/")
    def page() -> Response:
        return routes.send_static_file("setup.html")

    @routes.get("/cameras")
    def cameras() -> dict[str, Any]:
        shown = [
            each.camera.model_dump(include={"name": True, "deck": True, "privacy": True, "calibration": {"method"}})
            for each in previews
        ]
        return {"cameras": shown, "knows_fish": counter.knows_fish}

    @routes.get("/cameras/<int:number>/picture")
    def picture(number: int) -> Response:
        frame = preview_of(number).frame or abort(404)
        return Response(as_jpeg(frame.picture), mimetype="image/jpeg")

    @routes.post("/cameras/<int:number>/opinion")
    def opinion(number: int) -> dict[str, Any]:
        preview = preview_of(number)
        state = {"state": preview.state, "is_done": preview.is_done, "frame": preview.frame and preview.frame.index}
        return state | asdict(opinion_of(_as_drawn(preview.camera, request.get_json()), preview.tracks, counter))

    @routes.post("/save")
    def save_all() -> Response:
        given = request.get_json()
        if not isinstance(given, list) or len(given) != len(previews):
            raise HaulwatchError("give the areas of each camera")
        drawn = [_with_marks(preview, areas) for preview, areas in zip(previews, given, strict=True)]
        for camera, preview in zip(drawn, previews, strict=True):
            if faults := opinion_of(camera, preview.tracks, counter).faults:
                raise HaulwatchError(f"{camera.name}: {faults[0]}")
        try:
            with saving:
                save(drawn)
        except OSError as error:
            raise HaulwatchError(f"the config cannot be written: {error.strerror}") from error
        response = Response(status=204)
        response.call_on_close(saved.set)
        return response

    return routes


class _Marks(BaseModel):
    points: list[tuple[Fraction, Fraction]] = Field(min_length=4, max_length=4)
    first_cm: float
    second_cm: float


def _with_marks(preview: Preview, given: Any) -> Camera:
    """With no marks, it keeps any calibration that it has."""
    marks = given.pop("marks", None) if isinstance(given, dict) else None
    camera = _as_drawn(preview.camera, given)
    if marks is None or preview.frame is None:
        return camera
    try:
        read = _Marks.model_validate(marks)
        calibration = from_marks(np.array(read.points), read.first_cm, read.second_cm, preview.frame.picture)
    except ValidationError:
        raise HaulwatchError(f"{camera.name}: lengths need four marks, and both spacings in centimetres") from None
    except HaulwatchError as error:
        raise HaulwatchError(f"{camera.name}: {error}") from None
    return camera.model_copy(update={"calibration": calibration})


def _as_drawn(camera: Camera, areas: Any) -> Camera:
    try:
        drawn = Camera.model_validate(areas)
    except ValidationError as error:
        raise HaulwatchError(f"{camera.name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    if sum(map(len, (drawn.deck or (), *drawn.privacy))) > MAX_CORNERS:
        raise HaulwatchError(f"{camera.name}: its areas have more than the limit of {MAX_CORNERS} corners")
    return camera.model_copy(update={"deck": drawn.deck, "privacy": drawn.privacy})
