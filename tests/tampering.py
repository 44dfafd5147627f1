"""Doing to a log what someone with the file and the source code could."""

import sqlite3
from contextlib import closing

from haulwatch.trip.log import Log, connect, digest_of, next_hash


def run_sql(trip, statement):
    with closing(sqlite3.connect(trip / "log.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def rewrite_chain(trip, script):
    """Run the script, and give every link the hashes that fit what is left."""
    with closing(connect((trip / "log.sqlite").as_uri())) as connection:
        connection.executescript(script)
        previous = ""
        for link, table, number, *_ in connection.execute("SELECT * FROM chain ORDER BY link").fetchall():
            digest = digest_of(table, Log(connection).row(table, number))
            previous = next_hash(previous, digest)
            connection.execute("UPDATE chain SET digest = ?, hash = ? WHERE link = ?", (digest, previous, link))
