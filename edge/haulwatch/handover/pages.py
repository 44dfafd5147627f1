"""The pages that are only read or printed. Each is one file, with no script."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from haulwatch.system.disk import replacing


def write_page(path: Path, template: str, values: Mapping[str, Any]) -> None:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("haulwatch.handover", "page_files"), autoescape=True)
    templates.filters["figure"] = lambda value: "" if value is None else f"{value:,.1f}".removesuffix(".0")
    templates.filters["moment"] = lambda text: (text or "")[:16].replace("T", " ")
    with replacing(path) as scratch:
        scratch.write_text(templates.get_template(template).render(values), encoding="utf-8", errors="replace")
