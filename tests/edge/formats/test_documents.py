import pytest

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import read_config
from haulwatch.formats.taxonomy import read_taxonomy


def written(tmp_path, text):
    (tmp_path / "file.yaml").write_text(text)
    return tmp_path / "file.yaml"


def test_codes_stay_as_they_were_typed(tmp_path):
    text = "groups: [{name: NO, catch: no, species: [{name: On, codes: {a: 010, b: 1.10, c: 12:30, d: 710}}]}]"
    [group] = read_taxonomy(written(tmp_path, text)).groups
    assert (group.name, group.catch, group.species[0].name) == ("NO", False, "On")
    assert group.species[0].codes == {"a": "010", "b": "1.10", "c": "12:30", "d": "710"}


def test_keywords_may_be_in_any_letter_case(tmp_path):
    config = read_config(written(tmp_path, "vessel: Anna\ndecision: {method: Vote}\ninference: {runtime: CPU}"))
    assert (config.vessel, config.decision.method, config.inference.runtime) == ("Anna", "vote", "cpu")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("groups: " + "[" * 30 + "]" * 30, "20 levels"),
        ("groups: " + "[" * 5000 + "]" * 5000, "20 levels"),
        ("groups: &a [*a]", "20 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "200000 values"),
        ("#" * 1_000_001, "1 MB"),
    ],
    ids=["deep", "deeper", "endless", "aliases", "long"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, text, limit):
    with pytest.raises(HaulwatchError, match=limit):
        read_taxonomy(written(tmp_path, text))
