"""What particular commands print."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from haulwatch.cli.tables import print_table

if TYPE_CHECKING:
    from haulwatch.trip.fish import Fish

VERDICTS = {
    "better": "The new bundle is better.",
    "worse": "The new bundle is worse.",
    "no clear difference": "There is no clear difference. More reviewed fish would narrow the interval.",
}


def print_verdict(figures: Mapping[str, Any]) -> None:
    _print_cases("Where they disagree:", figures["disagreements"])
    _print_cases("Where they differ and no reviewer has said. Each widens the interval:", figures["unchecked"])
    if figures["left_out"]:
        print(f"{figures['left_out']} reviewed answers are left out, since a model was trained on their footage.")
    gain, low, high = (f"{100 * figures[name]:+.1f}" for name in ("gain", "low", "high"))
    print("Of {reviewed} reviewed, the old got {old_right} right and the new {new_right}.".format_map(figures))
    print(f"That is {gain} points (95% interval {low} to {high}).\n{VERDICTS[figures['verdict']]}")


def _print_cases(title: str, cases: Sequence[Mapping[str, Any]]) -> None:
    if cases:
        print(f"{title}\n")
        rows = (
            [
                e["trip"],
                e["id"],
                e["source"],
                as_clock(e["time_s"]),
                e["true"],
                e["old"] or "right",
                e["new"] or "right",
            ]
            for e in cases
        )
        print_table(["Trip", "Id", "Video", "Time", "Reviewer", "Old", "New"], rows, text_columns=7)
        print()


def print_wrong_fish(wrong_fish: Sequence[Mapping[str, Any]]) -> None:
    if not wrong_fish:
        print("\nNo fish was wrong.")
        return
    print("\nThe fish that were wrong:\n")
    rows = (
        [fish["video"], _moment(fish), fish["id"], fish["fault"], fish["true"], _as_logged(fish)] for fish in wrong_fish
    )
    print_table(["Video", "Time", "Id", "Fault", "True", "Logged"], rows, text_columns=6)


def _moment(fish: Mapping[str, Any]) -> str | None:
    if fish["time_s"] is None:
        return None if fish["frame"] is None else f"frame {fish['frame']}"
    return as_clock(fish["time_s"])


def as_clock(time_s: float) -> str:
    minutes, tenths = divmod(round(10 * time_s), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _as_logged(fish: Mapping[str, Any]) -> str | None:
    hedged = fish["fault"] == "wrong species" and fish["best_species"] not in (None, fish["logged"])
    return f"{fish['logged']} (likeliest: {fish['best_species']})" if hedged else fish["logged"]


def print_totals(fish: Sequence["Fish"]) -> None:
    from haulwatch.formats.terms import Outcome
    from haulwatch.trip.fish import Total, Weights, moved_cameras, totals, unfamiliar_cameras

    def figures(some: Sequence[Total]) -> list[int]:
        return [*(sum(total.outcomes[each] for total in some) for each in Outcome), sum(total.count for total in some)]

    counted = totals(fish)
    catch, others = ([total for total in counted if total.naming.catch == wanted] for wanted in (True, False))
    rows = [[total.naming.label, total.naming.level, *figures([total])] for total in catch]
    rows.append(["Total catch", "", *figures(catch)])
    rows += [[total.naming.label, "not catch", *figures([total])] for total in others]
    outcomes = ["Outcome unknown" if each == Outcome.UNKNOWN else each.capitalize() for each in Outcome]
    print_table(["Label", "Level", *outcomes, "Fish"], rows, text_columns=2)
    caught = [each for each in fish if each.catch]
    if (weights := Weights.of(caught)).unweighed < len(caught):
        sums = [
            ("Kept", weights.kept_kg),
            ("Not kept", weights.not_kept_kg),
            ("Outcome unknown", weights.outcome_unknown_kg),
        ]
        lacking = f" {weights.unweighed} fish have no weight, and are not in that." * bool(weights.unweighed)
        print(" ".join(f"{name}: {kg:,.1f} kg." for name, kg in sums if kg is not None) + lacking)
    for (flag, label), count in Counter((each.flag, each.label) for each in fish if each.flag).items():
        print(f"{label}: {count} {flag}.")
    for camera, count in moved_cameras(fish).items():
        print(f"{camera}: {count} fish have no length, as the view is not the calibrated one. Calibrate it again.")
    for camera, count in unfamiliar_cameras(fish).items():
        print(
            f"{camera}: its picture is unfamiliar to this model. {count} fish are left to review; some may be missed."
        )


def print_proposals(fish: Sequence["Fish"]) -> None:
    named = Counter(each.label for each in fish if each.is_named_by_reviewer)
    if named:
        print_table(["Label", "Proposals named"], named.most_common())
    print(f"{len(fish) - named.total()} proposals wait to be named or rejected.")
    print("These are proposals, not counts: some are no fish, and one fish may be proposed many times, or never.")
