"""What has been said, and what has yet to arrive, in a database beside the state.

It is written at once, not with the models: after a kill, a pipe's rows do not come again.
"""

import contextlib
import json
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from streamsvm.run.notify.message import OPEN, Message

FILE = "messages.sqlite"
MOST = 20_000
"""The unsent messages that are kept for a receiver, and the ended events that are remembered."""

_TABLES = """
    CREATE TABLE IF NOT EXISTS notes (name PRIMARY KEY, value);
    CREATE TABLE IF NOT EXISTS told (id PRIMARY KEY, state, message);
    CREATE TABLE IF NOT EXISTS receivers (receiver PRIMARY KEY, dropped DEFAULT 0);
    CREATE TABLE IF NOT EXISTS unsent (place INTEGER PRIMARY KEY AUTOINCREMENT, receiver, message);
    CREATE INDEX IF NOT EXISTS queues ON unsent (receiver, place);
"""


class Store:
    """Safe to use from any thread. Without a folder it is in memory.

    Attributes
    ----------
    salt : str
        Random, and the same for as long as the folder lasts.
    """

    def __init__(self, folder: str | None) -> None:
        self.path, self._lock = folder and Path(folder, FILE), threading.Lock()
        if self.path:
            self.path.touch(mode=0o600)  # it quotes readings, as the state does
        with self._explained():
            self._database = sqlite3.connect(self.path or ":memory:", check_same_thread=False)
            self._database.executescript(f"BEGIN; {_TABLES} COMMIT;")
        self.salt: str = self.note("salt", self.noted("salt") or secrets.token_hex(16))

    def close(self) -> None:
        """Close the database."""
        with self._lock:
            self._database.close()

    def note(self, name: str, value: Any) -> Any:
        """Keep a number or a text, and return it."""
        with self._transaction() as run:
            run("REPLACE INTO notes VALUES (?, ?)", (name, value))
        return value

    def noted(self, name: str) -> Any:
        """Return what was kept under a name, or None."""
        with self._transaction() as run:
            return dict(run("SELECT * FROM notes")).get(name)

    def told(self) -> list[Message]:
        """Return the last message about each event."""
        with self._transaction() as run:
            return [Message(*json.loads(text)) for (text,) in run("SELECT message FROM told")]

    def address_to(self, receivers: Sequence[str]) -> int:
        """Give the queues of receivers that have gone to the new ones; return how many are lost."""
        with self._transaction() as run:
            before = [name for (name,) in run("SELECT receiver FROM receivers ORDER BY rowid")]
            gone = [name for name in before if name not in receivers]
            new = [name for name in receivers if name not in before]
            for pair in zip(new, gone, strict=False):
                run("UPDATE unsent SET receiver = ? WHERE receiver = ?", pair)
            for name in new:
                run("INSERT INTO receivers (receiver) VALUES (?)", (name,))
            for name in gone:
                run("DELETE FROM receivers WHERE receiver = ?", (name,))
            unknown = "DELETE FROM unsent WHERE receiver NOT IN (SELECT receiver FROM receivers)"
            return int(run(unknown).rowcount)

    def add(self, messages: Sequence[Message]) -> None:
        """Queue messages for every receiver."""
        with self._transaction() as run:
            for message in messages:
                text = json.dumps(message)
                run("REPLACE INTO told VALUES (?, ?, ?)", (message.id, message.state, text))
                run("INSERT INTO unsent SELECT NULL, receiver, ? FROM receivers", (text,))
            old = "rowid <= (SELECT max(rowid) FROM told) - ?"
            run(f"DELETE FROM told WHERE {old} AND state != ?", (MOST, OPEN))
            excess = (
                "SELECT place FROM unsent WHERE receiver = ? ORDER BY place DESC LIMIT -1 OFFSET ?"
            )
            for (name,) in run("SELECT receiver FROM receivers").fetchall():
                count = run(f"DELETE FROM unsent WHERE place IN ({excess})", (name, MOST)).rowcount
                run("UPDATE receivers SET dropped = dropped + ? WHERE receiver = ?", (count, name))

    def queue(self, receiver: str) -> tuple[dict[int, Message], int]:
        """Return a receiver's messages by their places, and how many found no room."""
        with self._transaction() as run:
            own = "WHERE receiver = ?"
            rows = run(f"SELECT place, message FROM unsent {own} ORDER BY 1", (receiver,))
            texts = dict(rows)
            [(dropped,)] = run(f"SELECT dropped FROM receivers {own}", (receiver,))
        return {place: Message(*json.loads(text)) for place, text in texts.items()}, dropped

    def remove(self, receiver: str, last: int, dropped: int) -> None:
        """Forget a receiver's messages up to a place, and that so many found no room."""
        with self._transaction() as run:
            run("DELETE FROM unsent WHERE receiver = ? AND place <= ?", (receiver, last))
            run(
                "UPDATE receivers SET dropped = dropped - ? WHERE receiver = ?", (dropped, receiver)
            )

    def unsent(self) -> int:
        """Count the messages in all queues."""
        with self._transaction() as run:
            return int(run("SELECT count(*) FROM unsent").fetchone()[0])

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[Any]:
        with self._lock, self._explained(), self._database:
            yield self._database.execute

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise OSError(
                f"Messages cannot be kept in {self.path or 'memory'}: {error}. Make room on the "
                "disk; or, if the file is damaged, delete it, which loses only the unsent ones."
            ) from None
