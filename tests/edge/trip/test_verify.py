import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from haulwatch.trip.chain import append, digest_of, head_of, next_hash
from haulwatch.trip.database import connect, transaction
from haulwatch.trip.summary import summarise
from tests.commands import haulwatch


@pytest.fixture
def copy(trip, tmp_path):
    return shutil.copytree(trip, tmp_path / "trip")


def tamper(trip, script):
    """{n} in the script is the second fish's link, which is returned."""
    with closing(sqlite3.connect(trip / "log.sqlite")) as connection:
        [(link,)] = connection.execute("SELECT link FROM chain WHERE kind = 'fish' AND record = 2")
        connection.executescript(script.format(n=link))
    return link


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("UPDATE fish SET outcome = 'unknown' WHERE id >= 2", "record 2 in fish (link {n}) was changed"),
        ("DELETE FROM fish WHERE id = 2", "record 2 in fish (link {n}) was removed"),
        ("DELETE FROM fish WHERE id = 2; DELETE FROM chain WHERE link = {n}", "link {n} was removed"),
        (
            "UPDATE chain SET link = -link WHERE link IN (3, {n});"
            "UPDATE chain SET link = 3 + {n} + link WHERE link < 0",
            "record 2 in fish (link 3) is out of order",
        ),
        (
            "UPDATE fish SET id = -id WHERE id < 3; UPDATE fish SET id = 3 + id WHERE id < 0",
            "record 1 in fish (link 3) was changed",
        ),
        ("INSERT INTO gaps (camera, source, cause) VALUES ('rail', '', 'overload')", "record 1 in gaps has no link"),
        (
            "DROP VIEW current_fish; CREATE VIEW current_fish AS SELECT * FROM fish WHERE id > 1",
            "current_fish was redefined",
        ),
    ],
)
def test_the_first_record_that_was_tampered_with_is_named(copy, script, message):
    link = tamper(copy, script)
    assert message.format(n=link) in haulwatch("verify", copy, status=1).stderr


def test_a_changed_or_missing_still_is_named(copy):
    assert "Intact" in haulwatch("verify", copy).stdout
    (copy / "stills/000/000003.jpg").unlink()
    assert "000003.jpg, a still of fish 3, was removed" in haulwatch("verify", copy, status=1).stderr
    shutil.copy(copy / "stills/000/000001.jpg", copy / "stills/000/000002.jpg")
    assert "000002.jpg, a still of fish 2, was changed" in haulwatch("verify", copy, status=1).stderr


def test_only_a_summary_sent_ashore_shows_a_log_that_was_cut_or_rewritten(copy, tmp_path):
    (tmp_path / "sent.json").write_text(haulwatch("summary", copy).stdout)
    haulwatch("verify", copy, "--summary", tmp_path / "sent.json")
    with connect(copy, write=True) as connection:
        connection.execute("UPDATE fish SET catch = 0 WHERE id = 1")
        previous = ""
        for link, table, number, *_ in connection.execute("SELECT * FROM chain ORDER BY link").fetchall():
            digest = digest_of(table, connection.execute(f"SELECT * FROM {table} WHERE id = {number}").fetchone())
            previous = next_hash(previous, digest)
            connection.execute("UPDATE chain SET digest = ?, hash = ? WHERE link = ?", (digest, previous, link))
    haulwatch("verify", copy)
    assert "it was rewritten" in haulwatch("verify", copy, "--summary", tmp_path / "sent.json", status=1).stderr
    tamper(copy, "DELETE FROM fish WHERE id > 1; DELETE FROM files WHERE fish > 1; DELETE FROM chain WHERE link >= {n}")
    assert "its end was removed" in haulwatch("verify", copy, "--summary", tmp_path / "sent.json", status=1).stderr


def test_a_summary_fits_in_2_kb_and_keeps_its_total(copy, haul):
    with connect(copy, write=True) as connection, transaction(connection):
        fish = dict(connection.execute("SELECT * FROM fish").fetchone()) | {"id": None}
        for number in range(300):
            append(connection, "fish", **fish | {"label": f"Blåkveite nummer {number}"})
        text = summarise(connection, "Ø" * 500, "2027-06-01", 0, head_of(connection).link)
    summary = json.loads(text)
    assert len(text.encode()) <= 2000
    assert sum(map(sum, [*summary["catch"].values(), summary["other_catch"]])) == 300 + len(haul[1])
