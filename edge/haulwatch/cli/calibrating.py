"""The command that lets a camera measure."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.shell import JsonOption
from haulwatch.errors import HaulwatchError


def calibrate(
    source: Annotated[
        Path, Argument(metavar="CLIP|FOLDER", help="A chessboard, waved about and at last held where the fish hang.")
    ],
    board: Annotated[str, Option(metavar="9x6", help="Its inner corners each way: where four squares meet.")],
    square_cm: Annotated[float, Option(metavar="CM", help="The side of one square.")],
    out: Annotated[Path, Option(metavar="FILE", help="Give this file as the camera's calibration in the config.")],
    as_json: JsonOption = False,
) -> None:
    """Find a camera's lens and the plane of its fish, so that they get lengths."""
    from haulwatch.cli.tables import print_figures
    from haulwatch.formats.calibration import Calibration
    from haulwatch.formats.documents import read_document, write_document
    from haulwatch.measuring import boards
    from haulwatch.measuring.pictures import pictures_in
    from haulwatch.system.disk import replacing
    from haulwatch.system.progress import say

    sides = re.fullmatch(r"\s*(\d\d?)\s*[x*,\u00d7]\s*(\d\d?)\s*", board, re.IGNORECASE)
    if not sides or min(map(int, sides.groups())) < 3:
        raise HaulwatchError(f"--board: give the inner corners each way, three or more, such as 9x6, not {board!r}")
    if not 0.5 <= square_cm <= 50:
        raise HaulwatchError("--square-cm: give the side of one square in centimetres, from 0.5 to 50")
    if out.exists():
        try:
            read_document(out, Calibration)
        except HaulwatchError:
            raise HaulwatchError(f"{out}: exists already, and is no calibration. Give --out a new name") from None
    shape = boards.Board((int(sides[1]), int(sides[2])), square_cm)
    fitted = boards.calibrate(pictures_in(source), shape, is_a_clip=not source.is_dir())
    with replacing(out) as scratch:
        write_document(scratch, fitted.calibration)
    print_figures(fitted.figures, as_json)
    say(
        f"Saved {out}. Check the distance with a tape. Then add `calibration: {out.name}` to this camera in the config."
    )
