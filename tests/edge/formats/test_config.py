import pytest

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config, read_config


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
        ("cameras: [{name: a}, {name: A}]", "a name of its own"),
        ("decision: {species_threshold: 85}", "decision.species_threshold"),
    ],
)
def test_a_faulty_config_names_the_key(tmp_path, text, message):
    with pytest.raises(HaulwatchError, match=message):
        config_of(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "cameras: [{source: 'rtsp://admin:hunter2@camera/stream', dek: 1}]",
        "cameras: [{source: [rtsp://admin:hunter2@camera/stream]}]",
        "cameras:\n - source: rtsp://admin:hunter2@camera/stream: x",
        "cameras: [rtsp://admin:hunter2@camera/stream]",
        "cameras: [{rtsp://admin:hunter2@camera/stream}]",
    ],
)
def test_no_message_holds_a_password(tmp_path, text):
    with pytest.raises(HaulwatchError) as raised:
        config_of(tmp_path, text)
    assert "hunter2" not in str(raised.value)
