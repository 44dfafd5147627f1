import cv2
import pytest

from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.formats.viame import read_labels
from haulwatch.video.files import VideoFile
from tests.commands import figures, haulwatch, read_csv


def replay(path, tracks, out, status=0):
    return haulwatch(
        "replay", path, "--tracks", tracks, "--bundle", BUNDLE, "--config", CONFIG, "--out", out, status=status
    )


def logged(trip):
    return {int(row["given_track"]): (row["label"], row["outcome"]) for row in read_csv(trip / "catch.csv")}


def drawn(haul):
    return {number: (fish.species, fish.outcome) for number, fish in enumerate(haul[1], 1)}


@pytest.fixture(scope="module")
def frames(haul, tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    with VideoFile(haul[0]) as video:
        for frame in video.frames():
            cv2.imwrite(str(folder / f"frame{frame.index}.jpg"), frame.picture[..., ::-1])
    return folder


def test_viame_tracks_are_classified_as_they_are(haul, tmp_path):
    replay(haul[0].parent, haul[0].parent, tmp_path)
    assert logged(tmp_path) == drawn(haul)
    assert figures("score", tmp_path, "--truth", haul[0].parent)["box_recall"] == 1


def test_the_authors_tracker_csv_with_its_folder_of_frames(haul, frames, tmp_path):
    rows = [
        f"{track.id},C:\\trip\\frame{frame}.jpg,{','.join(map(str, box))},extra"
        for track in read_labels(haul[0].with_suffix(".csv")).tracks
        for frame, box in zip(track.frames, track.boxes, strict=True)
    ]
    (tmp_path / "tracks.csv").write_text("\n".join(["ID,filename,xmin,ymin,xmax,ymax,note", *rows]))
    replay(frames, tmp_path / "tracks.csv", tmp_path / "trip")
    assert logged(tmp_path / "trip") == drawn(haul)


def test_tracks_that_do_not_fit_the_footage_are_reported(haul, frames, tmp_path):
    (tmp_path / "a.csv").write_text("id,filename,xmin,ymin,xmax,ymax\n1,other.jpg,1,1,9,9\n")
    assert "line 2: there is no frame 'other.jpg'" in replay(frames, tmp_path / "a.csv", tmp_path / "a", 2).stderr
    (tmp_path / "b.csv").write_text("1,,5,-90,-90,-40,-40\n2,,9000,1,1,9,9\n")
    assert "1 track(s) lie past" in replay(haul[0], tmp_path / "b.csv", tmp_path / "b", 1).stderr
    assert list(logged(tmp_path / "b")) == [1]
