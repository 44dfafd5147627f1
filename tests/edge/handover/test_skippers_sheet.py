"""The skipper's sheet, printed by a real browser."""

import re

from playwright.sync_api import sync_playwright

from haulwatch.handover.differences import Line
from haulwatch.handover.reconciliation_files import write_reconciliation
from haulwatch.handover.reconciling import Matched, Reconciliation
from tests.reviewing import MARKUP, launch


def test_a_long_trip_with_much_amiss_fits_one_page(tmp_path):
    lines = [Line(f"Shortspine Thornyhead {n}", False, "kg", 1234.5, 234.5, 0, "differs") for n in range(30)]
    when = "2027-03-01T06:00-09:00"
    hauls = [Matched(n, when, str(n), when, 0.5, lines, {"Bird": 1}) for n in range(1, 61)]
    write_reconciliation(Reconciliation("", MARKUP, 1, "", "", "UTC", 0.1, 1800, 9, ["2027-01-01"], hauls), tmp_path)
    with sync_playwright() as playwright:
        page = launch(playwright, "chromium").new_page()
        page.goto((tmp_path / "skipper.html").as_uri())
        assert MARKUP in page.inner_text("h1")
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
