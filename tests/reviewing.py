"""The review page in a real browser: served by `haulwatch review`, or as report.html with no network."""

import json
import re
import shutil
import subprocess
import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect

from haulwatch import open_trip
from tests.commands import command_line, haulwatch

expect.set_options(timeout=30_000)
MARKUP = "=</script><b>x</b>"
MASK = [[0, 0], [0.2, 0], [0.2, 0.5], [0, 0.5]]
SHIFT = 8
PROGRAMS = {"chromium": "chromium", "firefox": "firefox-esr"}


def launch(playwright, name):
    if not (program := shutil.which(PROGRAMS[name])):
        pytest.skip(f"{PROGRAMS[name]} is not installed")
    return getattr(playwright, name).launch(
        executable_path=program, channel="moz-firefox" if name == "firefox" else None
    )


class Server:
    def __init__(self, stack, trip, *options):
        command = command_line("haulwatch", "review", trip, "--reviewer", "First", *options)
        self.trip, self.process = trip, subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        stack.enter_context(self.process)
        stack.callback(self.process.kill)
        self.address = self.process.stdout.readline().split()[1]

    def ask(self, path, body=None, address=None, **headers):
        """The status, and the content as JSON or else as bytes."""
        content = None if body is None else json.dumps(body).encode()
        request = Request((address or self.address) + path, content, {"Content-Type": "application/json"} | headers)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
                return reply.status, json.load(reply) if "json" in reply.headers["Content-Type"] else reply.read()
        except HTTPError as error:
            return error.code, error.read().decode()

    def answer(self, *rows):
        status, held = self.ask("answers", {"rows": [{name: str(cell) for name, cell in row.items()} for row in rows]})
        assert status == 200, held
        return held

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0


class Reviewer:
    """One tab. With no `server`, it shows the trip's report.html."""

    def __init__(self, stack, browser, trip, server=None, view="#review", size=(1440, 900)):
        context = browser.new_context(viewport=dict(zip(("width", "height"), size, strict=True)))
        stack.callback(context.close)
        self.trip, self.server, self.page, faults = trip, server, context.new_page(), []
        self.address = server.address if server else (trip / "report.html").as_uri()
        own = (self.address.rpartition("/")[0], "data:", "blob:", "file:")
        self.page.on("pageerror", lambda error: faults.append(error))
        self.page.on("request", lambda e: e.url.startswith(own) or e.url.endswith(".ico") or faults.append(e.url))
        stack.callback(lambda: faults and pytest.fail(str(faults)))
        self.page.goto(self.address + view)
        expect(self.page.locator("#view > *").first).to_be_visible()

    def button(self, name):
        """In the topmost dialog, if one is open."""
        dialogs = self.page.locator("dialog[open]")
        return (dialogs.last if dialogs.count() else self.page).get_by_role("button", name=name, exact=True)

    def cell(self, fish):
        return self.page.locator("#grid .cell", has=self.page.get_by_text(re.compile(f"^{fish}( ·|$)")))

    def shown(self):
        """The ids on the screen."""
        return [text.split()[0] for text in self.page.locator("#grid .cell > :last-child").all_inner_texts()]

    def until(self, script):
        """Playwright's own way to wait needs `eval`, which the served page forbids."""
        for _ in range(1500):
            if self.page.evaluate(script):
                return
            self.page.wait_for_timeout(20)
        pytest.fail(f"never true: {script}")

    def ready(self):
        """Until the open dialog, or else the screen, takes a verdict."""
        self.until("""() => !!document.querySelector(
            document.querySelector('#judging').open ? '#judging:not([aria-busy])' : '#pass[aria-disabled=false]')""")

    def opened(self):
        self.page.wait_for_selector("#judging[open]:not([aria-busy])")

    def open(self, fish):
        self.cell(fish).click()
        self.opened()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def word(self, letters, apart_s=0.15):
        """In Chromium. The keys are stamped as a typist's would be, however busy the machine is."""
        session, began_s = self.page.context.new_cdp_session(self.page), time.time() - len(letters) * apart_s
        for n, letter in enumerate(letters):
            key = {"key": letter, "modifiers": SHIFT * letter.isupper(), "timestamp": began_s + n * apart_s}
            session.send("Input.dispatchKeyEvent", key | {"type": "keyDown", "text": letter})
            session.send("Input.dispatchKeyEvent", key | {"type": "keyUp"})

    def tab_to(self, target):
        for _ in range(200):
            if target.evaluate("node => node === document.activeElement"):
                return
            # A Tab past the end would leave the page.
            is_behind = target.evaluate("node => document.activeElement.compareDocumentPosition(node) === 2")
            self.keys("Shift+Tab" if is_behind else "Tab")
        pytest.fail(f"no Tab reaches {target}")

    def save(self, folder):
        with self.page.expect_download() as saving:
            self.page.click("#save")
        saving.value.save_as(saved := folder / saving.value.suggested_filename)
        expect(self.page.locator("#notice")).to_contain_text(saved.name)
        return saved

    def logged(self):
        """The catch by id, once this tab's answers are in the log."""
        if self.server:
            expect(self.page.locator("#saved")).to_have_text("All saved")
        else:
            self.page.fill("#reviewer", "First")
            haulwatch("correct", self.trip, self.save(self.trip.parent))
        return {each.id: each for each in open_trip(self.trip).fish}

    def picture_time(self):
        """Waits for the picture at the slider's place."""
        self.until("""() => {
            const last = each => [...document.querySelectorAll(each)].at(-1);
            return Math.abs(last('canvas').dataset.time - last('[type=range]').value) < 0.07 }""")
        return float(self.page.locator("canvas").last.get_attribute("data-time"))

    def click_picture(self, x, y):
        self.picture_time()
        box = self.page.locator("canvas").bounding_box()
        self.page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])
