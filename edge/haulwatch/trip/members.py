"""Which observations each fish is made of, as the counts, links and merges have it."""

from haulwatch.trip.log import Log
from haulwatch.trip.records import REMOVALS, Amendment, Count, Link, Merge, Revision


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


def fish_of(log: Log, observation: int) -> int | None:
    query = "SELECT id FROM fish WHERE observation = :id UNION ALL SELECT fish FROM links WHERE observation = :id"
    row = log.sql.execute(query, {"id": observation}).fetchone()
    return survivor(log, row[0]) if row else None


def observations_of(log: Log, fish: int) -> list[int]:
    query = "SELECT observation FROM fish WHERE id = :id UNION ALL SELECT observation FROM links WHERE fish = :id"
    own = [number for (number,) in log.sql.execute(query, {"id": fish})]
    return own + [number for merge in log.find(Merge, same_as=fish) for number in observations_of(log, merge.fish)]


def owners(log: Log) -> dict[int, int]:
    """For each observation that is part of a fish, that fish."""
    query = f"""SELECT observation, id FROM fish WHERE {log.within(Count)}
        UNION ALL SELECT observation, fish FROM links WHERE {log.within(Link)}"""
    now = survivors(log)
    return {observation: now.get(fish, fish) for observation, fish in log.sql.execute(query)}


def reviewed_fish(log: Log) -> tuple[set[int], set[int]]:
    """The counted fish that a reviewer has spoken of, and those of them that stand removed."""
    last: dict[int, str] = {}
    for fish, action in log.sql.execute(f"SELECT fish, action FROM {Revision.table} ORDER BY id"):
        if fish and fish.isdigit() and (action != "outcome" or int(fish) not in last):
            last[int(fish)] = action
    return set(last), {fish for fish, action in last.items() if action in REMOVALS}
