"""Mei et al.'s ablation, and what becomes of species that training never saw.

usage: python -m benchmarks.schemes SPLIT TAXONOMY SCRATCH [TRAINING OPTION...]

SPLIT holds train/ and test/. Every run has the same seed and options. Finished runs in SCRATCH are used again.
"""

import sys
from pathlib import Path
from typing import Any, get_args

from benchmarks.commands import run
from haulwatch.cli.tables import print_table
from haulwatch.formats.documents import write_document
from haulwatch.formats.taxonomy import Taxonomy, read_taxonomy
from haulwatch_model.run_folder import RunFolder
from haulwatch_model.settings import Scheme

LEFT_OUT_EVERY = 4


def evaluated(split: Path, taxonomy: Path, folder: Path, *options: str) -> dict[str, Any]:
    if not (folder / "bundle").exists():
        run("haulwatch-model", "train", split / "train", "--taxonomy", taxonomy, "--out", folder / "run", *options)
        run("haulwatch-model", "export", folder / "run", "--out", folder / "bundle", "--precision", "fp32")
    entry = RunFolder(folder / "run").read().classifier
    figures = run(
        "haulwatch", "evaluate", split / "test", "--bundle", folder / "bundle", "--strangers", "--json"
    ).figures
    return figures | {"validation": entry.validation["fp32"]["track_accuracy"] if entry else None}


def with_fewer_species(taxonomy: Taxonomy) -> Taxonomy:
    """Every fourth is left out, from the second on."""
    kept = [name for n, name in enumerate(taxonomy.species_names) if n % LEFT_OUT_EVERY != 1]
    groups = [
        group.model_copy(update={"species": tuple(s for s in group.species if s.name in kept)})
        for group in taxonomy.groups
    ]
    return Taxonomy(groups=tuple(group for group in groups if group.species))


def main() -> None:
    split, taxonomy, scratch = map(Path, sys.argv[1:4])
    options = sys.argv[4:]
    results = {
        name: evaluated(split, taxonomy, scratch / name, "--scheme", name, *options) for name in get_args(Scheme)
    }
    rows = ([name, unit, *row.values()] for name, result in results.items() for unit, row in result["table"].items())
    print_table(["Scheme", "Unit", "1", "2A", "2B", "2C", "Stopped", "Proceeded"], rows, text_columns=2)
    lengths = results["flat"]["by_track_length"]
    print_table(
        [
            "Scheme",
            *(f"{name} frames, {row['tracks']} tracks" for name, row in lengths.items()),
            "Mean over species",
            "Validation",
        ],
        (
            [
                name,
                *("{accuracy:.3f} ({low:.3f}-{high:.3f})".format(**row) for row in result["by_track_length"].values()),
                result["mean_species_accuracy"],
                result["validation"],
            ]
            for name, result in results.items()
        ),
    )
    write_document(scratch / "fewer.yaml", with_fewer_species(read_taxonomy(taxonomy)))
    fewer = evaluated(split, scratch / "fewer.yaml", scratch / "fewer", "--leave-out-others", *options)
    shown = ["stranger_tracks", "strangers_stopped", "tracks", "decision_accuracy", "coverage"]
    print_table(shown, [[fewer[name] for name in shown]], text_columns=0)


if __name__ == "__main__":
    main()
