"""YAML files checked against a schema: taxonomies, configs and manifests."""

import os.path
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar, get_args, get_origin

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo, model_validator

from haulwatch.errors import HaulwatchError, did_you_mean
from haulwatch.formats.yaml_text import QUOTING_ADVICE, Key, read_yaml

MAX_FAULTS_SHOWN = 10


def _unknown(key: object, known: Collection[str]) -> str:
    name, colon, _ = str(key).partition(":")
    if colon and name in known:
        return f"unknown key {name!r} joined to its value; put a space after the colon"
    if isinstance(key, Key) and key.may_be_secret:
        return f"unknown key at {key.place}, not shown as it may be part of a password. {QUOTING_ADVICE}."
    hint = did_you_mean(name, known) or f" (known: {', '.join(known)})"
    return f"unknown key {name!r}{hint}"


def _tidied(value: Any, kind: Any) -> Any:
    if get_origin(kind) is dict and isinstance(value, dict):
        # Pydantic 2.7 matches no subclass of str against a Literal.
        return {str(key): each for key, each in value.items()}
    is_a_choice = any(get_origin(each) is Literal for each in (kind, *get_args(kind)))
    return value.lower() if is_a_choice and isinstance(value, str) else value


class Document(BaseModel):
    """An immutable section of a file. A key with no value takes its default."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(_unknown(key, cls.model_fields))
        fields = cls.model_fields
        return {key: _tidied(value, fields[key].annotation) for key, value in given.items() if value is not None}


class LaterReleaseError(HaulwatchError):
    """Not a ValueError, so that pydantic lets it through at once and adds no other complaint."""


Upgrade = Callable[[dict[str, Any]], dict[str, Any]]


class VersionedDocument(Document):
    """A format that outlives a release. An earlier version is upgraded in memory, wherever it is parsed or nested.

    A subclass declares its current version as the default of `version`. `UPGRADES[n]` takes the parsed mapping of
    version n, and returns a new one for version n + 1. It leaves alone what it cannot read, for the schema to report.
    No `version` means 1, so code that builds a document gives `current_version()`.
    """

    NOUN: ClassVar[str] = "file"
    UPGRADES: ClassVar[Mapping[int, Upgrade]] = {}

    version: int = 1

    @classmethod
    def current_version(cls) -> int:
        return cls.model_fields["version"].default

    # Pydantic runs a subclass's validator first, so an old key is renamed before it can be refused as unknown.
    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        stored, current = 1 if given.get("version") is None else given["version"], cls.current_version()
        if type(stored) is not int or stored < 1:
            raise ValueError(f"version should be a whole number, such as {current}")
        if stored > current:
            raise LaterReleaseError(
                f"the {cls.NOUN} is from a later release of Haulwatch: it has version {stored}, "
                f"and this release reads up to version {current}. Upgrade Haulwatch to open it."
            )
        for version in range(stored, current):
            given = cls.UPGRADES[version](given)
        return given | {"version": current}


def renamed(section: Any, old: str, new: str) -> Any:
    """For upgrades: a copy with one key renamed. Anything but a mapping is returned as it is."""
    if not isinstance(section, dict):
        return section
    return {new if key == old else key: value for key, value in section.items()}


AnyDocument = TypeVar("AnyDocument", bound=Document)


def from_its_file(schema: type[Document]) -> BeforeValidator:
    """For a key that names another document's file. That is read in its place, and the log then holds it whole."""

    def read(given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, str):
            return given
        return read_document((info.context or Path()) / os.path.expanduser(given.strip()), schema)  # noqa: PTH111

    return BeforeValidator(read)


def read_document(path: Path, schema: type[AnyDocument], folder: Path | None = None) -> AnyDocument:
    """Messages name the file, line or key, but quote no values: a camera's address may hold a password.

    The files that it names count from `folder`, or else from its own.
    """
    content = read_yaml(path)
    try:
        return schema.model_validate({} if content is None else content, context=folder or path.parent)
    except LaterReleaseError as error:
        raise LaterReleaseError(f"{path}: {error}") from None
    except ValidationError as error:
        raise HaulwatchError("\n".join(f"{path}: {fault}" for fault in _faults(error)[:MAX_FAULTS_SHOWN])) from None


def _faults(error: ValidationError) -> list[str]:
    # Pydantic drops a faulty item, and then also finds its list too short.
    parents = {fault["loc"][:length] for fault in error.errors() for length in range(len(fault["loc"]))}
    return [
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")]))
        for fault in error.errors()
        if not (fault["type"] == "too_short" and fault["loc"] in parents)
    ]


def write_document(path: Path, document: Document) -> None:
    content = document.model_dump(mode="json", exclude_none=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False, allow_unicode=True), encoding="utf-8")
