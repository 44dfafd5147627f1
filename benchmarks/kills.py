"""`kill -9` at random moments, with a check after each that nothing was lost or doubled.

usage: python -m benchmarks.kills KILLS [SEED]

The kills are shared between the trials. Each command is forked from a process that has made its imports,
so that the kills fall in its work. A kill that comes after its command has finished is not counted.
"""

import json
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from pathlib import Path

from benchmarks.commands import as_last_announced
from haulwatch import Cause, open_trip
from haulwatch.cli.main import main as run_haulwatch
from haulwatch.cli.tables import print_table
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.formats.times import text_of
from haulwatch.trip.keys import SigningKey
from haulwatch.trip.reading import read_as_stored, read_log
from haulwatch.trip.records import Amendment, Count, Event, LoggedObservation, Merge
from haulwatch.trip.verify import verify

VERSION_1 = Path(__file__).parents[1] / "tests" / "version_1"
SIZE, FPS, DECK = (384, 216), 10, [[0, 0], [1, 0], [1, 0.25], [0, 0.25]]
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["haulwatch.daemon.daemon", "haulwatch.daemon.trip_end", "haulwatch.replay.replaying"])
# A trial yields once for each kill, with the state in which that left the trip.
Trial = Callable[[Path, random.Random], Iterator[str]]


def _command_main(arguments: list[str], printed: Path) -> None:
    for descriptor, path in ((1, printed), (2, printed.with_suffix(".err"))):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.argv = ["haulwatch", *arguments]
    run_haulwatch()


class Command:
    def __init__(self, folder: Path, *arguments: object) -> None:
        self.printed, self._arguments = folder / f"{arguments[0]}.out", list(map(str, arguments))

    def start(self) -> "Command":
        self.process = FORKS.Process(target=_command_main, args=(self._arguments, self.printed), daemon=True)
        self.process.start()
        return self

    def run(self, kill_after_s: float | None = None) -> bool:
        """Returns whether it was killed."""
        self.start().process.join(kill_after_s)
        return self.kill()

    def kill(self) -> bool:
        self.process.kill()
        self.process.join()
        assert self.process.exitcode in (0, -9), self.printed.with_suffix(".err").read_text()[-2000:]
        return self.process.exitcode == -9

    def timed(self) -> float:
        started = time.monotonic()
        self.run()
        return time.monotonic() - started


def fresh_copy(source: Path, target: Path) -> Path:
    shutil.rmtree(target, ignore_errors=True)
    return shutil.copytree(source, target)


def files_in(trip: Path) -> set[Path]:
    """Less those that SQLite and the locks leave."""
    names = (path.relative_to(trip) for path in trip.rglob("*"))
    return {name for name in names if not name.name.endswith((".lock", "-wal", "-shm"))}


def replay_command(folder: Path, trip: Path) -> Command:
    if not (folder / "footage").exists():
        for seed in (2, 3, 4):
            draw_haul(folder / "footage" / f"{seed}.mp4", seed, seconds=10, size=SIZE, fps=FPS)
    return Command(folder, "replay", folder / "footage", "--bundle", BUNDLE, "--config", CONFIG, "--out", trip)


def replay(folder: Path, rng: random.Random) -> Iterator[str]:
    """Killed again and again until it finishes, it must give the trip of a run that was never killed."""
    clean, trip = folder / "clean", folder / "trip"
    replay_command(folder, folder / "warm-up").run()
    seconds, fish = replay_command(folder, clean).timed(), open_trip(clean).fish
    while True:
        shutil.rmtree(trip, ignore_errors=True)
        while replay_command(folder, trip).run(rng.uniform(0, 1.2 * seconds)):
            logged = open_trip(trip).fish if (trip / "log.sqlite").exists() and verify(trip) else []
            assert logged == fish[: len(logged)]
            yield "with pictures not yet logged" if (trip / ".writing").exists() else "between pictures"
        assert (trip / "catch.csv").read_bytes() == (clean / "catch.csv").read_bytes()
        assert files_in(trip) == files_in(clean)
        assert verify(trip).head == verify(clean).head


def correct(folder: Path, rng: random.Random) -> Iterator[str]:
    """All of a file's corrections are logged or none, and repeating the command logs none twice."""
    replay_command(folder, original := folder / "original").run()
    rows = ["id,action,label", "1,duplicate,", "2,relabel,Rockfishes", "3,confirm,", *[",missed,Drawn cod"] * 2]
    (folder / "corrections.csv").write_text("\n".join(rows))
    trip = fresh_copy(original, folder / "trip")
    command = Command(folder, "correct", trip, folder / "corrections.csv", "--reviewer", "reviewer")
    seconds, before, after, files = command.timed(), open_trip(original).fish, open_trip(trip).fish, files_in(trip)
    while fresh_copy(original, trip):
        if command.run(rng.uniform(0, seconds)):
            verify(trip)
            found = open_trip(trip).fish
            assert found in (before, after)
            command.run()
            assert open_trip(trip).fish == after
            assert files_in(trip) == files, files_in(trip) ^ files
            yield "before its commit" if found == before else "after its commit"


def migration(folder: Path, rng: random.Random) -> Iterator[str]:
    """The log is of one version or the other, and its old summary agrees with it either way."""
    command = Command(folder, "trip", "upgrade", trip := fresh_copy(VERSION_1 / "replayed", folder / "trip"))
    seconds = command.timed()
    while name := rng.choice(["replayed", "aboard"]):
        before = open_trip(fresh_copy(VERSION_1 / name, trip))
        if command.run(rng.uniform(0, seconds)):
            with read_as_stored(trip) as log:
                version = log.version
            for _ in range(2):
                verify(trip, [VERSION_1 / "sent" / f"{name}.json"])
                assert open_trip(trip) == before
                command.run()
            yield f"at version {version}"


def vessel_config(folder: Path, video: Path, cameras: int = 1) -> Path:
    sources = [{"name": f"rail {n}", "line": n, "source": str(video), "deck": DECK} for n in range(cameras)]
    (folder / "config.yaml").write_text(json.dumps({"data_dir": "data", "bundle": str(BUNDLE), "cameras": sources}))
    return folder / "config.yaml"


def announcements(trip: Path) -> list[str]:
    return [
        f"fish {each.id}: {each.camera}, {each.label}, {each.outcome}, {each.utc and text_of(each.utc)}"
        for each in open_trip(trip).fish
    ]


def check_announcements(trip: Path, printed: list[str]) -> None:
    """Each line must be a record. The last amendment may have none, since a kill can come before it is printed."""
    ids = [line.split(":")[0] for line in printed if line.startswith("fish")]
    assert len(set(ids)) == len(ids)
    with read_log(trip) as log:
        seen = {each.id: each for each in log.find(LoggedObservation)}
        said = [(f"fish {each.id}", each) for each in log.find(Count)]
        said += [(f"amended fish {each.fish}", each) for each in log.find(Amendment)]
        lines = {f"merged fish {each.fish} into {each.same_as}" for each in log.find(Merge)}
    for opening, each in said:
        first = seen[each.observation]
        lines.add(f"{opening}: {first.camera}, {each.label}, {each.outcome}, {first.utc}")
    assert set(printed) <= lines


def daemon(folder: Path, rng: random.Random) -> Iterator[str]:
    """Each run plays the same video. Each of its fish must be logged once, or else lie in the gap that follows."""
    drawn = draw_haul(video := folder / "haul.mp4", seed=2, seconds=10, size=SIZE, fps=FPS)
    command, trip = Command(folder, "run", "--config", vessel_config(folder, video)), folder / "data"
    while True:
        command.start()
        deadline_s = time.monotonic() + rng.uniform(0, 7)
        # Logging a fish takes a few milliseconds, so half of the kills lie in wait for that.
        aimed, was_there = rng.random() < 0.5, (trip / ".writing").exists()
        while time.monotonic() < deadline_s + 7 * aimed and command.process.is_alive():
            is_there = (trip / ".writing").exists()
            if aimed and is_there and not was_there:
                time.sleep(rng.uniform(0, 0.012))
                break
            was_there = is_there
            time.sleep(0.0005)
        if command.kill():
            if (trip / "log.sqlite").exists():
                verify(trip)
                check_announcements(trip, command.printed.read_text().splitlines())
                assert not list(trip.glob("damaged-*")) + list(trip.glob("catch-edited-*"))
                check_each_run(trip, [float(fish.times_s[0]) for fish in drawn])
            yield "while logging a fish" if (trip / ".writing").exists() else "between fish"


def check_each_run(trip: Path, appear_s: list[float]) -> None:
    with read_log(trip) as log:
        starts_s = [event.time_s for event in log.find(Event, kind="start")]
        observations = {each.id: each for each in log.find(LoggedObservation)}
    opened = open_trip(trip)
    down = [(gap.start_s or 0, gap.end_s or 1e12) for gap in opened.gaps if gap.cause == Cause.SERVICE_DOWN]
    for start_s, next_start_s in pairwise(starts_s):
        assert any(since_s < next_start_s <= until_s for since_s, until_s in down)
        seen = [observations[f.observation or 0] for f in opened.fish if start_s < (f.start_s or 0) < next_start_s]
        logged = Counter(min(appear_s, key=lambda at_s: abs(at_s - each.boxes[0, 0] / FPS)) for each in seen)
        assert max(logged.values(), default=1) == 1
        for (_, watched_s), (unwatched_s, _) in pairwise(down):
            if start_s < watched_s < next_start_s:
                assert {at_s for at_s in appear_s if watched_s + at_s < unwatched_s - 0.5} <= set(logged)


def trip_end_in_port(folder: Path, rng: random.Random) -> Iterator[str]:
    """With no daemon. Once the command has been repeated, the stick has the one trip, whole."""
    data, stick, key = (
        fresh_copy(VERSION_1 / "aboard", folder / "data"),
        folder / "drive" / "stick",
        SigningKey(folder / "keys"),
    )
    command = Command(folder, "trip", "end", "--to", stick, "--config", vessel_config(folder, folder))
    before, seconds = open_trip(data).fish, command.timed()
    while fresh_copy(VERSION_1 / "aboard", data):
        shutil.rmtree(stick)
        if command.run(rng.uniform(0, seconds)):
            state = state_of_ending(data, stick)
            command.run()
            [copy] = stick.iterdir()
            verify(copy, [VERSION_1 / "sent" / "aboard.json", *copy.glob("summaries/*")], key.public)
            assert (open_trip(copy).fish, open_trip(data).fish, list((data / "ended").iterdir())) == (before, [], [])
            yield state


def state_of_ending(data: Path, stick: Path) -> str:
    if (data / ".next.sqlite").exists():
        return "while changing logs"
    if any(data.glob("ended/.[es]*")):
        return "while sealing"
    if any(stick.glob(".*")):
        return "while copying"
    return "with a trip waiting" if any(data.glob("ended/*")) else "before or after"


def trip_end_at_sea(folder: Path, rng: random.Random) -> Iterator[str]:
    """While the daemon counts on four cameras, whose fish must each be in one trip, with no gap."""
    drawn = draw_haul(video := folder / "haul.mp4", seed=5, seconds=16, size=SIZE, fps=FPS)
    config, key = vessel_config(folder, video, cameras=4), SigningKey(folder / "keys")
    data, stick, seconds = folder / "data", folder / "drive" / "stick", 0.0
    command, watching = (
        Command(folder, "trip", "end", "--to", stick, "--config", config),
        Command(folder, "run", "--config", config),
    )
    while watching.start():
        states = []
        while watching.process.is_alive():
            time.sleep(rng.uniform(0, 0.6))
            if watching.printed.exists() and watching.printed.read_text():
                seconds = seconds or command.timed()
                states += [state_of_ending(data, stick)] if command.run(rng.uniform(0, seconds)) else []
        watching.kill()
        command.run()
        trips = [trip for trip in stick.iterdir() if verify(trip, list(trip.glob("summaries/*")), key.public)]
        logged = sorted(line for trip in trips for line in announcements(trip))
        assert logged == sorted(as_last_announced(watching.printed.read_text().splitlines()))
        assert len(logged) == 4 * len(drawn)
        # A machine that is busy with other work skips frames, kills or no kills.
        gaps = [gap for trip in trips for gap in open_trip(trip).gaps if gap.cause != Cause.OVERLOAD]
        times_s = [fish.start_s or 0 for trip in trips for fish in open_trip(trip).fish]
        assert not (between := [gap for gap in gaps if min(times_s) < (gap.start_s or 0) < max(times_s)]), between
        for each in (data, stick):
            shutil.rmtree(each)
        watching.printed.unlink()
        yield from states


TRIALS: dict[str, tuple[Trial, float]] = {
    "daemon": (daemon, 0.2),
    "replay": (replay, 0.2),
    "correct": (correct, 0.2),
    "migration": (migration, 0.2),
    "trip end, in port": (trip_end_in_port, 0.1),
    "trip end, at sea": (trip_end_at_sea, 0.1),
}


def kill_often(trial: Trial, kills: int, seed: int) -> Counter[str]:
    """Raises AssertionError or HaulwatchError at the first thing that is lost or doubled."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory(dir="/dev/shm") as drive:
        Path(folder, "drive").symlink_to(drive)
        return Counter(islice(trial(Path(folder), random.Random(seed)), kills))


def main() -> None:
    kills, seed = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    rows = []
    for name, (trial, share) in TRIALS.items():
        states = kill_often(trial, round(share * kills), seed)
        print(f"{name}: {states.total()} kills, {dict(states)}", file=sys.stderr)
        rows += [[name, state, number] for state, number in states.most_common()]
    print_table(["Command", "Killed", "Kills, with nothing lost or doubled"], rows, text_columns=2)


if __name__ == "__main__":
    main()
