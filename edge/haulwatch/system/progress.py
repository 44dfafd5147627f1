"""Progress and notices, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

PLAIN_INTERVAL_S = 15.0

# Names come from users, so nothing printed is read as markup.
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(message)


@contextmanager
def progress(title: str, total: int, done: int = 0, transient: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function that adds to the count. A terminal gets a bar, and a log file a line now and then."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    with Progress(
        *columns,
        TimeRemainingColumn(elapsed_when_finished=True),
        console=_console,
        transient=transient,
        disable=transient and not _console.is_terminal,
    ) as bar:
        task = bar.add_task(title, total=total, completed=done)
        said_s = time.monotonic()

        def advance(steps: int) -> None:
            nonlocal said_s
            bar.advance(task, steps)
            if not _console.is_terminal and time.monotonic() - said_s > PLAIN_INTERVAL_S:
                said_s = time.monotonic()
                say(f"{title}: {bar.tasks[0].completed:.0f} of {total}")

        yield advance
