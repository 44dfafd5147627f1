import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from haulwatch.position.clock import Clock
from haulwatch.species.naming import Naming
from haulwatch.trip.keys import SigningKey
from haulwatch.trip.records import Event, Revision
from haulwatch.trip.summary import add_daily_summary
from haulwatch.trip.writing import write_log
from tests.commands import haulwatch, replay
from tests.tampering import rewrite_chain, run_sql


def tamper(trip, script):
    """{n} in the script is the second fish's link. Returns that, and the first one's."""
    with closing(sqlite3.connect(trip / "log.sqlite")) as connection:
        [(first,), (link,)] = connection.execute("SELECT link FROM chain WHERE kind = 'fish' AND record <= 2")
        connection.executescript(script.format(n=link))
    return link, first


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("UPDATE fish SET outcome = 'unknown' WHERE id >= 2", "record 2 in fish (link {n}) was changed"),
        ("DELETE FROM fish WHERE id = 2", "record 2 in fish (link {n}) was removed"),
        ("DELETE FROM fish WHERE id = 2; DELETE FROM chain WHERE link = {n}", "link {n} was removed"),
        (
            "UPDATE chain SET link = -link WHERE link IN (5, {n});"
            "UPDATE chain SET link = 5 + {n} + link WHERE link < 0",
            "record 2 in fish (link 5) is out of order",
        ),
        (
            "UPDATE fish SET id = -id WHERE id < 3; UPDATE fish SET id = 3 + id WHERE id < 0",
            "record 1 in fish (link {first}) was changed",
        ),
        ("INSERT INTO gaps (camera, source, cause) VALUES ('rail', '', 'overload')", "record 1 in gaps has no link"),
        ("UPDATE observations SET start_s = 0 WHERE id = 2", "record 2 in observations"),
        ("DELETE FROM current_fish WHERE id = 1", "the table current_fish was changed"),
        ("UPDATE current_fish SET haul = 2 WHERE id = 1", "the table current_fish was changed"),
        ("INSERT INTO current_fish SELECT * FROM current_fish WHERE id = 1", "the table current_fish was changed"),
        (
            "DROP TABLE current_fish; CREATE VIEW current_fish AS SELECT * FROM fish WHERE id > 1",
            "current_fish was redefined",
        ),
        ("CREATE TRIGGER lose AFTER INSERT ON fish BEGIN DELETE FROM fish; END", "the trigger lose was"),
    ],
)
def test_the_first_record_that_was_tampered_with_is_named(copy, script, message):
    link, first = tamper(copy, script)
    assert message.format(n=link, first=first) in haulwatch("verify", copy, status=1).stderr


def test_a_changed_or_missing_still_is_named(copy):
    assert "Intact" in haulwatch("verify", copy).stdout
    (copy / "stills/000/000003.jpg").unlink()
    assert "000003.jpg, a still of fish 3, was removed" in haulwatch("verify", copy, status=1).stderr
    shutil.copy(copy / "stills/000/000001.jpg", copy / "stills/000/000002.jpg")
    assert "000002.jpg, a still of fish 2, was changed" in haulwatch("verify", copy, status=1).stderr


def test_only_a_summary_sent_ashore_shows_a_log_that_was_cut_or_rewritten(copy, tmp_path):
    (tmp_path / "sent.json").write_text(haulwatch("summary", copy).stdout)
    haulwatch("verify", copy, "--summary", tmp_path / "sent.json")
    rewrite_chain(copy, "UPDATE fish SET outcome = 'unknown'; UPDATE current_fish SET outcome = 'unknown'")
    haulwatch("verify", copy)
    assert "it was rewritten" in haulwatch("verify", copy, "--summary", tmp_path / "sent.json", status=1).stderr
    (tmp_path / "sent.json").write_text(haulwatch("summary", copy).stdout)
    [(table, record)] = run_sql(copy, "SELECT kind, record FROM chain ORDER BY link DESC LIMIT 1")
    run_sql(copy, f"DELETE FROM {table} WHERE id = {record}")
    run_sql(copy, "DELETE FROM chain WHERE link = (SELECT max(link) FROM chain)")
    assert "its end was removed" in haulwatch("verify", copy, "--summary", tmp_path / "sent.json", status=1).stderr


def test_a_summary_fits_in_2_kb_with_its_signature_and_keeps_its_total(copy, haul, tmp_path):
    with write_log(copy) as log:
        for number in range(300):
            naming = Naming("species", f"Blåkveite nummer {number}")
            log.add(Revision(action="missed", reviewer="reviewer", naming=naming))
        add_daily_summary(log, "Ø" * 500, "2027-06-01", Clock("boot").now(), SigningKey(tmp_path / "keys"))
        text = log.last(Event, kind="summary").detail
    summary = json.loads(text)
    assert len(text.encode()) <= 2000
    assert sum(map(sum, [*summary["catch"].values(), summary["other_catch"]])) == 300 + len(haul[1])


@pytest.mark.parametrize("name", ["stills/000/000099.jpg", "stills/000/000001-7.jpg", "clips/extra.mp4"])
def test_a_picture_that_was_added_by_hand_is_named(copy, name):
    (copy / "stills/.DS_Store").touch()
    haulwatch("verify", copy)
    shutil.copy(copy / "stills/000/000001.jpg", copy / name)
    assert name in haulwatch("verify", copy, status=1).stderr


@pytest.mark.parametrize("version", [1, 2])
def test_an_index_that_was_rebuilt_on_another_column_is_noticed(haul, copy, version_1, version):
    trip = version_1 / "replayed" if version == 1 else copy
    [(text,)] = run_sql(trip, "SELECT sql FROM sqlite_master WHERE name = 'videos_by_replaces'")
    with closing(sqlite3.connect(trip / "log.sqlite")) as connection:
        connection.executescript(f"""DROP INDEX videos_by_replaces; CREATE INDEX videos_by_replaces ON videos (setup);
            PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = '{text}' WHERE name = 'videos_by_replaces'""")
    before = (trip / "catch.csv").read_bytes()
    for command in ("verify", "report", "summary"):
        assert "videos_by_replaces" in haulwatch(command, trip, status=1).stderr
    assert "videos_by_replaces" in replay(haul[0], out=trip, status=1).stderr
    assert (trip / "catch.csv").read_bytes() == before


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', "[" * 50_000])
def test_what_is_no_summary_is_named(trip, tmp_path, text):
    (tmp_path / "sent.json").write_text(text)
    assert "not a Haulwatch summary" in haulwatch("verify", trip, "--summary", tmp_path / "sent.json", status=2).stderr


@pytest.mark.parametrize(
    "script",
    [
        """CREATE TABLE twice AS SELECT * FROM fish; INSERT INTO twice SELECT * FROM fish;
        UPDATE twice SET outcome = 'unknown' WHERE rowid > (SELECT count(*) FROM fish);
        DROP TABLE fish; ALTER TABLE twice RENAME TO fish; UPDATE current_fish SET outcome = 'unknown'""",
        "ALTER TABLE observations ADD COLUMN outcome TEXT",
        """ALTER TABLE current_fish RENAME catch TO spare;
        ALTER TABLE current_fish RENAME is_named_by_reviewer TO catch;
        ALTER TABLE current_fish RENAME spare TO is_named_by_reviewer""",
        "ALTER TABLE chain ADD COLUMN spare",
        "DROP TABLE deletions",
    ],
)
def test_a_table_that_is_defined_otherwise_is_named(copy, script):
    tamper(copy, script)
    assert "was redefined" in haulwatch("verify", copy, status=1).stderr


def test_a_note_of_pictures_under_way_does_not_excuse_those_of_logged_fish(copy):
    (copy / ".writing").write_text("1\n")
    (copy / "stills/000/000001-4.jpg").write_bytes(b"added")
    assert "000001-4.jpg" in haulwatch("verify", copy, status=1).stderr
