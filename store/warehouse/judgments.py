"""Judgments by content and judge version. Deleting it only costs their redoing.

It is apart from the warehouse so that a failed run or a rebuild never loses an answer that was paid for.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from ..home import Home


class JudgmentCache:
    def __init__(self, home: Home) -> None:
        self._path = home.judgments

    def get(self, keys: Sequence[str]) -> dict[str, Any]:
        if not keys or not self._path.exists():
            return {}
        with closing(self._connect()) as connection:
            query = "select key, answers from judgments where key in (select value from json_each(?))"
            return {key: json.loads(answers) for key, answers in connection.execute(query, [json.dumps(keys)])}

    def put(self, entries: Mapping[str, Any]) -> None:
        with closing(self._connect()) as connection, connection:
            connection.executemany(
                "replace into judgments values (?, ?)", [(k, json.dumps(v)) for k, v in entries.items()]
            )

    def drop_text(self) -> None:
        """Most answers are only numbers. Those that a model worded could echo deleted text."""
        if self._path.exists():
            with closing(self._connect()) as connection, connection:
                connection.execute("pragma secure_delete = on")
                connection.execute("delete from judgments where json_type(answers) = 'text'")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=30)
        connection.execute("create table if not exists judgments (key text primary key, answers text) without rowid")
        return connection
