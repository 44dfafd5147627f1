"""Divide a folder of species/track/image into train/ and test/, by track, with links to the tracks.

usage: python benchmarks/split_crops.py CROPS OUT
"""

import math
import sys
from pathlib import Path

import numpy as np

TEST_SHARE = 0.2
SEED = 2027


def main() -> None:
    crops, out = map(Path, sys.argv[1:])
    rng = np.random.default_rng(SEED)
    for species in sorted(path for path in crops.iterdir() if path.is_dir()):
        tracks = sorted(species.iterdir())
        tested = min(math.ceil(TEST_SHARE * len(tracks)), len(tracks) - 1)
        for rank, position in enumerate(rng.permutation(len(tracks))):
            folder = out / ("test" if rank < tested else "train") / species.name / tracks[position].name
            folder.mkdir(parents=True)
            for image in tracks[position].iterdir():
                (folder / image.name).symlink_to(image.resolve())


if __name__ == "__main__":
    main()
