"""Which observations each fish is made of, as the counts, links and merges have it."""

from collections.abc import Mapping

from haulwatch.trip.log import Log
from haulwatch.trip.records import Amendment, Count, Link, Merge, Revision, Unlink
from haulwatch.trip.revisions import Revisions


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


def _standing(log: Log, condition: str = "1", number: int = 0) -> list[tuple[int, int]]:
    """Observations with the fish that they were logged under, less what was taken back."""
    kinds = ((Count, "id", 1), (Link, "fish", 1), (Unlink, "fish", -1))
    said = " UNION ALL ".join(
        f"SELECT observation, {fish} AS fish, {sign} AS sign FROM {kind.table} WHERE {log.within(kind)}"
        for kind, fish, sign in kinds
    )
    query = f"SELECT observation, fish FROM ({said}) WHERE {condition} GROUP BY 1, 2 HAVING sum(sign) > 0"
    return list(map(tuple, log.sql.execute(query, {"id": number})))


def fish_of(log: Log, observation: int) -> int | None:
    return next((survivor(log, fish) for _, fish in _standing(log, "observation = :id", observation)), None)


def observations_of(log: Log, fish: int) -> list[int]:
    own = [number for number, _ in _standing(log, "fish = :id", fish)]
    return own + [number for merge in log.find(Merge, same_as=fish) for number in observations_of(log, merge.fish)]


def owners(log: Log) -> dict[int, int]:
    """For each observation that is part of a fish, that fish."""
    now = survivors(log)
    return {observation: now.get(fish, fish) for observation, fish in _standing(log)}


def unlink(log: Log, observation: int) -> None:
    for _, fish in _standing(log, "observation = :id", observation):
        log.add(Unlink(fish=fish, observation=observation))


def reviewed_fish(log: Log) -> tuple[set[int], set[int]]:
    """The counted fish that a reviewer has spoken of, and those of them that stand removed."""
    revisions = Revisions(log.find(Revision))
    reviewed = [fish for fish in revisions.fish if fish.isdigit() and revisions.standing_for(fish)]
    return set(map(int, reviewed)), {int(fish) for fish in reviewed if revisions.has_removed(fish)}


def holders(owner: Mapping[int, int], revisions: Revisions) -> dict[int, str]:
    """`owners`, after the reviewers' merges, splits and missed fish."""
    held = {observation: str(fish) for observation, fish in owner.items()}
    for fish, each in revisions.missed.items():
        held |= dict.fromkeys(each.details.get("observations", ()) if revisions.stands(each) else (), fish)
    merged = dict[str, str]()
    for each in revisions.standing("duplicate"):
        if revisions.verdict_on(each.fish or "") is each and "same_as" in each.details:
            into = each.details["same_as"]
            merged = {gone: into if kept == each.fish else kept for gone, kept in merged.items()}
            merged[each.fish or ""] = into
    return {observation: merged.get(fish, fish) for observation, fish in held.items()}
