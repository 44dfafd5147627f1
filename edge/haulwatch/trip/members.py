"""Which observations each fish is made of, as the counts, links and merges have it."""

from collections import defaultdict

from haulwatch.trip.footage import replaced_videos
from haulwatch.trip.log import Log
from haulwatch.trip.records import REMOVALS, Amendment, Count, Link, LoggedObservation, Merge, Revision


def survivor(log: Log, fish: int) -> int:
    """The id that a fish has now."""
    while merge := log.last(Merge, fish=fish):
        fish = merge.same_as
    return fish


def survivors(log: Log) -> dict[int, int]:
    """For each fish that was merged into another, the id that it has now."""
    now: dict[int, int] = {}
    for merge in log.find(Merge)[::-1]:
        now[merge.fish] = now.get(merge.same_as, merge.same_as)
    return now


def latest_count(log: Log, fish: int) -> Count:
    return log.last(Amendment, fish=fish) or log.find(Count, id=fish)[0]


def _counted_as(log: Log, observation: int) -> list[int]:
    query = "SELECT id FROM fish WHERE observation = :id UNION ALL SELECT fish FROM links WHERE observation = :id"
    return [survivor(log, number) for (number,) in log.sql.execute(query, {"id": observation}).fetchall()]


def was_counted(log: Log, observation: int) -> bool:
    return bool(_counted_as(log, observation))


def fish_of(log: Log, observation: int) -> int | None:
    """None where it is in no fish, or in one that went with a replaced video."""
    replaced = replaced_videos(log)
    for fish in _counted_as(log, observation):
        if (
            not replaced
            or log.row(LoggedObservation.table, latest_count(log, fish).observation)["video"] not in replaced
        ):
            return fish
    return None


def observations_of(log: Log, fish: int) -> list[int]:
    query = "SELECT observation FROM fish WHERE id = :id UNION ALL SELECT observation FROM links WHERE fish = :id"
    own = [number for (number,) in log.sql.execute(query, {"id": fish})]
    return own + [number for merge in log.find(Merge, same_as=fish) for number in observations_of(log, merge.fish)]


def owners(log: Log) -> dict[int, list[int]]:
    """For each observation, the fish that it was made part of. All but one went with a replaced video."""
    query = f"""SELECT observation, id FROM fish WHERE {log.within(Count)}
        UNION ALL SELECT observation, fish FROM links WHERE {log.within(Link)}"""
    now, found = survivors(log), defaultdict(list)
    for observation, fish in log.sql.execute(query):
        found[observation].append(now.get(fish, fish))
    return found


def reviewed_fish(log: Log) -> tuple[set[int], set[int]]:
    """The counted fish that a reviewer has spoken of, and those of them that stand removed."""
    last: dict[int, str] = {}
    for fish, action in log.sql.execute(f"SELECT fish, action FROM {Revision.table} ORDER BY id"):
        if fish and fish.isdigit() and (action != "outcome" or int(fish) not in last):
            last[int(fish)] = action
    return set(last), {fish for fish, action in last.items() if action in REMOVALS}
