"""Parts that are installed only on request."""

import json
import shlex
import sys
from importlib.metadata import distribution
from importlib.util import find_spec

from edge.errors import HaulwatchError


def require_extra(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise HaulwatchError(f"this needs {', '.join(missing)}. To install it, run: {install_command(extra)}")


def install_command(extra: str) -> str:
    """From wherever this copy of Haulwatch came."""
    origin = json.loads(distribution("haulwatch").read_text("direct_url.json") or "{}")
    source = f" @ {'git+' * ('vcs_info' in origin)}{origin['url']}" if origin else ""
    return shlex.join([sys.executable, "-m", "pip", "install", f"haulwatch[{extra}]{source}"])
