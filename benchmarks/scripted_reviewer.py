"""What it takes to make a trip right, for a reviewer who answers from the truth but knows only what the page shows.

usage: python -m benchmarks.scripted_reviewer TRIP TRUTH SCRATCH

It works on a copy, in Chromium at 1440 by 900. A still tells it a species, or that something is no fish. For an
outcome, a duplicate or a missed fish it must watch video. Each click or key is an action.
"""

import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page

from benchmarks.review_page import new_page, serving
from benchmarks.review_truth import TrueFish, Truth
from haulwatch import open_trip
from haulwatch.cli.tables import print_table

ACTION_S, FISH_AN_HOUR = 2.0, 300
# One fish is watched as fast as a reviewer watches bare video. With the boxes drawn, the whole is only checked.
FISH_SPEED, PASS_SPEED = 2, 8


@dataclass
class Reviewer:
    """`video_s` is the footage that it has watched, and `watching_s` how long that took."""

    page: Page
    trip: Path
    truth: Truth
    actions: int = 0
    video_s: float = 0
    watching_s: float = 0

    def click(self, target: Locator) -> None:
        target.click()
        self.actions += 1
        self.page.wait_for_selector("#saved:text('All saved')")

    def press(self, name: str, within: str = "#judging") -> None:
        self.click(self.page.locator(within).get_by_role("button", name=name, exact=True).first)

    def watch(self, seconds: float, speed: float) -> None:
        self.video_s, self.watching_s = self.video_s + seconds, self.watching_s + seconds / speed

    def watch_the_dialog(self) -> None:
        slider = self.page.locator("#judging [type=range]")
        if (speed := self.page.locator("#judging").get_by_label("Speed")).input_value() != str(FISH_SPEED):
            speed.select_option(str(FISH_SPEED))
            self.actions += 1
        self.watch(float(slider.get_attribute("max") or 0) - float(slider.get_attribute("min") or 0), FISH_SPEED)

    def settle(self, name: str) -> None:
        """The fish in the open dialog, whose video it has seen."""
        if (true := self.truth.of_fish.get(name)) is None:
            self.press("Duplicate" if name in self.truth.duplicates else "Not a fish")
        else:
            self.name_it(true)

    def name_it(self, true: TrueFish) -> None:
        if self.page.inner_text("#judging [aria-pressed=true]") != true.outcome:
            self.press(true.outcome, ".outcomes")
        self.press(true.label, "#judging .names")

    def added(self, true: TrueFish) -> None:
        self.truth.of_fish[f"M{sum(name.startswith('M') for name in self.truth.of_fish) + 1}"] = true

    def wrong(self) -> tuple[list[str], list[TrueFish]]:
        """The logged fish that are not right, and the true ones that are not logged."""
        fish = {each.id: (each.label, each.outcome) for each in open_trip(self.trip).fish if each.catch}
        true = {name: self.truth.of_fish.get(name) for name in fish}
        faulty = [name for name, own in true.items() if not own or (own.label, own.outcome) != fish[name]]
        return faulty, [each for each in self.truth.fish if each not in true.values()]

    def errors(self) -> int:
        faulty, missing = self.wrong()
        return len(faulty) + len(missing)

    def doubts(self) -> None:
        self.click(self.page.locator("nav a[href='#review']"))
        if self.page.get_attribute("#doubts", "aria-disabled") == "false":
            self.click(self.page.locator("#doubts"))
            self.page.wait_for_selector("#judging")
        while self.page.is_visible("#judging"):
            self.watch_the_dialog()
            self.settle(self.page.inner_text("#name").split()[1].rstrip(":"))

    def grid(self) -> None:
        while cells := self.page.locator("#grid .cell").all():
            for cell in cells:
                label, name = cell.inner_text().splitlines()
                true = self.truth.of_fish.get(name := name.split()[0])
                if name not in self.truth.duplicates and label.rstrip("?") != (true and true.label):
                    self.click(cell)
                    self.press(*((true.label, "#judging .names") if true else ("Not a fish",)))
            self.click(self.page.locator("#pass"))

    def uncounted(self) -> None:
        """It does not ask for the unlikely ones."""
        sights: list[dict[str, Any]] = self.page.evaluate("fetch('uncounted').then(reply => reply.json())")
        self.click(self.page.locator("nav a[href='#uncounted']"))
        self.page.wait_for_selector("#grid > *")
        while cells := self.page.locator("#grid .cell").all():
            missing, shown, sights = self.wrong()[1], sights[: len(cells)], sights[len(cells) :]
            for cell, sight in zip(cells, shown, strict=True):
                true = self.truth.of_observation.get(sight["best"])
                if true and (true in missing or not self.truth.is_boxed_during(true, sight["best"])):
                    self.click(cell)
                    self.watch_the_dialog()
                    if true in missing:
                        self.name_it(true)
                        self.added(true)
                        missing.remove(true)
                    else:
                        self.press("No missed fish")
            self.click(self.page.locator("#pass"))

    def whole_video(self) -> None:
        """Fast, and jumping over what is empty. The script goes straight to where it would stop."""
        lanes = self.page.evaluate("fetch('trip').then(reply => reply.json())")["cameras"]
        self.watch(sum(last_s - first_s for lane in lanes for first_s, last_s in lane["busy"]), PASS_SPEED)
        # The view, the speed and the jumps, and then each camera and Play.
        self.actions += 3 + 2 * len(lanes)
        faulty, missing = self.wrong()
        for true in missing:
            if not any(first_s <= true.time_s <= last_s for e in lanes for first_s, last_s in e["busy"]):
                continue
            self.page.goto(f"{self.page.url.split('#')[0]}#video?camera={true.camera}&at={true.time_s}")
            self.page.wait_for_selector("canvas[data-time]")
            for label, value in (("Name", true.label), ("Outcome", true.outcome)):
                self.page.locator(f"label:has(span:text-is('{label}')) select").select_option(value)
            self.press("Add at this time", "#view")
            self.added(true)
            # Pause, the two lists, and Play.
            self.actions += 4
        self.page.goto(f"{self.page.url.split('#')[0]}#review")
        for name in faulty:
            self.page.get_by_label("Fish by id").fill(name)
            self.page.keyboard.press("Enter")
            self.watch_the_dialog()
            self.settle(name)
            # The click on its box, and Play.
            self.actions += 2


def main() -> None:
    original, labels, scratch = map(Path, sys.argv[1:])
    shutil.rmtree(scratch / "reviewed", ignore_errors=True)
    trip = shutil.copytree(original, scratch / "reviewed")
    truth = Truth(trip, labels)
    with serving(trip) as address, new_page() as page:
        page.goto(address)
        reviewer = Reviewer(page, trip, truth)
        rows: list[list[Any]] = [["Nothing", reviewer.errors(), 0, 0, 0, 0, 0]]
        for stage in (reviewer.doubts, reviewer.grid, reviewer.uncounted, reviewer.whole_video):
            stage()
            minutes = (ACTION_S * reviewer.actions + reviewer.watching_s) / 60
            hourly = (round(each * 3600 / truth.seconds) for each in (reviewer.actions, reviewer.video_s))
            scaled = round(minutes * FISH_AN_HOUR / len(truth.fish), 1)
            rows.append(
                [
                    stage.__name__,
                    reviewer.errors(),
                    reviewer.actions,
                    round(reviewer.video_s),
                    *hourly,
                    scaled,
                ]
            )
    headings = ["After", "Wrong", "Actions", "Video, s", "Actions an hour", "Video an hour, s"]
    print_table([*headings, f"Minutes for {FISH_AN_HOUR} fish"], rows)
    logged = Counter((each.camera, each.label, each.outcome) for each in open_trip(trip).fish if each.catch)
    is_right = logged == Counter((each.camera, each.label, each.outcome) for each in truth.fish)
    print(f"{len(truth.fish)} fish in {truth.seconds:.0f} s. The catch {'equals' if is_right else 'is not'} the truth.")


if __name__ == "__main__":
    main()
