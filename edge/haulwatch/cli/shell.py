"""What the commands share: their common options, and how they start, fail and end."""

import io
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from haulwatch.cli.help import CommandsByJob, PlainCommand
from haulwatch.errors import HaulwatchError

# Under each job's heading, each command or group of commands with its examples. Their first word is its name.
Jobs = Mapping[str, Mapping[Callable[..., None] | typer.Typer, Sequence[str]]]
BundleOption = Annotated[
    Path, Option("--bundle", metavar="BUNDLE", help="The model: a folder made by haulwatch-model export.")
]
ConfigOption = Annotated[Path | None, Option("--config", metavar="FILE", help="The vessel's config.")]
RuntimeOption = Annotated[
    Literal["auto", "tensorrt", "cuda", "cpu"] | None,
    Option(
        "--runtime",
        case_sensitive=False,
        help="What runs the model: TensorRT or CUDA on an NVIDIA GPU, or the CPU. "
        "By default, the first of those that works. If you name one that cannot run, the command fails.",
    ),
]
PrecisionOption = Annotated[
    Literal["auto", "fp32", "fp16", "int8"] | None,
    Option(
        "--precision",
        case_sensitive=False,
        help="The number format that the model computes in. By default, the fastest that the bundle holds.",
    ),
]
VESSEL_CONFIG = Path("/etc/haulwatch/config.yaml")
VesselConfigOption = Annotated[Path, Option("--config", metavar="FILE", help="The vessel's config.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="By default, any that is free.", show_default=False)]
FootageOption = Annotated[
    list[Path] | None, Option(metavar="FOLDER", help="Where the videos are, if they have moved since the replay.")
]
TripArgument = Annotated[Path, Argument(metavar="TRIP", help="A trip folder.")]


def new_app(purpose: str) -> typer.Typer:
    return typer.Typer(
        cls=CommandsByJob,
        help=purpose,
        context_settings={"help_option_names": ["-h", "--help"]},
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def new_program(program: str, purpose: str, jobs: Jobs) -> typer.Typer:
    app = new_app(purpose)

    def print_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            print(program, version("haulwatch"))
            raise typer.Exit

    @app.callback(epilog=f"For a command's options and an example: {program} COMMAND -h")
    def options(
        _version: Annotated[
            bool, typer.Option("--version", callback=print_version, is_eager=True, help="Show the version and exit.")
        ] = False,
    ) -> None:
        pass

    for job, commands in jobs.items():
        for command, examples in commands.items():
            name, lines = examples[0].split()[0], [f"{program} {example}" for example in examples]
            if isinstance(command, typer.Typer):
                _share_out(lines, command)
                app.add_typer(command, name=name, rich_help_panel=job)
            else:
                app.command(name, cls=PlainCommand, epilog="\n".join(lines), rich_help_panel=job)(command)
    return app


def _share_out(examples: Sequence[str], group: typer.Typer) -> None:
    """Gives each command of a group the examples that read PROGRAM GROUP COMMAND."""
    for command in group.registered_commands:
        name = command.name or getattr(command.callback, "__name__", "").replace("_", "-")
        command.cls, command.epilog = PlainCommand, "\n".join(line for line in examples if line.split()[2] == name)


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
