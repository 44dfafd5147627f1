"""YAML files checked against a schema: taxonomies, configs and manifests."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from haulwatch.errors import HaulwatchError, did_you_mean

MAX_DOCUMENT_BYTES = 1_000_000
MAX_DEPTH, MAX_VALUES = 20, 200_000
_SPACES = "Indent, and follow each colon, with plain spaces: not tabs or no-break spaces."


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
                hint = did_you_mean(str(key), cls.model_fields) or f" (known: {', '.join(cls.model_fields)})"
                # An address typed where a key belongs may hold a password.
                raise ValueError(f"unknown key {str(key).partition(':')[0]!r}{hint}")
        kinds = {key: field.annotation for key, field in cls.model_fields.items()}
        return {
            key: value.lower() if isinstance(value, str) and get_origin(kinds[key]) is Literal else value
            for key, value in given.items()
            if value is not None
        }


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


class _Loader(yaml.SafeLoader):
    """Leaves it to the schema to say what a value is, since YAML reads the code 010 as 8, and NO as false.

    PyYAML also keeps the last of two equal keys, which would silently lose a camera or a group.
    """

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"(0|[1-9][0-9]{0,17})$"), list("0123456789"))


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


AnyDocument = TypeVar("AnyDocument", bound=Document)


def read_document(path: Path, schema: type[AnyDocument]) -> AnyDocument:
    """Messages name the file, line or key, but quote no values: a camera's address may hold a password."""
    try:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise HaulwatchError(f"{path}: larger than the limit of 1 MB for a YAML file")
        content = yaml.load(path.read_bytes(), _Loader)
        _check_size(content, path)
        return schema.model_validate({} if content is None else content)
    except LaterReleaseError as error:
        raise LaterReleaseError(f"{path}: {error}") from None
    except OSError as error:
        raise HaulwatchError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise HaulwatchError(f"{path}{line}: not valid YAML: {error.problem}. {_SPACES}") from None
    except RecursionError:
        raise HaulwatchError(f"{path}: nested past the limit of {MAX_DEPTH} levels") from None
    except yaml.YAMLError:
        raise HaulwatchError(f"{path}: not a YAML text file; save it as UTF-8") from None
    except ValidationError as error:
        faults = [
            ": ".join(filter(None, [str(path), ".".join(map(str, fault["loc"])), fault["msg"]]))
            for fault in error.errors()[:10]
        ]
        raise HaulwatchError("\n".join(faults).replace("Value error, ", "")) from None


def write_document(path: Path, document: Document) -> None:
    content = document.model_dump(mode="json", exclude_none=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False, allow_unicode=True), encoding="utf-8")
