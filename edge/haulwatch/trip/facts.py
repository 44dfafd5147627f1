"""What a taxonomy adds to a fish: its weight, and whether it is protected or outside a size limit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from haulwatch.formats.taxonomy import Taxon, Taxonomy
from haulwatch.formats.terms import Flag, Weighing
from haulwatch.trip.fish import Fish
from haulwatch.trip.records import Setup
from haulwatch.trip.revisions import Revisions

_FACTS = {"weight", "mean_kg", "min_cm", "max_cm", "protected"}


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
        taxa = filter(None, [*own, *(each.group_named(group) for each in self._lists if group)])
        said = [each.model_dump(include=_FACTS, exclude_none=True) for each in taxa]
        merged = {name: value for each in said[::-1] for name, value in each.items()}
        return Taxon.model_validate(merged | {"name": species or group}) if merged else None

    def applied(self, fish: Fish) -> Fish:
        if not (taxon := self._about(fish.species, fish.group)):
            return fish
        weight_kg, method = taxon.mean_kg, Weighing.MEAN if taxon.mean_kg else None
        if taxon.weight and fish.length_cm:
            weight_kg, method = round(taxon.weight.a * fish.length_cm**taxon.weight.b, 3), Weighing.FROM_LENGTH
        flag = _flag(taxon, fish.length_cm)
        return replace(fish, weight_kg=weight_kg, weight_method=method, flag=flag) if method or flag else fish


def _flag(taxon: Taxon, length_cm: float | None) -> Flag | None:
    if taxon.protected:
        return Flag.PROTECTED
    if length_cm and taxon.min_cm and length_cm < taxon.min_cm:
        return Flag.UNDERSIZE
    return Flag.OVERSIZE if length_cm and taxon.max_cm and length_cm > taxon.max_cm else None
