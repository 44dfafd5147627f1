"""What NOAA's West Coast trip file needs, and no footage shows. The keys are NOAA's own."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from haulwatch.formats.documents import Document
from haulwatch.formats.times import to_the_second, typed_time, zone_named


def _as_utc(given: Any) -> str:
    return to_the_second(typed_time(str(given), zone_named("UTC")))


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Utc = Annotated[str, BeforeValidator(_as_utc)]
Amount = Annotated[int, Field(ge=0)]
Fathoms = Annotated[float, Field(ge=0)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]


class HaulDetails(Document):
    """Its times, places and depths are those of setting the gear, which a rail camera does not see."""

    haulNum: Amount | None = None
    gear: Literal["trawl", "hook & line", "fish pot", "longline (snap)"] | None = None
    gearPerSet: Amount | None = None
    gearLost: Amount | None = None
    startDateTime: Utc | None = None
    startDepth: Fathoms | None = None
    startLatitude: Latitude | None = None
    startLongitude: Longitude | None = None
    endDateTime: Utc | None = None
    endDepth: Fathoms | None = None
    endLatitude: Latitude | None = None
    endLongitude: Longitude | None = None
    catchHandlingPerformance: Annotated[int, Field(ge=1, le=2)] | None = None


class Details(Document):
    """`hauls` are by our own numbers, and `every_haul` has what they share. `species_codes` are by label."""

    tripNum: Amount | None = None
    fisherySector: str | None = None
    vesselName: str | None = None
    vesselNumber: str | None = None
    permitNumber: str | None = None
    isEFPTrip: bool | None = None
    isObserved: bool | None = None
    crewSize: Amount | None = None
    departureDateTime: Utc | None = None
    departureState: str | None = None
    departurePortCode: str | None = None
    returnDateTime: Utc | None = None
    returnPortState: str | None = None
    returnPortCode: str | None = None
    buyers: Annotated[list[str], BeforeValidator(_as_list)] | None = None
    isSigned: bool | None = None
    skipperName: str | None = None
    resubmission: bool | None = None
    provider: str | None = None
    reviewerName: str | None = None
    totalReviewTime: str | None = None
    species_codes: dict[str, Amount | None] = {}
    every_haul: HaulDetails = HaulDetails()
    hauls: dict[int, HaulDetails | None] = {}

    @model_validator(mode="after")
    def _check_times(self) -> "Details":
        if self.departureDateTime and self.returnDateTime and self.departureDateTime > self.returnDateTime:
            raise ValueError("departureDateTime is after returnDateTime")
        return self
