"""What a fish is logged as, whoever decided it."""

from dataclasses import dataclass, field
from typing import Literal

from haulwatch.formats.taxonomy import Taxonomy

Level = Literal["species", "group", "unknown"]


@dataclass(frozen=True)
class Naming:
    """`codes` are those of the species, or of the group where no species is named."""

    level: Level
    label: str
    group: str | None = None
    species: str | None = None
    catch: bool = True
    codes: dict[str, str] = field(default_factory=dict)


UNKNOWN = Naming("unknown", "unknown")


def naming_of(name: str, taxonomy: Taxonomy) -> Naming | None:
    label = taxonomy.find(name)
    if label is None:
        return UNKNOWN if name.casefold() == UNKNOWN.label else None
    group = taxonomy.groups[label.group]
    if label.species is None:
        return Naming("group", group.name, group.name, None, group.catch, group.codes)
    species = taxonomy.species[label.species]
    return Naming("species", species.name, group.name, species.name, group.catch, species.codes)


def logged_naming(level: str, label: str, taxonomy: Taxonomy) -> Naming:
    """A species may share its group's name, so the level decides which is meant."""
    if level == "group":
        group = taxonomy.groups[taxonomy.group_names.index(label)]
        return Naming("group", label, label, None, group.catch, group.codes)
    return (naming_of(label, taxonomy) if level == "species" else None) or UNKNOWN
