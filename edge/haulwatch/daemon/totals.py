"""The catch so far, and that of the latest haul, kept in step with the log for the status."""

from collections import Counter
from typing import Any, NamedTuple

from haulwatch.formats.terms import Flag, Outcome
from haulwatch.formats.times import text_of
from haulwatch.position.clock import Moment
from haulwatch.trip.current import News
from haulwatch.trip.fish import Fish


class _Kind(NamedTuple):
    haul: int
    label: str
    outcome: Outcome
    flag: Flag | None = None
    is_catch: bool = True


class Totals:
    """One thread adds to it. Another reads it, so the counts are replaced and never changed."""

    def __init__(self) -> None:
        self._kinds: dict[str, _Kind] = {}
        self._counts = Counter[_Kind]()
        self._latest: Fish | None = None

    def add(self, news: News) -> None:
        catch = [fish for fish in news.catch.fish if fish.catch]
        kinds = {
            fish.id: _Kind(fish.haul or 0, fish.label, fish.outcome, fish.flag, fish.catch)
            for fish in news.catch.fish
            if fish.catch or fish.flag
        }
        if news.is_whole:
            self._kinds, self._counts = kinds, Counter(kinds.values())
        else:
            gone = Counter(self._kinds.pop(number) for number in news.catch.outdated if number in self._kinds)
            self._kinds |= kinds
            self._counts = self._counts + Counter(kinds.values()) - gone
            catch += [self._latest] if self._latest else []
        self._latest = max((fish for fish in catch if fish.haul), key=lambda fish: fish.trip_s or 0, default=None)

    @property
    def by_label(self) -> dict[str, int]:
        """Commonest first."""
        labels = Counter[str]()
        for kind, count in self._counts.items():
            labels[kind.label] += count * kind.is_catch
        return dict((+labels).most_common())

    @property
    def flagged(self) -> dict[str, int]:
        """Of the whole trip, by such words as "Yelloweye, protected"."""
        flags = Counter[str]()
        for kind, count in self._counts.items():
            flags[f"{kind.label}, {kind.flag}"] += count * bool(kind.flag)
        return dict((+flags).most_common())

    def latest_haul(self, now: Moment, haul_pause_s: float) -> dict[str, Any] | None:
        """Its `catch` has each label's fish by outcome, commonest first."""
        counts, last = Counter[_Kind](), self._latest
        for kind, count in self._counts.items():
            if kind.is_catch and count > 0:
                counts[kind._replace(flag=None)] += count
        if not (last and (number := max((kind.haul for kind in counts), default=0))):
            return None
        labels = {kind.label for kind in counts if kind.haul == number}
        catch = {label: {str(each): counts[_Kind(number, label, each)] for each in Outcome} for label in sorted(labels)}
        seen = Moment(last.boot_id or "", last.start_s or 0, text_of(last.utc) if last.utc else None, "")
        quiet_s = now.seconds_since(seen)
        return {
            "number": number,
            "is_over": quiet_s is None or quiet_s > haul_pause_s,
            "catch": dict(sorted(catch.items(), key=lambda row: -sum(row[1].values()))),
        }
