"""The one error type for faults that a user can mend."""

import json
import shlex
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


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


def require_extra(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise HaulwatchError(f"this needs {', '.join(missing)}. To install it, run: {install_command(extra)}")


def install_command(extra: str) -> str:
    """From wherever this copy of Haulwatch came."""
    from importlib.metadata import distribution  # It would add a third to the time that `--help` takes.

    origin = json.loads(distribution("haulwatch").read_text("direct_url.json") or "{}")
    source = f" @ {'git+' * ('vcs_info' in origin)}{origin['url']}" if origin else ""
    return shlex.join([sys.executable, "-m", "pip", "install", f"haulwatch[{extra}]{source}"])
