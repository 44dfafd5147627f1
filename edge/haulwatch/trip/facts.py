"""What a taxonomy adds to a fish: its weight, and whether it is protected or outside a size limit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from haulwatch.errors import did_you_mean
from haulwatch.formats.taxonomy import Taxon, Taxonomy
from haulwatch.formats.terms import Flag, Weighing
from haulwatch.system.progress import say
from haulwatch.trip.fish import Fish
from haulwatch.trip.records import Setup
from haulwatch.trip.revisions import Revisions

_FACTS = {"weight", "mean_kg", "min_cm", "max_cm", "protected"}
# A weight in kilograms, its method, and a flag.
Applied = tuple[float | None, Weighing | None, Flag | None]


class Facts:
    """Each comes from the first list that gives it: a reviewer's, then a config's, then a model's, latest first.

    So a limit or a weight can be put right with no new bundle. What a species lacks is its group's.
    """

    def __init__(self, setups: Sequence[Setup], revisions: Revisions) -> None:
        configs = (each.read_settings().get("taxonomy") for each in setups)
        given = [*filter(None, configs), *(each.details for each in revisions.standing("names"))]
        self._lists = [*map(Taxonomy.model_validate, given[::-1]), *(each.read_taxonomy() for each in setups[::-1])]
        self._about = cache(self._taxon_of)

    def _taxon_of(self, species: str | None, group: str | None) -> Taxon | None:
        """None where no list says anything."""
        own = [each.species_named(species) for each in self._lists if species]
        groups = (each.group_of(species or "") or each.group_named(group or "") for each in self._lists)
        taxa = [*filter(None, [*own, *groups])][::-1]
        merged = {name: value for each in taxa for name in _FACTS if (value := getattr(each, name)) is not None}
        # Limits from two lists may cross, which validation would refuse.
        return Taxon.model_construct(name=species or group or "", **merged) if merged else None

    def of(self, species: str | None, group: str | None, length_cm: float | None) -> Applied:
        if not (taxon := self._about(species, group)):
            return None, None, None
        flag = _flag(taxon, length_cm)
        if taxon.weight and length_cm:
            return round(taxon.weight.a * length_cm**taxon.weight.b, 3), Weighing.FROM_LENGTH, flag
        return taxon.mean_kg, Weighing.MEAN if taxon.mean_kg else None, flag

    def applied(self, fish: Fish) -> Fish:
        weight_kg, method, flag = self.of(fish.species, fish.group, fish.length_cm)
        return replace(fish, weight_kg=weight_kg, weight_method=method, flag=flag) if method or flag else fish


def warn_of_misspellings(given: Taxonomy | None, models: Taxonomy) -> None:
    """A name that the model lacks may be a further species, so it is no error."""
    known = [*models.species_names, *models.group_names]
    for taxon in (taxon for group in (given.groups if given else ()) for taxon in (group, *group.species)):
        is_new = not any(map(models.find, (taxon.name, *taxon.aliases)))
        if is_new and taxon.model_dump(include=_FACTS, exclude_none=True) and (hint := did_you_mean(taxon.name, known)):
            say(f"{taxon.name!r} has a weight or a limit, and is not one of the model's names{hint}")


def _flag(taxon: Taxon, length_cm: float | None) -> Flag | None:
    if taxon.protected:
        return Flag.PROTECTED
    if length_cm and taxon.min_cm and length_cm < taxon.min_cm:
        return Flag.UNDERSIZE
    return Flag.OVERSIZE if length_cm and taxon.max_cm and length_cm > taxon.max_cm else None
