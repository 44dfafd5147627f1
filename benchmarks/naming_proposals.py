"""What it takes to name a trip's proposals, for a reviewer who answers from the truth but sees only the stills.

usage: python -m benchmarks.naming_proposals TRIP TRUTH TAXONOMY [MOST_ACTIONS]

It answers in the trip itself, in Chromium at 1440 by 900. Each click is an action.
"""

import sys
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
from playwright.sync_api import Locator, Page

from benchmarks import commands
from benchmarks.review_page import new_page, serving
from haulwatch.cli.tables import print_figures
from haulwatch.formats.taxonomy import read_taxonomy
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.species.naming import UNKNOWN, naming_of
from haulwatch.trip.catch import read_catch
from haulwatch.trip.reading import read_log
from haulwatch.trip.records import LoggedObservation
from haulwatch.video.boxes import areas, iou_table

LEAST_IOU = 0.3
READY = "#pass[aria-disabled=false]"


def shown_in_stills(trip: Path, labels: Path) -> tuple[dict[str, LabelledTrack | None], list[LabelledTrack]]:
    """The true fish that each proposal's best still shows, and all the true fish."""
    truth = {path.stem: read_labels(path).tracks for path in labels.glob("*.csv")}
    shown: dict[str, LabelledTrack | None] = {}
    with read_log(trip) as log:
        for fish in read_catch(log).with_removed:
            [seen] = log.find(LoggedObservation, id=fish.observation)
            # As a still is chosen: large, and plain to the detector.
            frame, _, *box, _ = seen.boxes[(seen.boxes[:, 6] ** 2 * areas(seen.boxes[:, 2:6]) ** 0.5).argmax()]
            then = [each for each in truth[Path(seen.source).stem] if frame in each.frames]
            boxes = np.reshape([each.boxes[each.frames == frame][0] for each in then], (-1, 4))
            fits = iou_table(np.array([box]), boxes)[0]
            shown[fish.id] = then[fits.argmax()] if fits.max(initial=0) >= LEAST_IOU else None
    return shown, [each for tracks in truth.values() for each in tracks]


class Namer:
    def __init__(self, page: Page, labels: dict[str, str | None]) -> None:
        self._page, self._labels = page, labels
        self.actions, self.answered = Counter[str](), list[str]()

    def screen(self) -> None:
        """It picks out each of the rarer kinds, and then answers for all that is left."""
        self._page.wait_for_selector(READY)
        cells = self._page.locator("#grid .cell")
        ids = cells.locator("> :last-child").all_inner_texts()
        left = {place: self._labels[name] for place, name in enumerate(ids)}
        while left:
            kinds = {label: self._runs(left, label) for label in left.values()}
            label = min(kinds, key=lambda each: sum(min(len(run), 2) for run in kinds[each]))
            for run in kinds[label] if len(kinds) > 1 else ():
                self._click("picks", cells.nth(run[0]))
                if len(run) > 1:
                    self._click("picks", cells.nth(run[-1]), with_shift=True)
            self._page.wait_for_selector(READY)
            names = self._page.locator("#naming").get_by_role("button", name=label, exact=True)
            self._click("names" if label else "rejections", names.first if label else self._page.locator("#pass"))
            self._page.wait_for_selector("#saved:text('All saved')")
            left = {place: own for place, own in left.items() if own != label}
        self.answered += ids

    @staticmethod
    def _runs(left: dict[int, str | None], label: str | None) -> list[list[int]]:
        return [list(run) for own, run in groupby(left, left.__getitem__) if own == label]

    def _click(self, kind: str, target: Locator, with_shift: bool = False) -> None:
        target.click(modifiers=["Shift"] if with_shift else [])
        self.actions[kind] += 1


def main() -> None:
    trip, labels, taxonomy = map(Path, sys.argv[1:4])
    most, (shown, true) = float(next(iter(sys.argv[4:]), "inf")), shown_in_stills(trip, labels)
    known = read_taxonomy(taxonomy)
    said = {name: (naming_of(fish.label, known) or UNKNOWN).label if fish else None for name, fish in shown.items()}
    commands.run("haulwatch", "report", trip, "--taxonomy", taxonomy)
    with serving(trip) as address, new_page() as page:
        page.goto(f"{address}#review")
        namer = Namer(page, said)
        page.wait_for_selector("#grid > *")
        while not page.is_visible("#ending") and namer.actions.total() < most:
            namer.screen()
    named = [fish for name in namer.answered if (fish := shown[name])]
    figures = {
        "proposals": len(shown),
        "named": len(named),
        "rejected": len(namer.answered) - len(named),
        "true fish": len(true),
        "true fish named": len(set(map(id, named))),
        **namer.actions,
        "actions": namer.actions.total(),
        "actions a fish": namer.actions.total() / len(true),
    }
    print_figures(figures, as_json=False)


if __name__ == "__main__":
    main()
