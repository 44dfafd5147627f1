"""What a reviewer may call a fish: the model's names, those of any wider list, and a bird or a mammal."""

from dataclasses import dataclass
from functools import cached_property

from haulwatch.formats.taxonomy import NO_FISH, Taxonomy
from haulwatch.species.naming import UNKNOWN, Naming, naming_of
from haulwatch.trip.catch import Catch
from haulwatch.trip.facts import warn_of_misspellings
from haulwatch.trip.log import Log
from haulwatch.trip.records import Revision, Setup
from haulwatch.trip.revisions import Revisions

SIGHTED = {name.casefold(): Naming("group", name, name, catch=False) for name in ("Bird", "Mammal")}


@dataclass(frozen=True)
class Names:
    """`models` are by setup, oldest first."""

    models: dict[int, Taxonomy]
    wider: list[Taxonomy]

    @classmethod
    def of(cls, catch: Catch) -> "Names":
        lists = catch.revisions.standing("names")
        models = {setup: each for setup, each in catch.taxonomies.items() if not each.is_of_proposals}
        return cls(models, [Taxonomy.model_validate(each.details) for each in lists])

    def find(self, name: str, setup: int | None = None) -> Naming | None:
        """The taxonomy of the fish's own `setup` comes first."""
        taxonomies = (self.models.get(setup or 0), *self._latest_first)
        named = (naming for each in taxonomies if each and (naming := naming_of(name, each)))
        return next(named, (SIGHTED | {UNKNOWN.label: UNKNOWN}).get(name.casefold()))

    @property
    def _latest_first(self) -> list[Taxonomy]:
        return [*reversed(self.wider), *reversed(self.models.values())]

    def covers(self, label: str | None, species: str | None) -> bool:
        """Whether `label` is that species or its group, in the latest list that has both under any name."""
        for each in self._latest_first:
            if (wide := each.find(label or "")) and (own := each.find(species or "")):
                return wide.group == own.group and wide.species in (None, own.species)
        return False

    def by_name_or_code(self, text: str) -> Naming | None:
        """Also in the plural. A code must be that of one name alone."""
        coded = [each for each in self.all if text.casefold() in map(str.casefold, each.codes.values())]
        spellings = (text, text.removesuffix("s"), text.removesuffix("es"), f"{text}s", f"{text}es")
        return next(filter(None, map(self.find, spellings)), coded[0] if len(coded) == 1 else None) if text else None

    @cached_property
    def all(self) -> list[Naming]:
        taxonomies = (*self.models.values(), *self.wider)
        names = [taxon.name for each in taxonomies for group in each.groups for taxon in (group, *group.species)]
        found = (self.find(name) for name in dict.fromkeys([*names, *SIGHTED]) if name != NO_FISH)
        return [*{each.label: each for each in found if each}.values(), UNKNOWN]


def add_names(log: Log, wider: Taxonomy, reviewer: str) -> None:
    """The trip keeps the list, so that its page and every later file can use it."""
    details = wider.model_dump(mode="json")
    if details not in [each.details for each in Revisions(log.find(Revision)).standing("names")[-1:]]:
        if setup := log.last(Setup):
            warn_of_misspellings(wider, setup.read_taxonomy())
        log.add(Revision(action="names", reviewer=reviewer, details=details))
