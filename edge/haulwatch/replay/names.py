"""What a file's name and folders say of when it began, and of the camera that filmed it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Camera, Config
from haulwatch.formats.times import DATE, Written, time_in, written_in

# A time may be spread over this many folders above a file's name.
NAMING_FOLDERS = 7
_HOUR, _MINUTE, _SECOND = r"(?P<hour>[01]\d|2[0-3])", r"(?P<minute>[0-5]\d)", r"(?P<second>[0-5]\d)"
_SHORT_DATE = r"(?<!\d)(?P<year>2[1-9]|[3-6]\d)(?P<mark>[-_./]?)(?P<month>[01]\d)(?P=mark)(?P<day>[0-3]\d)"
_IN_THE_NAME, _FOLDERS = r"(?!\d)(?=[^/]*$)", r"(?P<kept>(?:[^/]*/)+?[^/]*?)(?<!\d)"
# A folder of two digits may be the hour or a channel, so no other is allowed beside the hour's.
_OTHER_FOLDERS = r"(?:(?!\d\d/)[^/]*/)*"
_PLAIN = (
    rf"{DATE}(?!\d){_FOLDERS}{_HOUR}(?P<mark>[-_.:h]){_MINUTE}(?:(?P=mark)|m){_SECOND}{_IN_THE_NAME}",
    rf"{DATE}/(?P<kept>{_OTHER_FOLDERS}){_HOUR}/(?P<also_kept>{_OTHER_FOLDERS}){_MINUTE}[-_.:m]{_SECOND}{_IN_THE_NAME}",
    rf"{DATE}/{_HOUR}/{_MINUTE}/{_SECOND}(?=/[^/]*$|\.\w+$)",
    rf"{_SHORT_DATE}/{_HOUR}/{_MINUTE}/{_SECOND}(?=/[^/]*$)",
)
# These could as well be serial numbers.
_DOUBTFUL = (
    rf"{_SHORT_DATE}[-_T ]?{_HOUR}[-_.:]?{_MINUTE}[-_.:]?{_SECOND}{_IN_THE_NAME}",
    rf"(?<!\d)(?P<unix>1[5-9]\d{{8}}|2[0-4]\d{{8}})\.?(?P<part>\d{{3}})?{_IN_THE_NAME}",
    rf"{DATE}(?!\d){_FOLDERS}{_HOUR}{_MINUTE}{_SECOND}{_IN_THE_NAME}",
)
_YEAR_LAST = re.compile(r"(?<!\d)\d\d?[-_.]\d\d?[-_.]20\d\d(?!\d)")
# The chapter comes before the recording's number.
_GOPRO = re.compile(r"G(?:OPR|[HXP](?P<chapter>\d\d))(?P<recording>\d{4})", re.IGNORECASE)
_NUMBERED = re.compile(rf"{_GOPRO.pattern}|(?:MVI|IMG|DSC|DJI|MOV|MAH|CLIP|FILE)[_A-Z]?\d+", re.IGNORECASE)
# What differs from one of a camera's files to the next: dates, times, folders for the hour, and serials in hexadecimal.
_VARYING = re.compile(
    rf"{DATE}(?:[-_T]?\d{{2,6}}(?![^\W_]))?|(?<=dav/)\d\d/|(?<![^\W_])(?=\w*?\d)(?=\d*[A-F])[\dA-F]{{4,8}}(?![^\W_])"
)
_FIELDS = {
    "Y": r"(?P<year>\d{4})", "y": r"(?P<year>\d\d)", "m": r"(?P<month>\d\d?)", "d": r"(?P<day>\d\d?)",
    "H": r"(?P<hour>\d\d?)", "I": r"(?P<hour>\d\d?)", "M": _MINUTE, "S": _SECOND, "p": "(?P<half>[AP]M)",
}  # fmt: skip


@dataclass(frozen=True)
class Name:
    """`series` is the path less its time, which a camera's files share."""

    series: str
    written: Written | None = None
    is_doubtful: bool = False


def read_name(path: Path, pattern: re.Pattern[str] | None = None) -> Name:
    """The user's `pattern` takes the place of all others."""
    tail = "/".join(path.absolute().parts[-1 - NAMING_FOLDERS :])
    if not pattern and (own := time_in(path.name)):
        return _named(tail.removesuffix(path.name) + own.rest, own)
    if not pattern and _YEAR_LAST.search(path.name):
        return Name(tail)
    for spelling in [pattern] if pattern else [*_PLAIN, *(() if _NUMBERED.fullmatch(path.stem) else _DOUBTFUL)]:
        # The nearest folders come first.
        for start in reversed([0, *(each.end() for each in re.finditer("/", tail))]):
            found = re.compile(spelling).search(tail, start)
            if found and (written := _written(found)):
                # Frigate's folders are in UTC, whatever the computer's zone.
                is_frigate = spelling == _PLAIN[1] and tail[: found.start()].endswith("recordings/")
                written = replace(written, zone=timezone.utc) if is_frigate else written
                return replace(_named(written.rest, written), is_doubtful=spelling in _DOUBTFUL)
    return Name(tail)


def _written(found: re.Match[str]) -> Written | None:
    parts = found.groupdict("")
    rest = (
        found.string[: found.start()] + parts.get("kept", "") + parts.get("also_kept", "") + found.string[found.end() :]
    )
    if parts.get("unix"):
        moment = datetime.fromtimestamp(float(f"{parts['unix']}.{parts['part']}"), timezone.utc)
        return Written(moment.replace(tzinfo=None), timezone.utc, rest)
    return written_in(parts, rest)


def _named(rest: str, written: Written) -> Name:
    """Dahua and Reolink go on with the time of the file's end, and then with flags and sizes."""
    folders, _, name = rest.rpartition("/")
    name = re.sub(r"(?<![^\W_])(?:\d\d\.\d\d\.\d\d\[|\d{6}_[\dA-F]+(?![^\W_])).*(?=\.\w+$)", "", name)
    return Name(_VARYING.sub("", f"{folders}/{name}"), written)


def time_pattern(text: str) -> re.Pattern[str]:
    """From a pattern such as `%d-%m-%Y/*/%H.%M.%S`."""
    pieces = re.findall(r"%.?|.", text, re.DOTALL)
    if unknown := [each for each in pieces if each[0] == "%" and each[1:] not in _FIELDS]:
        raise HaulwatchError(f"--time-pattern: {unknown[0]!r} is not one of {', '.join(f'%{e}' for e in _FIELDS)}")
    regex = "".join(_FIELDS[e[1]] if e[0] == "%" else "[^/]*?" if e == "*" else re.escape(e) for e in pieces)
    with suppress(re.error):
        pattern = re.compile(rf"(?<!\d){regex}(?!\d)", re.IGNORECASE)
        if {"year", "month", "day", "hour", "minute"} <= pattern.groupindex.keys() and text.count("*") <= 3:
            return pattern
    raise HaulwatchError(
        "--time-pattern: it needs the year, month, day, hour and minute once each, and at most three *"
    )


def chapter_of(path: Path) -> tuple[Path, int] | None:
    """For a GoPro's file, a name that its recording's chapters share, and its place among them."""
    found = _GOPRO.fullmatch(path.stem)
    return (path.with_name(f"G{found['recording']}"), int(found["chapter"] or 0)) if found else None


def camera_of(path: Path, config: Config, given: Path | None = None) -> Camera:
    """With several cameras, the one that the path names in whole words.

    Within the folder that was `given`, only one may be named. Above it, the nearest name counts.
    """
    if len(config.cameras) == 1:
        return config.cameras[0]
    parts, names = path.absolute().parts, [camera.name for camera in config.cameras]
    inside = len((given or path).absolute().parts) - 1
    for some in (parts[inside:], *([part] for part in reversed(parts[:inside]))):
        named = {name for part in some for name in _cameras_in(part, names)}
        if len(named) > 1:
            raise HaulwatchError(f"{path}: names more than one camera: {' and '.join(sorted(named))}. Rename it")
        if named:
            return config.cameras[names.index(named.pop())]
    raise HaulwatchError(
        f"{path}: cannot tell which camera filmed it; put it in a folder named after one of {', '.join(names)}"
    )


def _cameras_in(part: str, names: list[str]) -> list[str]:
    """`port aft` does not also name `port`."""
    named = [name for name in names if _as_words(name) in _as_words(part)]
    return [a for a in named if not any(_as_words(a) in _as_words(b) and len(b) > len(a) for b in named)]


def _as_words(text: str) -> str:
    """With a space on either side of each. A capital or a number begins a new one."""
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    return f" {' '.join(words).casefold() or text} "
