"""Commands for the vessel's computer."""

import os
import sys

from haulwatch.cli.shell import VESSEL_CONFIG, JsonOption, VesselConfigOption, report
from haulwatch.errors import HaulwatchError


def run(config: VesselConfigOption = VESSEL_CONFIG) -> None:
    """Watch the cameras and log each fish, until stopped or a trial's video ends."""
    import signal
    import threading
    import traceback

    stopping = threading.Event()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        # A handler that set the event itself could deadlock on a lock that the interrupted code holds.
        signal.signal(stop_signal, lambda *_: threading.Thread(target=stopping.set).start())
    from haulwatch.daemon.daemon import Daemon
    from haulwatch.formats.config import read_vessel_config
    from haulwatch.system.process_wide import tune_for_video

    tune_for_video()
    daemon, status = Daemon(read_vessel_config(config, needs_sources=True), stopping), 0
    try:
        daemon.run()
    except HaulwatchError as error:
        status = report(error)
    except Exception:
        traceback.print_exc()
        status = 1
    # Python would wait for threads that are blocked in a camera's or a GPU's library.
    sys.stderr.flush()
    os._exit(status)


def check(config: VesselConfigOption = VESSEL_CONFIG, as_json: JsonOption = False) -> None:
    """Test the cameras, GPS, clock, model, speed and disk before departure."""
    import json
    from dataclasses import asdict

    from haulwatch.daemon import check as checking
    from haulwatch.formats.config import read_vessel_config
    from haulwatch.system.process_wide import tune_for_video

    tune_for_video()
    results = checking.check(read_vessel_config(config, needs_sources=True))
    if as_json:
        print(json.dumps([asdict(each) for each in results], indent=2))
    else:
        print_paragraphs([(f"{each.verdict:<8} {each.subject}", each.detail) for each in results])
    if failed := [each.subject for each in results if each.verdict == "FAILED"]:
        raise HaulwatchError(f"not ready to sail: {', '.join(failed)}", exit_status=1)


def print_paragraphs(paragraphs: list[tuple[str, str]]) -> None:
    """Each beside its heading, within 80 columns. A path is never split."""
    import textwrap

    width = max(len(heading) for heading, _ in paragraphs) + 2
    for heading, text in paragraphs:
        wrapper = textwrap.TextWrapper(max(80 - width, 30), break_long_words=False, break_on_hyphens=False)
        lines = [line for part in text.splitlines() for line in wrapper.wrap(part)]
        print(heading.ljust(width) + f"\n{' ' * width}".join(lines))


def status(config: VesselConfigOption = VESSEL_CONFIG, as_json: JsonOption = False) -> None:
    """Show what the daemon is doing now."""
    from haulwatch.cli.tables import print_figures
    from haulwatch.daemon.status import read_status
    from haulwatch.formats.config import read_vessel_config

    state = read_status(read_vessel_config(config).data_dir)
    unshown = ("boot_id", "time_s", "haul")
    shown = {key: value for key, value in state.items() if value not in (None, "", {}) and key not in unshown}
    if haul := state.get("haul"):
        shown[f"haul {haul['number']}"] = haul["catch"]
    wordy = ("decoder_fault", "no_footage")
    shown["cameras"] = {
        name: {key.replace("shed", "frames_skipped"): value for key, value in camera.items() if key not in wordy}
        for name, camera in state["cameras"].items()
    }
    for key in wordy:
        if said := [f"{name}: {camera[key]}" for name, camera in state["cameras"].items() if camera.get(key)]:
            shown = {key: "; ".join(said)} | shown
    print_figures(state if as_json else shown, as_json)
    if not state["running"]:
        raise HaulwatchError("the daemon is not running, and the above is the last that it said", exit_status=1)
