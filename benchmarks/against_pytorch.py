"""Crops a second through our runner on the CPU, against eager PyTorch, for ResNet-101 at 128 px.

usage: python benchmarks/against_pytorch.py

The net has the published checkpoint's layout and random weights, which cost the same time as trained ones.
"""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from haulwatch.cli.tables import print_table
from haulwatch.formats.taxonomy import read_taxonomy
from haulwatch.inference.onnx_runtime import OnnxRunner
from haulwatch.inference.runner import Graph
from haulwatch_model.bundling import SPARED_CONVOLUTIONS
from haulwatch_model.nets.published import CROP_PX, PublishedNet
from haulwatch_model.onnx_graphs import write_fp32
from haulwatch_model.precisions import write_int8


def crops_a_second(run: Callable[[], object], batch_size: int) -> float:
    times = []
    for _ in range(12):
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return batch_size / float(np.median(times))


def main() -> None:
    taxonomy = read_taxonomy(Path(__file__).parents[1] / "deploy/taxonomies/alaska-34.yaml")
    net, shape = PublishedNet(taxonomy).eval(), (CROP_PX, CROP_PX, 3)
    crops = np.random.default_rng(0).integers(0, 256, (16, *shape), np.uint8)
    # Planes first, as torchvision's transforms give them.
    tensor = torch.from_numpy(crops).permute(0, 3, 1, 2).contiguous().permute(0, 2, 3, 1)
    with torch.no_grad():
        rates = {"PyTorch, eager": crops_a_second(partial(net, tensor), len(crops))}
    with tempfile.TemporaryDirectory() as scratch:
        fp32 = Graph(
            Path(scratch, "fp32.onnx"),
            "classifier",
            "fp32",
            shape,
            ("group_scores", "species_scores"),
            taxonomy.group_sizes,
        )
        write_fp32(net, fp32)
        graphs = {"Ours, FP32": fp32}
        for spared in SPARED_CONVOLUTIONS[2::2]:
            int8 = replace(fp32, path=Path(scratch, f"{spared}.onnx"), precision="int8")
            write_int8(fp32.path, int8.path, crops, spared)
            graphs[f"Ours, INT8 after {spared} convolutions"] = int8
        for name, graph in graphs.items():
            with OnnxRunner(graph) as runner:
                rates[name] = crops_a_second(partial(runner.run, crops), len(crops))
    print_table(["Runtime", "Crops a second", "Ratio"], [[n, r, r / rates["PyTorch, eager"]] for n, r in rates.items()])


if __name__ == "__main__":
    main()
