"""How help is laid out. Typer keeps its context and formatter classes private, so they are typed as Any."""

import re
from collections import defaultdict
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup

_PLACEHOLDERS = {"int": "N", "float": "NUMBER", "str": "TEXT", "path": "PATH"}


def _argument_name(argument: TyperArgument) -> str:
    """NAME, NAME... or [NAME], whether or not its metavar has the marks already."""
    name = (argument.metavar or str(argument.name).upper()).strip("[].") + ("" if argument.nargs == 1 else "...")
    return name if argument.required else f"[{name}]"


def _without_types(option: str) -> str:
    return re.sub(r"<(int|float|str|path)( range)?>", lambda found: _PLACEHOLDERS[found[1]], option)


class PlainCommand(TyperCommand):
    """Shows no Python types. Its epilog holds its examples, one to a line."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_argument_name(each) for each in self.params if isinstance(each, TyperArgument))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                if isinstance(parameter, TyperArgument):
                    sections["Arguments"].append((_argument_name(parameter), record[1]))
                else:
                    sections["Options"].append((_without_types(record[0]), record[1]))
        _write_sections(dict(sorted(sections.items())), formatter)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if examples := (self.epilog or "").splitlines():
            with formatter.section("Examples" if examples[1:] else "Example"):
                # Never wrapped, so that each can be pasted.
                formatter.write("".join(f"  {example}\n" for example in examples))


class CommandsByJob(TyperGroup):
    """Lists commands under their jobs, each with the whole of its first sentence."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections, width = defaultdict(list), max(map(len, self.commands))
        for name, command in self.commands.items():
            job = getattr(command, "rich_help_panel", None) or "Commands"
            sections[job].append((name.ljust(width), command.get_short_help_str(limit=200)))
        _write_sections(sections, formatter)


def _write_sections(sections: dict[str, list[tuple[str, str]]], formatter: Any) -> None:
    for title, rows in sections.items():
        with formatter.section(title):
            formatter.write_dl(rows, col_max=22)
