"""Which lines the agent is given on every turn."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ..view import View


class Prompt:
    def __init__(self, view: View) -> None:
        self._files: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for file in view.rows("from prompt_files where loaded = 'every_turn'"):
            self._files[file["document_id"]].append(file)

    def holds(self, chunk: Mapping[str, Any], host: str | None) -> bool:
        """Not if the host cuts its file there. With no host named, every host that loads the file must keep it."""
        files = [file for file in self._files.get(chunk["document_id"], ()) if host in (None, file["host"])]
        return bool(files) and not any(
            file["lines_lost"]
            and file["first_line_lost"] <= chunk["end_line"]
            and chunk["start_line"] <= file["last_line_lost"]
            for file in files
        )
