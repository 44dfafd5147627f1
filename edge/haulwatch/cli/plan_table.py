"""Printing what a replay would do."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from haulwatch.formats.times import to_the_second
from haulwatch.replay.ordering import Run
from haulwatch.replay.plan import Plan
from haulwatch.system.disk import storable
from haulwatch.trip.footage import MAX_ROUNDING_S


def print_plan(plan: Plan, cameras: list[str]) -> None:
    """`cameras` are the config's."""
    by_camera, filmed = defaultdict(list), {run[0].configured_camera for run in plan.runs}
    for run in plan.runs:
        by_camera[run[0].camera].append(run)
    for camera, runs in by_camera.items():
        files = [each for run in runs for each in run]
        sources = Counter(each.utc_trust or "nothing" for each in files)
        timed_by = ", ".join(f"{count} timed by {source}" for source, count in sources.items())
        print(storable(f"{camera}: {_length(sum(each.seconds for each in files))} in {len(files)} file(s); {timed_by}"))
        for line in _lines(runs):
            print(storable(f"  {line}"))
    for line in [*(f"{name}: no footage" for name in cameras if name not in filmed), *plan.notes]:
        print(storable(line))


def _lines(runs: list[Run]) -> Iterator[str]:
    until_s = None
    for run in runs:
        start_s, seconds = run[0].unix_s, sum(each.seconds for each in run)
        if start_s is not None and until_s is not None and start_s - until_s > MAX_ROUNDING_S:
            yield f"{_when(until_s)} {_length(start_s - until_s):>9}  a hole"
        elif start_s is not None and until_s is not None and start_s < until_s:
            yield f"{_when(start_s)} {_length(min(until_s - start_s, seconds)):>9}  an overlap, if the pictures agree"
        joined = f" to {run[-1].path.name}, {len(run)} files joined" if len(run) > 1 else ""
        yield f"{_when(start_s)} {_length(seconds):>9}  {run[0].path.name}{joined}"
        until_s = until_s if start_s is None else max(until_s or 0, run[-1].end_unix_s)
    if sum(run[0].unix_s is None for run in runs) > 1:
        yield "Files with no time are joined where their pictures show it."


def _when(unix_s: float | None) -> str:
    return f"{'no time':20}" if unix_s is None else to_the_second(unix_s)


def _length(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
