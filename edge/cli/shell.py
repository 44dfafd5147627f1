"""What both commands share: how they start, fail and end."""

import sys

import typer

from edge.errors import HaulwatchError


def new_app(purpose: str) -> typer.Typer:
    return typer.Typer(
        help=purpose,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run_app(app: typer.Typer) -> None:
    """The one place where a fault that the user can mend is printed."""
    try:
        app()
    except HaulwatchError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"Error: {error.filename or 'a file'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(1)


class Skipped:
    """Names each file that is passed over, and turns that into the exit status."""

    def __init__(self) -> None:
        self._count = 0

    def __call__(self, error: HaulwatchError) -> None:
        from edge.progress import say

        self._count += 1
        say(f"Skipped {error}")

    def finish(self) -> None:
        if self._count:
            raise HaulwatchError(f"{self._count} file(s) could not be read in full; the rest was processed", 1)
