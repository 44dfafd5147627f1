"""The private areas of a trip's cameras. One that any of its configs gave holds for the whole trip."""

from functools import cache

from haulwatch.formats.config import Polygon, is_view_of
from haulwatch.trip.footage import first_names
from haulwatch.trip.log import Log
from haulwatch.trip.media import kept_files
from haulwatch.trip.members import owners
from haulwatch.trip.records import Setup


class Privacy:
    """Once made, it needs no log."""

    def __init__(self, log: Log) -> None:
        self._cameras = {setup.id: setup.read_settings()["cameras"] for setup in log.find(Setup)}
        self._first_names = first_names(log)

    def areas(self, camera: str, setup: int | None = None) -> list[Polygon]:
        """Under one setup, or else under all. A camera that none of them names gets everyone's."""
        cameras = [each for number, own in self._cameras.items() if setup in (None, number) for each in own]
        names = [camera, *(name for name, first in self._first_names.items() if first == camera)]
        named = [each for each in cameras if any(is_view_of(name, each["name"]) for name in names)]
        return [polygon for each in named or cameras for polygon in each.get("privacy", ())]

    def was_too_open(self, camera: str, setup: int) -> bool:
        """Whether the stills and clips that were stored under that setup may show a private area."""
        return any(each not in self.areas(camera, setup) for each in self.areas(camera))


def showable_files(log: Log) -> list[tuple[int, str, str]]:
    """`kept_files`, less those of each fish that was seen before some area was made private."""
    was_too_open, names, owner = cache(Privacy(log).was_too_open), first_names(log), owners(log)
    seen = log.sql.execute("SELECT id, camera, setup FROM observations")
    hidden = {owner.get(number) for number, camera, setup in seen if was_too_open(names.get(camera, camera), setup)}
    return [each for each in kept_files(log) if each[0] not in hidden]
