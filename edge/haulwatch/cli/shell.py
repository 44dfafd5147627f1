"""What both commands share: how they start, fail and end."""

import io
import sys

import typer

from haulwatch.errors import HaulwatchError


def new_app(purpose: str) -> typer.Typer:
    return typer.Typer(
        help=purpose,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def report(error: HaulwatchError) -> int:
    """The one place where a fault that the user can mend is printed. Returns the exit status."""
    print(f"Error: {error}", file=sys.stderr)
    return error.exit_status


def run_app(app: typer.Typer) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except HaulwatchError as error:
        sys.exit(report(error))
    except OSError as error:
        sys.exit(report(HaulwatchError(f"{error.filename or 'a file'}: {error.strerror or error}", exit_status=1)))


class Skipped:
    """Names each file that is passed over, and turns that into the exit status."""

    def __init__(self) -> None:
        self._count = 0

    def __call__(self, error: HaulwatchError) -> None:
        from haulwatch.system.progress import say

        self._count += 1
        say(f"Skipped {error}")

    def finish(self) -> None:
        if self._count:
            raise HaulwatchError(f"{self._count} file(s) could not be read in full; the rest was processed", 1)
