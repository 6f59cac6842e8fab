"""Render a page for whoever asks, and say what is running."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from fastapi import Request
from fastapi.responses import HTMLResponse, Response

from ...analysis.view import View
from ...quality.fixes.diffs import ARCHIVE
from ...query import Memory
from ...query.memory import for_pages, reader_of
from ...report.templating import environment
from ...store.access import Access
from ...store.errors import MemlensError, UsageError
from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.journal.decisions import decisions_mark
from ...store.warehouse import snapshots
from ..server.service import Service
from .links import Links, address

Page = dict[str, Any]
PACKAGE = "memlens.serving.explorer"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # What was forgotten must not live on in the browser's cache.
    "Cache-Control": "no-store",
}


def _passed_over(view: View) -> int:
    query = "select count(*) from sources where reason is not null and status != 'read' and not ends_with(path, ?)"
    return view.frame(query, [ARCHIVE]).item()


class Pages:
    def __init__(self, service: Service) -> None:
        self.service, self.home = service, service.home
        self._for_others = lru_cache(maxsize=8)(lambda access: for_pages(self.home, access))

    def memory(self, request: Request) -> Memory:
        access: Access = request.state.access
        is_owner = access.audience == "owner"
        return self.service.sessions.memory(access.agent, "owner") if is_owner else self._for_others(access)

    def owners_memory(self, request: Request) -> Memory:
        request.state.access.require_owner("change anything here")
        return self.memory(request)

    def _mark(self, latest: snapshots.Snapshot | None) -> str:
        """It changes when a page would."""
        return digest(latest and latest.file, decisions_mark(Journal(self.home), "item_changes"))

    def state(self, access: Access) -> Page:
        """`work` says what is running and what is behind, and `failure` why the last run failed."""
        latest = next(iter(snapshots.published(self.home)), None)
        state = {"mark": self._mark(latest), "is_running": False, "work": "", "failure": ""}
        if access.audience != "owner":
            return state
        run = self.service.watcher.state
        is_running = run.is_running or self.home.is_being_written()
        work = []
        if run.is_running:
            work.append(f"Reading the memory. {run.step or 'Starting'}…")
        elif is_running:
            work.append("Another process is reading the memory…")
        if latest and not latest.is_whole:
            work.append("Search and some audits are partial until a whole run ends.")
        elif latest and not latest.is_audited:
            work.append("The findings are behind the notes.")
        # A later run, here or in a terminal, has overtaken the failure.
        is_overtaken = latest and run.failed_at and latest.published_at > run.failed_at
        failure = f"The last run failed. {run.error}" if run.error and not (is_running or is_overtaken) else ""
        return state | {"is_running": is_running, "work": " ".join(work), "failure": failure}

    def show(self, request: Request, template: str, make: Callable[[Memory], Page], status: int = 200) -> Response:
        access, memory = request.state.access, self.memory(request)
        page: Page = {"access": access, "is_owner": access.audience == "owner", "read_at": None, "passed_over": 0}
        page |= {"screen": request.url.path.split("/")[1], "address": address, "mark": "", "command": self.home.command}
        try:
            latest = next(iter(snapshots.published(self.home)), None)
            page["mark"] = self._mark(latest)
            if latest:
                view = reader_of(memory).view()
                zone = ZoneInfo(view.settings.timezone)
                page["read_at"] = datetime.fromisoformat(latest.published_at).astimezone(zone)
                page |= {"passed_over": view.derived(_passed_over), "links": Links(view)}
                page |= reader_of(memory).read(lambda _: make(memory))
            elif template != "error.html":
                template = "empty.html"
                page["corpora"] = self.service.sessions.settings.corpora
            else:
                page |= make(memory)
        except MemlensError as error:
            template, status, page["error"] = "error.html", 404 if isinstance(error, UsageError) else 409, str(error)
        html = environment(PACKAGE).get_template(template).render(page)
        # The policy allows no inline style, so the script applies those of the charts. Stored text has no bare quotes.
        return HTMLResponse(html.replace(' style="', ' data-style="'), status, HEADERS)

    def error(self, request: Request, status: int, sentence: str) -> Response:
        return self.show(request, "error.html", lambda _: {"error": sentence}, status)
