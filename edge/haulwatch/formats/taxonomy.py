"""Groups, their species, and the matching of labels to them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from haulwatch.errors import HaulwatchError, did_you_mean
from haulwatch.formats.documents import Document, VersionedDocument, read_document

NO_FISH = "No fish"
# The only species of the model that proposes fish.
PROPOSAL = "Proposal"


Positive = Annotated[float, Field(gt=0)]


class WeightRule(Document):
    """Kilograms are a times centimetres to the power b."""

    a: Positive
    b: float = Field(ge=1.5, le=4.5)
    source: str = ""

    @model_validator(mode="after")
    def _check_units(self) -> "WeightRule":
        # From an eel to a sunfish. Tables often give a for grams, which is a thousand times as large.
        if not 0.2 <= (kg := self.a * 100**self.b) <= 150:
            raise ValueError(f"a fish of 100 cm would weigh {kg:,.3g} kg. Give a for kilograms and centimetres")
        return self


class Taxon(Document):
    name: str = Field(min_length=1)
    aliases: tuple[str, ...] = ()
    codes: dict[str, str] = {}
    weight: WeightRule | None = None
    mean_kg: Positive | None = None
    min_cm: Positive | None = None
    max_cm: Positive | None = None
    protected: bool | None = None

    @model_validator(mode="after")
    def _check_limits(self) -> "Taxon":
        if self.min_cm and self.max_cm and self.min_cm > self.max_cm:
            raise ValueError("min_cm is above max_cm")
        return self


def _named(entries: Any) -> Any:
    """Let a bare name stand for `{name: ...}`."""
    if not isinstance(entries, list):
        return entries
    return [{"name": entry} if isinstance(entry, str | int) else entry for entry in entries]


class Group(Taxon):
    species: tuple[Taxon, ...] = ()
    catch: bool = True

    _bare_names = field_validator("species", mode="before")(_named)


@dataclass(frozen=True)
class Label:
    """Positions in a taxonomy's order. `species` is None where a label names only a group."""

    group: int
    species: int | None = None


def _spelling(name: str) -> str:
    return re.sub(r"[\s_/\\]+", "", name).casefold()


class Taxonomy(VersionedDocument):
    NOUN = "taxonomy"

    version: int = 1
    name: str = ""
    groups: tuple[Group, ...] = Field(min_length=1)

    _bare_names = field_validator("groups", mode="before")(_named)

    @model_validator(mode="after")
    def _check_names(self) -> "Taxonomy":
        if not self._labels or not self.species_names:
            raise ValueError("a taxonomy needs at least one species")
        return self

    @cached_property
    def group_names(self) -> list[str]:
        return [group.name for group in self.groups]

    @cached_property
    def species(self) -> list[Taxon]:
        return [taxon for group in self.groups for taxon in group.species]

    @cached_property
    def species_names(self) -> list[str]:
        return [taxon.name for taxon in self.species]

    @cached_property
    def group_sizes(self) -> tuple[int, ...]:
        return tuple(len(group.species) for group in self.groups)

    @cached_property
    def group_of_species(self) -> list[int]:
        return [index for index, group in enumerate(self.groups) for _ in group.species]

    @cached_property
    def no_fish(self) -> int | None:
        """The position of the group that takes the detector's mistakes, if there is one."""
        label = self.find(NO_FISH)
        return label.group if label and not self.groups[label.group].species else None

    @property
    def is_of_proposals(self) -> bool:
        return self.species_names == [PROPOSAL]

    @cached_property
    def _labels(self) -> dict[str, Label]:
        taxa = [(taxon, Label(index)) for index, taxon in enumerate[Taxon](self.groups)]
        taxa += [(taxon, Label(self.group_of_species[index], index)) for index, taxon in enumerate(self.species)]
        labels: dict[str, Label] = {}
        for taxon, label in taxa:
            for name in (taxon.name, *taxon.aliases):
                # A species may share its own group's name, and the name then means the species.
                if labels.get(_spelling(name), label) not in (label, Label(label.group)):
                    raise ValueError(f"{name!r} names two different things; rename one")
                labels[_spelling(name)] = label
        return labels

    def find(self, name: str) -> Label | None:
        """Match a name or alias regardless of letter case, spaces and underscores."""
        return self._labels.get(_spelling(name))

    def species_named(self, name: str) -> Taxon | None:
        label = self.find(name)
        return None if label is None or label.species is None else self.species[label.species]

    def group_of(self, species: str) -> Group | None:
        return self.groups[label.group] if (label := self.find(species)) else None

    def group_named(self, name: str) -> Group | None:
        spellings = ((group, map(_spelling, (group.name, *group.aliases))) for group in self.groups)
        return next((group for group, own in spellings if _spelling(name) in own), None)

    def require(self, names: Iterable[tuple[str, Path]], other_remedy: str = "") -> dict[str, Label]:
        """Match each name, or stop with every unknown one, a file that it stands in, and the nearest names."""
        sources = dict(names)
        labels = {name: label for name in sources if (label := self.find(name))}
        unknown = [
            f"  {name!r} in {source}{did_you_mean(name, self.species_names + self.group_names)}"
            for name, source in sorted(sources.items())
            if name not in labels
        ]
        if unknown:
            remedy = f"Correct them, or add them to the taxonomy as species or aliases. {other_remedy}".strip()
            raise HaulwatchError("\n".join(["These labels are not in the taxonomy:", *unknown, remedy]))
        return labels

    def with_no_fish(self) -> "Taxonomy":
        if self.no_fish is not None:
            return self
        return Taxonomy(version=self.version, name=self.name, groups=(*self.groups, Group(name=NO_FISH, catch=False)))


def read_taxonomy(path: Path) -> Taxonomy:
    return read_document(path, Taxonomy)
