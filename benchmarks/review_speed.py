"""How soon the review page can be used, and how soon an answer is on the disk, on a usual and a huge trip.

usage: python -m benchmarks.review_speed TRIP SCRATCH

TRIP is replayed from undated videos. Its fish are logged over and over.
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from benchmarks.big_trips import enlarge
from benchmarks.review_page import new_page, serving
from haulwatch.cli.tables import print_figures
from haulwatch.reports.all_reports import write_reports

LOADS, ANSWERS = 5, 30
# The page's own clock starts with the navigation, and leaves out the time that Playwright takes to ask.
_WATCH = """(function watch() {
    if (document.images.length && [...document.images].every(image => image.naturalWidth)) shownMs = performance.now();
    else requestAnimationFrame(watch);
})()"""
_REPLIES = "performance.getEntriesByType('resource').filter(e => e.name.endsWith('/answers')).map(e => e.duration)"


def seconds_to_open(page: Page, address: str) -> float:
    """Until the first screen of fish has all its pictures."""
    times_s = []
    for _ in range(LOADS):
        page.goto("about:blank")
        page.goto(f"{address}#review")
        times_s.append(page.wait_for_function("window.shownMs").json_value() / 1000)
    return median(times_s)


def replies_ms(page: Page, is_a_screen: bool) -> list[float]:
    """From the request to the reply that follows the commit."""
    page.evaluate("performance.setResourceTimingBufferSize(1e6); performance.clearResourceTimings()")
    for number in range(ANSWERS):
        if is_a_screen:
            page.click("#pass")
        else:
            page.locator("#grid .cell").nth(number).click()
            page.locator("#choices .score").nth(1).click()
        page.wait_for_selector("#saved:text('All saved')")
    return page.evaluate(_REPLIES)


def figures_of(trip: Path) -> dict[str, float]:
    write_reports(trip)
    with new_page() as page:
        page.add_init_script(_WATCH)
        figures = {"report_html_opens_s": seconds_to_open(page, (trip / "report.html").absolute().as_uri())}
        started = time.perf_counter()
        with serving(trip) as address:
            figures |= {
                "server_starts_s": time.perf_counter() - started,
                "page_opens_s": seconds_to_open(page, address),
            }
            for name, is_a_screen in (("answer", False), ("screen", True)):
                times_ms = replies_ms(page, is_a_screen)
                figures |= {f"{name}_median_ms": median(times_ms), f"{name}_longest_ms": max(times_ms)}
    return figures


def main() -> None:
    trip, scratch = map(Path, sys.argv[1:])
    for fish in (2000, 20_000):
        shutil.rmtree(scratch / str(fish), ignore_errors=True)
        enlarge(trip, scratch / str(fish), fish)
        print_figures({"fish": fish} | figures_of(scratch / str(fish)), as_json=False)


if __name__ == "__main__":
    main()
