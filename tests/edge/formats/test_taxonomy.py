from pathlib import Path

import pytest

from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import Label, read_taxonomy

TEXT = """
name: example
groups:
  - name: Roundfish
    species:
      - {name: Sablefish, aliases: [Black cod], codes: {asfis: SAB, noaa: 20510}}
      - Lingcod
  - {name: Bait, catch: false}
  - name: Skates
    species: [Skates]
"""


def taxonomy_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "taxonomy.yaml").write_text(text, encoding=encoding)
    return read_taxonomy(tmp_path / "taxonomy.yaml")


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Sablefish", Label(0, 0)),
        ("black_COD ", Label(0, 0)),
        ("Ling cod", Label(0, 1)),
        ("roundfish", Label(0)),
        ("Bait", Label(1)),
        ("skates", Label(2, 2)),
        ("Halibut", None),
    ],
)
def test_labels_match_regardless_of_case_spaces_and_underscores(tmp_path, name, label):
    assert taxonomy_of(tmp_path, TEXT).find(name) == label


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_by_notepad_read_the_same(tmp_path, encoding):
    assert taxonomy_of(tmp_path, TEXT.replace("\n", "\r\n"), encoding) == taxonomy_of(tmp_path, TEXT)


def test_every_unknown_label_is_listed_with_the_nearest_name(tmp_path):
    with pytest.raises(HaulwatchError) as raised:
        taxonomy_of(tmp_path, TEXT).require([("Sabelfish", Path("a.csv")), ("Lingcod", Path()), ("Zzz", Path("b.csv"))])
    assert "'Sabelfish' in a.csv (did you mean 'Sablefish'" in str(raised.value)
    assert "'Zzz' in b.csv" in str(raised.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("groups: [{name: A, species: [Cod, c_od]}]", "names two different things"),
        ("groups: [{name: A, species: [B]}, {name: B}]", "names two different things"),
        ("groups: [{name: A}]", "at least one species"),
        ("groups: [{name: A, speceis: [B]}]", "did you mean 'species'"),
        ("groups: [{name: A, species: [B]}]\ngroups: []", "line 2: not valid YAML: 'groups' is given twice"),
        ("version: 2\ngroups: [{name: A, species: [B]}]", "version"),
    ],
)
def test_a_faulty_taxonomy_is_explained(tmp_path, text, message):
    with pytest.raises(HaulwatchError, match=message):
        taxonomy_of(tmp_path, text)


def test_no_fish_is_added_last_and_once(tmp_path):
    extended = taxonomy_of(tmp_path, TEXT).with_no_fish().with_no_fish()
    assert extended.group_names == ["Roundfish", "Bait", "Skates", "No fish"]
    assert extended.no_fish == 3
    assert not extended.groups[3].catch
