"""What the commands of tests/forking.py need not import again."""

import os
from importlib import import_module

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
for module in ("cli.main", "cli.tables", "replay.replaying", "reports.all_reports", "review.desk", "trip.verify"):
    import_module(f"haulwatch.{module}")
import_module("onnxruntime")
