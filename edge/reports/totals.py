"""The catch, counted by label."""

import sqlite3
from dataclasses import dataclass


@dataclass(frozen=True)
class Total:
    label: str
    level: str
    catch: bool
    aboard: int
    dropped: int
    unknown: int

    @property
    def count(self) -> int:
        return self.aboard + self.dropped + self.unknown


def totals(connection: sqlite3.Connection) -> list[Total]:
    """Species first, then groups, then unknown, each by count. What is not catch comes last."""
    rows = connection.execute("""
        SELECT label, level, catch, sum(outcome = 'aboard'), sum(outcome = 'dropped'), sum(outcome = 'unknown')
        FROM current_fish GROUP BY label, level, catch
        ORDER BY catch DESC, level != 'species', level, count(*) DESC, label
    """)
    return [Total(*row) for row in rows]
