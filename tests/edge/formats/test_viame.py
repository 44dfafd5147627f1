import pytest

from haulwatch.errors import HaulwatchError
from haulwatch.formats.viame import read_labels

CLEAN = """# metadata,fps: 5
1,0.0,0,10,20,30.5,40,1,-1,Cod,0.3,Sole,0.7,(trk-atr) outcome aboard
1,0.2,1,11,21,31,41,1,-1,Cod,0.3,Sole,0.7,(trk-atr) outcome aboard
2,0.2,1,50,60,70,80,1,-1,Halibut,1
"""


def labels_of(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    return read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("\n", ",,,\n,,,,\n\n"),
        "Trip 12, port side\nid,time,frame,left,top,right,bottom\n" + CLEAN,
        CLEAN.replace("\n", ",(atr) note torn; bent; pale; old; thin; small; wet\n"),
        CLEAN + "3,0.2,1,50,60,50,80,1,-1,Halibut,1\n",
        CLEAN.partition("\n")[2],
        "\n".join(reversed(CLEAN.splitlines())),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    labels = labels_of(tmp_path, text)
    first, second = sorted(labels.tracks, key=lambda track: track.id)
    assert (labels.fps, first.label, second.label, first.attributes) == (5, "Sole", "Halibut", {"outcome": "aboard"})
    assert first.frames.tolist() == [0, 1]
    assert first.boxes.tolist() == [[10, 20, 30.5, 40], [11, 21, 31, 41]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3,0,0,1,1", "too few columns"),
        ("3,0,zero,1,1,2,2", "the frame should be a number"),
        ("3,0,0,1,1,nan,2", "the right should be a number"),
        ("3,0,0,10,10,5,5", "the box is empty"),
        ("2,0,1,1,1,2,2", "track 2 already has a box in frame 1"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, message):
    with pytest.raises(HaulwatchError, match=f"line 5: {message}"):
        labels_of(tmp_path, CLEAN + row)


def test_an_empty_label_is_not_replaced_by_its_score(tmp_path):
    assert labels_of(tmp_path, "1,0,0,1,1,9,9,1,-1,,1").tracks[0].label == ""


def test_some_other_spreadsheet_is_not_taken_for_footage_with_no_fish(tmp_path):
    with pytest.raises(HaulwatchError, match="no VIAME CSV rows"):
        labels_of(tmp_path, "species,count\nCod,12\n")


def test_files_written_by_viame_and_dive(shared):
    dive = read_labels(shared / "formats/viame/dive-tracks.csv")
    assert (dive.tracks[0].label, dive.tracks[0].attributes["fishlength"]) == ("seriola", "20")
    assert dive.tracks[0].boxes[0].tolist() == [77, 326, 434, 582]
    assert not read_labels(shared / "formats/viame/groundtruth.csv").has_tracks
    assert {track.label for track in read_labels(shared / "formats/viame/fish_no_fish.csv").tracks} == {
        "has_fish",
        "no_fish",
    }


def test_a_flat_box_is_named_but_a_file_of_them_is_refused(tmp_path, capsys):
    labels_of(tmp_path, CLEAN + "3,0.2,1,50,60,70,60\n")
    assert "line 5" in capsys.readouterr().err
    for text in ("1,,0,0.1,0.2,0.3,0.4\n", CLEAN + '3,0.2,1,"1,200",60,"1,300",80\n'):
        with pytest.raises(HaulwatchError, match="the box is empty"):
            labels_of(tmp_path, text)
