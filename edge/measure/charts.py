"""An evaluation as one page of charts, in SVG that needs no script or network."""

from pathlib import Path
from typing import Any

import jinja2

from edge.storage import replacing


def write_charts(figures: dict[str, Any], path: Path) -> None:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("edge.measure", "."), autoescape=True)
    with replacing(path) as scratch:
        scratch.write_text(environment.get_template("charts.html").render(figures), encoding="utf-8")
