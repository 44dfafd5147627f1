"""The one error type for faults that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class HaulwatchError(Exception):
    """Printed without a traceback, so the message names the cause and the remedy.

    `exit_status` is 2 for wrong usage or unusable input, and 1 for work that failed.
    """

    def __init__(self, message: str, exit_status: int = 2) -> None:
        super().__init__(message)
        self.exit_status = exit_status


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint to append to a message, or nothing where no known name is near."""
    by_lower_case = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(name.casefold(), by_lower_case, n=2, cutoff=0.5)
    return f" (did you mean {' or '.join(repr(by_lower_case[n]) for n in nearest)}?)" if nearest else ""
