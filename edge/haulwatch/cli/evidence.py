"""Commands that show whether a log is as it was written."""

from pathlib import Path
from typing import Annotated

from typer import Option

from haulwatch.cli.shell import VESSEL_CONFIG, TripArgument, VesselConfigOption
from haulwatch.errors import HaulwatchError


def verify(
    trip: TripArgument,
    summary: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A summary that was sent ashore, or a folder of them.")
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="FILE", help="The vessel's public key, from `haulwatch key`, as kept ashore.")
    ] = None,
    unsealed: Annotated[
        bool, Option("--unsealed", help="With --key: the trip has not ended, so check only its summaries' signatures.")
    ] = False,
) -> None:
    """Check that no record, picture or footage has been changed, removed, added or reordered."""
    from haulwatch.trip import verify as verifying
    from haulwatch.trip.keys import read_public_key

    summaries = [file for path in summary or [] for file in (sorted(path.glob("*.json")) if path.is_dir() else [path])]
    if summary and not summaries:
        raise HaulwatchError(f"{summary[0]}: no summaries in this folder")
    found = verifying.verify(trip, summaries, read_public_key(key) if key else None, unsealed)
    head = found.head
    print(f"Intact: {head.link} records, and {len(summaries)} summaries agree. The chain's head is {head.hash}")
    if found.sealed_by:
        whose = "which is the key given" if key else "which was not checked: give the vessel's key with --key"
        print(f"Sealed with the key {found.sealed_by.fingerprint}, {whose}.")
        if found.later_revisions:
            print(f"{found.later_revisions} correction(s) came after the seal. review-history.csv lists them.")
    elif key:
        print(f"Not sealed: the key vouches for the first {found.signed_link} records, and for none after them.")
    if found.deleted_after_seal:
        print(f"{found.deleted_after_seal} reel(s) of footage were deleted after the seal, which does not cover that.")
    if found.left_aboard:
        print(f"{found.left_aboard} reel(s) of footage are not in this copy, which says that they were left aboard.")
    for loss in found.losses:
        print(f"Note that this trip records: {loss}")


def summary(trip: TripArgument) -> None:
    """Print a summary of the whole trip so far, in the form of the daily ones."""
    from haulwatch.trip.reading import read_counts
    from haulwatch.trip.summary import WHOLE_TRIP, as_text, summarise

    with read_counts(trip) as log:
        print(as_text(summarise(log, log.vessel, WHOLE_TRIP, 0, log.head.link)))


def key(config: VesselConfigOption = VESSEL_CONFIG) -> None:
    """Print this vessel's public key, to keep ashore. The first use makes the key."""
    from haulwatch.formats.config import read_vessel_config
    from haulwatch.trip.keys import SigningKey

    print(SigningKey(read_vessel_config(config).key_dir).public.pem, end="")
