"""A dataclass as a table: its definition, and its values as SQLite holds them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from haulwatch.formats.times import datetime_of, text_of

_PLAIN = {int: "INTEGER", float: "REAL", str: "TEXT", bytes: "BLOB"}
ARRAY_DECIMALS = 6


@dataclass(frozen=True)
class Column:
    """`encode` and `decode` are None where SQLite holds the value as it is."""

    name: str
    sql_type: str
    is_optional: bool
    encode: Callable[[Any], Any] | None = None
    decode: Callable[[Any], Any] | None = None


def _as_json(value: object) -> str:
    def plain(part: Any) -> object:
        return part.astype(float).round(ARRAY_DECIMALS).tolist() if isinstance(part, np.ndarray) else asdict(part)

    return json.dumps(value, separators=(",", ":"), default=plain)


def _column(name: str, hint: Any) -> Column:
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    kind, is_optional = choices[0], type(None) in choices
    if kind in _PLAIN or get_origin(kind) is Literal:
        return Column(name, _PLAIN.get(kind, "TEXT"), is_optional)
    if kind is bool:
        return Column(name, "INTEGER", is_optional, int, bool)
    if kind is datetime:
        return Column(name, "TEXT", is_optional, text_of, datetime_of)
    if get_origin(kind) is None and issubclass(kind, Enum):
        return Column(name, "TEXT", is_optional, str, kind)

    def decode(text: str) -> Any:
        value = json.loads(text)
        if kind == list[np.ndarray]:
            return [np.array(part, float) for part in value]
        if value is not None and isinstance(kind, type) and is_dataclass(kind):
            return kind(**value)
        return np.array(value, float) if kind is np.ndarray else value

    return Column(name, "TEXT", is_optional, _as_json, decode)


@cache
def columns_of(kind: type) -> tuple[Column, ...]:
    """The long ones come last, so that SQLite need not read through them to reach the others."""
    hints = get_type_hints(kind)
    columns = [_column(each.name, hints[each.name]) for each in fields(kind)]
    return tuple(sorted(columns, key=lambda column: column.encode is _as_json))


def definition_of(kind: type, id_type: str) -> str:
    def line(column: Column) -> str:
        return f'"{column.name}" ' + (
            id_type if column.name == "id" else column.sql_type + " NOT NULL" * (not column.is_optional)
        )

    return "(\n    " + ",\n    ".join(map(line, columns_of(kind))) + "\n)"


def encoded(instance: Any) -> dict[str, Any]:
    """In the order of its columns."""
    values = ((each.name, getattr(instance, each.name), each.encode) for each in columns_of(instance.__class__))
    return {name: encode(value) if encode and value is not None else value for name, value, encode in values}


def decoded(kind: type, row: Mapping[str, Any]) -> Any:
    values = ((column.name, row[column.name], column.decode) for column in columns_of(kind))
    return kind(**{name: decode(value) if decode and value is not None else value for name, value, decode in values})
