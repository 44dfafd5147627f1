import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config, read_config, read_vessel_config
from tests.commands import haulwatch


def config_of(tmp_path, text):
    (tmp_path / "config.yaml").write_text(text)
    return read_config(tmp_path / "config.yaml")


@pytest.mark.parametrize("text", ["", "# nothing yet", "decision:\ncameras:\n"])
def test_everything_has_a_default(tmp_path, text):
    assert config_of(tmp_path, text) == Config()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vesel: A", "unknown key 'vesel' .did you mean 'vessel'"),
        ("cameras: [{Deck: []}]", "cameras.0: unknown key 'Deck' .did you mean 'deck'"),
        ("cameras: [{deck: [[0, 0], [1280, 0], [1280, 200]]}]", "fractions of the picture"),
        ("cameras: [{deck: [[0, 0], [1, 1]]}]", "three or more corners"),
        ("cameras: [{deck: [[0, 0], [1, 0], [0, 0.3], [1, 0.3]]}]", "in order around its edge"),
        ("cameras: [{nmae: a, source: rtsp://a:b@host/x}]", "unknown key 'nmae' .did you mean 'name'"),
        ("cameras: [{source: rtsp://a:b@host/x, dek: []}]", "unknown key 'dek' .did you mean 'deck'"),
        ("cameras: [{source: 'rtsp://a:b@host/x?c=1', dek: []}]", "unknown key 'dek' .did you mean 'deck'"),
        ("cameras:\n- source: rtsp://a:b@host/x\n  dek:\n", "unknown key 'dek' .did you mean 'deck'"),
        ('{"vesel":"A"}', "unknown key 'vesel' .did you mean 'vessel'"),
        ("data dir: x", "unknown key 'data dir' .did you mean 'data_dir'"),
        ("storage: {min_free_gb:1}", "unknown key 'min_free_gb'.*a space after"),
        ("storage: {zzz: 1}", "unknown key 'zzz' .known: min_free_gb"),
        ("cameras: [{source: rtsp://a:b,c@host/x}]", "cameras.0: unknown key at line 1, column 31.*single quotes"),
        ("vessel: A\nvessel: B", "line 2: not valid YAML: 'vessel' is given twice"),
        ("vessel: !!int abc", "line 1: not valid YAML: .*tag"),
        ("vessel: !!timestamp abc", "line 1: not valid YAML: .*tag"),
        ("vessel: !!bool abc", "line 1: not valid YAML: .*tag"),
        ("vessel: !!float ''", "line 1: not valid YAML: .*tag"),
        ("vessel: !!map abc", "line 1: not valid YAML"),
        ("vessel: !!set {a}", "line 1: not valid YAML: .*tag"),
        ('vessel: "\\UFFFFFFFF"', "line 1: not valid YAML"),
        ("[a]: b", "line 1: not valid YAML: a key should be a name"),
        ("vessel: {{name}}", "line 1: not valid YAML: a key should be a name"),
        ("cameras: [{deck: [0, 0, 1, 0, 1, 1]}]", "cameras.0.deck: a polygon is a list of"),
        ("cameras: [{deck: [[a, b], [1], [1, 1, 1]]}]", "cameras.0.deck: a polygon is a list of"),
        ("cameras: [{privacy: [[0, 0], [1, 0], [1, 1]]}]", "cameras.0.privacy: .*list of polygons"),
        ("cameras: []", "cameras: .*at least 1"),
        ("gps: {source: 'gpsd://host:port'}", "gps.source: give a serial device"),
        ("cameras: [{name: a}, {name: A}]", "a name of its own"),
        ("decision: {species_threshold: 85}", "decision.species_threshold"),
    ],
)
def test_a_fault_gives_one_error_that_says_where(tmp_path, text, message):
    with pytest.raises(HaulwatchError, match=message) as raised:
        config_of(tmp_path, text)
    assert len(str(raised.value).splitlines()) == 1


def test_anchors_merges_and_sound_tags_are_read(tmp_path):
    text = "vessel: !!str 7\ngps: {baud: !!int 9600}\ncameras: [&a {name: a, options: {1: 2}}, {<<: *a, name: b}]"
    config = config_of(tmp_path, text)
    assert (config.vessel, config.gps.baud, config.cameras[1].options) == ("7", 9600, {"1": "2"})
    assert [type(key) for key in config.cameras[1].options] == [str]


@pytest.mark.parametrize(
    "text",
    [
        "cameras: [{source: 'rtsp://admin:hunter2@camera/stream', dek: 1}]",
        "cameras: [{source: [rtsp://admin:hunter2@camera/stream]}]",
        "cameras:\n - source: rtsp://admin:hunter2@camera/stream: x",
        "cameras: [rtsp://admin:hunter2@camera/stream]",
        "cameras: [{rtsp://admin:hunter2@camera/stream}]",
        "cameras: [{source: rtsp://admin:ab,hunter2@camera/stream}]",
        "cameras: [{source: rtsp://admin:ab,hunter2,cd@camera/stream}]",
        "cameras: [{source: rtsp://admin:ab, hunter2: cd@camera/stream}]",
        "cameras: [{source: rtsp://admin:ab,hunter2,hunter2,cd@camera/stream}]",
        "cameras: [{source: gst:rtspsrc user-pw=ab, hunter2: cd}]",
        "cameras: [{options: {password: ab,hunter2}}]",
        "cameras: [{options: {password: ab, hunter2: [cd]}}]",
        "cameras: [{options: {password: ab, hunter2: c, hunter2: d}}]",
        "cameras: [{options: {password: *hunter2}}]",
        "cameras: [{options: {password: !hunter2 }}]",
        "cameras: [{options: {password: !hunter2!x }}]",
        "cameras: [{options: {password: !!int hunter2}}]",
        "cameras: [{options: {a: &hunter2 , b: &hunter2 }}]",
        "gps: {source: 'tcp://admin:hunter2/x@host:1'}",
        "gps: {source: 'tcp://admin:[hunter2]@host:1'}",
        "gps: {source: 'tcp://admin:hunter2\u2100@host:1'}",
    ],
)
def test_no_message_holds_a_password(tmp_path, text):
    with pytest.raises(HaulwatchError) as raised:
        config_of(tmp_path, text)
    assert "hunter2" not in str(raised.value).replace(str(tmp_path), "")


PLACES = [
    "cameras: [{source: rtsp://admin:PASSWORD@host/x}]",
    "cameras: [{source: 'rtsp://admin:PASSWORD@host/x'}]",
    'cameras: [{source: "rtsp://admin:PASSWORD@host/x"}]',
    "cameras: [{source: gst:rtspsrc user-pw=PASSWORD ! fakesink}]",
    "cameras: [rtsp://admin:PASSWORD@host/x]",
    "cameras:\n- rtsp://admin:PASSWORD@host/x",
    "cameras:\n- source: rtsp://admin:PASSWORD@host/x",
    "cameras:\n- options: {password: PASSWORD}",
    "cameras:\n- options:\n    password: PASSWORD",
    "gps: {source: tcp://admin:PASSWORD@host:1}",
    "gps:\n  source: tcp://admin:PASSWORD@host:1",
]
PIECES = [*",:{}[]*&!|>'\"%@`#?-\\/= ", ", ", ": ", "!!", "<<", *["QZ", "Ж", "97531", ",QZ", "QZ: "] * 3]


@settings(max_examples=1500)
@given(place=st.sampled_from(PLACES), pieces=st.lists(st.sampled_from(PIECES), min_size=1, max_size=8))
def test_no_message_holds_any_part_of_a_password_made_of_punctuation(tmp_path_factory, place, pieces):
    path = tmp_path_factory.getbasetemp() / "punctuation.yaml"
    path.write_text(place.replace("PASSWORD", "".join(pieces)), encoding="utf-8")
    try:
        read_vessel_config(path, needs_sources=True)
    except HaulwatchError as error:
        assert not re.search(r"[QZЖ%`]|975|'\W'", str(error).replace(str(path), ""))


@pytest.mark.parametrize("source", ["rtsp://admin:ab,hunter2@host/x", "~hunter2@host", "admin:" + "hunter2" * 50])
def test_the_command_prints_one_line_with_no_password(tmp_path, source):
    (tmp_path / "config.yaml").write_text(f"cameras: [{{source: {source}}}]")
    [said] = haulwatch("check", "--config", tmp_path / "config.yaml", status=2).stderr.splitlines()
    assert "hunter2" not in said


def test_every_path_may_begin_at_the_home_folder(tmp_path):
    (path := tmp_path / "config.yaml").write_text("{gps: {source: ~/a}, data_dir: ~/a, cameras: [{source: ~/a}]}")
    config = read_vessel_config(path)
    assert {config.gps.source, str(config.data_dir), config.cameras[0].source} == {str(Path.home() / "a")}
