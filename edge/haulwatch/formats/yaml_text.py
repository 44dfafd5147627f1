"""Parsing YAML within limits, with errors that quote no value: a config may hold a camera's password."""

import re
from pathlib import Path
from typing import Any

import yaml

from haulwatch.errors import HaulwatchError

MAX_DOCUMENT_BYTES = 1_000_000
MAX_DEPTH, MAX_VALUES = 20, 200_000
QUOTING_ADVICE = "Put single quotes round an address or password that has punctuation in it"
_SPACING_ADVICE = "Indent, and follow each colon, with plain spaces: not tabs or no-break spaces"
_TAG = "tag:yaml.org,2002:"
_ALLOWED_TAGS = {None, "!", *(_TAG + name for name in ("null", "str", "int", "float", "bool", "seq", "map", "merge"))}


class Key(str):
    """A key that knows where it stands in its file."""

    node: yaml.Node

    @property
    def place(self) -> str:
        return f"line {self.node.start_mark.line + 1}, column {self.node.start_mark.column + 1}"

    @property
    def may_be_secret(self) -> bool:
        """Between { and }, a comma ends a value, and YAML takes the rest of a password for keys."""
        text, start, end = self.node.start_mark.buffer or "", self.node.start_mark.pointer, self.node.end_mark.pointer
        before, after = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
        if not re.fullmatch(r"[\w\s.-]+", self) or not re.match(r" *:", after):
            return True
        in_user_and_password = "://" in before and "@" in after
        after_unquoted_setting = re.search(r"""(?<!['"])\b(\w+://|gst:).*=""", before)
        return in_user_and_password or bool(after_unquoted_setting)


class _Refusal(yaml.MarkedYAMLError):
    """A problem in our own words, which are fit to print. PyYAML's quote aliases, tags and stray characters."""


def _tag_refusal(mark: Any) -> _Refusal:
    return _Refusal(
        problem=f"a value that starts with ! is a tag, and cannot be read. {QUOTING_ADVICE}", problem_mark=mark
    )


class _Loader(yaml.SafeLoader):
    """Leaves it to the schema to say what a value is, since YAML reads the code 010 as 8, and NO as false.

    PyYAML also keeps the last of two equal keys, which would silently lose a camera or a group.
    """

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def fetch_more_tokens(self) -> None:
        try:
            super().fetch_more_tokens()
        except (ValueError, OverflowError):  # An escape past the end of Unicode.
            raise yaml.MarkedYAMLError(problem_mark=self.get_mark()) from None

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        if getattr(self.peek_event(), "tag", None) not in _ALLOWED_TAGS:
            raise _tag_refusal(self.peek_event().start_mark)
        return super().compose_node(parent, index)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        mapping, seen = super().compose_mapping_node(anchor), set()
        for position, (node, value) in enumerate(mapping.value):
            if not isinstance(node, yaml.ScalarNode):
                raise _Refusal(problem=f"a key should be a name. {QUOTING_ADVICE}", problem_mark=node.start_mark)
            key = Key(node.value)
            key.node = node
            if key in seen:
                name = f"the key at {key.place}" if mapping.flow_style or key.may_be_secret else repr(key)
                raise _Refusal(problem=f"{name} is given twice", problem_mark=node.start_mark)
            seen.add(key)
            if node.tag != _TAG + "merge":
                mapping.value[position] = yaml.ScalarNode(_TAG + "str", key, node.start_mark, node.end_mark), value
        return mapping

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError):  # The value does not fit its tag.
            raise _tag_refusal(node.start_mark) from None


_Loader.add_implicit_resolver(_TAG + "int", re.compile(r"(0|[1-9][0-9]{0,17})$"), list("0123456789"))


def _check_size(content: object, path: Path) -> None:
    """Aliases let a small file stand for a huge one."""
    level, values = [content], 0
    for _ in range(MAX_DEPTH):
        inner = [
            list(each.values()) if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        ]
        values += sum(map(len, inner))
        if values > MAX_VALUES:
            raise HaulwatchError(f"{path}: holds more than the limit of {MAX_VALUES} values")
        level = [value for each in inner for value in each]
    if level:
        raise RecursionError


def _explained(error: yaml.MarkedYAMLError, path: Path) -> str:
    mark, opening = error.problem_mark, error.context_mark
    start = f"{path}, line {mark.line + 1}: not valid YAML" if mark else f"{path}: not valid YAML"
    if isinstance(error, _Refusal):
        return f"{start}: {error.problem}."
    column = f" at column {mark.column + 1}" if mark else ""
    within = f", in what begins on line {opening.line + 1}" if mark and opening and opening.line != mark.line else ""
    return f"{start}{column}{within}. Close each bracket and quote. {QUOTING_ADVICE}. {_SPACING_ADVICE}."


def read_yaml(path: Path) -> Any:
    """Each key in the result is a `Key`."""
    try:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise HaulwatchError(f"{path}: larger than the limit of 1 MB for a YAML file")
        content = yaml.load(path.read_bytes(), _Loader)
        _check_size(content, path)
        return content
    except OSError as error:
        raise HaulwatchError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        raise HaulwatchError(_explained(error, path)) from None
    except RecursionError:
        raise HaulwatchError(f"{path}: nested past the limit of {MAX_DEPTH} levels") from None
    except yaml.YAMLError:
        raise HaulwatchError(f"{path}: not a YAML text file; save it as UTF-8") from None
