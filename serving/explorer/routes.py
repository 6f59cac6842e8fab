"""The explorer's addresses. Pages are made on the server, and a small script keeps them fresh."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from pydantic import BaseModel

from ...analysis.view import View
from ...query import Memory
from ...query.memory import for_pages, reader_of
from ...report.map import topic_map
from ...report.sections import prompts_by_host, set_aside
from ...report.templating import environment, shipped
from ...store.access import Access
from ...store.errors import MemlensError, UsageError
from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.journal.decisions import decisions_mark
from ...store.warehouse import snapshots
from ..server.service import Service
from . import browsing, excerpts, fixing, links, tidying

Page = dict[str, Any]
Number = Annotated[int, Query(ge=0, le=10**9)]
_PACKAGE, _MOST_POINTS = "memlens.serving.explorer", 10_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # What was forgotten must not live on in the browser's cache.
    "Cache-Control": "no-store",
}
_STATIC = {
    "style.css": ("text/css", shipped("report.css") + shipped("explorer.css", _PACKAGE)),
    "script.js": ("text/javascript", shipped("map.js") + shipped("explorer.js", _PACKAGE)),
    "icon.svg": ("image/svg+xml", shipped("icon.svg", _PACKAGE)),
}


class Decision(BaseModel):
    target: str
    action: str
    text: str | None = None


class Undo(BaseModel):
    decided_at: str


class TidyChoice(BaseModel):
    choice: str
    target: str
    is_chosen: bool = True


class Rating(BaseModel):
    query: str
    chunk_id: str
    rating: str


def _passed_over(view: View) -> int:
    return view.frame("select count(*) from sources where reason is not null and status != 'read'").item()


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

    def state(self, access: Access) -> Page:
        """`mark` changes when a page would."""
        latest = next(iter(snapshots.published(self.home)), None)
        run = asdict(self.service.watcher.state) if access.audience == "owner" else None
        return {"mark": digest(latest and latest.file, decisions_mark(Journal(self.home), "item_changes")), "run": run}

    def show(self, request: Request, template: str, make: Callable[[Memory], Page], status: int = 200) -> Response:
        access, memory = request.state.access, self.memory(request)
        page: Page = {"access": access, "is_owner": access.audience == "owner", "read_at": None, "passed_over": 0}
        page |= {"screen": request.url.path.split("/")[1], "links": links, "address": links.address, "mark": ""}
        try:
            page["mark"] = self.state(access)["mark"]
            if latest := next(iter(snapshots.published(self.home)), None):
                view = reader_of(memory).view()
                page["read_at"] = datetime.fromisoformat(latest.published_at).astimezone(
                    ZoneInfo(view.settings.timezone)
                )
                page["passed_over"] = view.derived(_passed_over)
                page |= reader_of(memory).read(lambda _: make(memory))
            elif template != "error.html":
                template = "empty.html"
                page |= {"command": self.home.command, "corpora": self.service.sessions.settings.corpora}
            else:
                page |= make(memory)
        except MemlensError as error:
            template, status, page["error"] = "error.html", 404 if isinstance(error, UsageError) else 409, str(error)
        html = environment(_PACKAGE).get_template(template).render(page)
        # The policy allows no inline style, so the script applies those of the charts. Stored text has no bare quotes.
        return HTMLResponse(html.replace(' style="', ' data-style="'), status, _HEADERS)

    def error(self, request: Request, status: int, sentence: str) -> Response:
        return self.show(request, "error.html", lambda _: {"error": sentence}, status)


def _view(memory: Memory) -> View:
    return reader_of(memory).view()


def explorer_routes(pages: Pages) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    for add in (_fix_routes, _reading_routes, _script_routes):
        add(router, pages)
    return router


def _fix_routes(router: APIRouter, pages: Pages) -> None:
    @router.get("/")
    def start() -> Response:
        return RedirectResponse("/fix", 303)

    @router.get("/fix/patch")
    def patch(request: Request) -> Response:
        return pages.show(request, "patch.html", fixing.patch_page)

    @router.get("/fix/fixes.patch")
    def patch_file(request: Request) -> Response:
        diff = pages.memory(request).findings.patch(accepted=True).diff
        return Response(diff, media_type="text/x-diff", headers=_HEADERS | {"Content-Disposition": "attachment"})

    @router.get("/fix")
    @router.get("/fix/{group_id}")
    def fix(
        request: Request,
        group_id: str | None = None,
        leads: bool = False,
        offset: Number = 0,
        finding: str | None = None,
    ) -> Response:
        return pages.show(
            request, "fix.html", lambda memory: fixing.fix_page(_view(memory), group_id, leads, offset, finding)
        )

    @router.post("/do/decide")
    def decide(request: Request, decision: Decision) -> Page:
        return fixing.decide(pages.owners_memory(request), decision.target, decision.action, decision.text)

    @router.post("/do/undo")
    def undo(request: Request, asked: Undo) -> Page:
        return fixing.undo(pages.owners_memory(request), asked.decided_at)


def _reading_routes(router: APIRouter, pages: Pages) -> None:
    @router.get("/prompt")
    def prompts(request: Request) -> Response:
        return pages.show(request, "prompts.html", lambda memory: {"prompts": prompts_by_host(memory)})

    @router.get("/prompt/tidy")
    def tidy(request: Request) -> Response:
        return pages.show(request, "tidy.html", tidying.tidy_page)

    @router.post("/do/tidy")
    def choose_in_tidy(request: Request, chosen: TidyChoice) -> Page:
        return tidying.decide(pages.owners_memory(request), chosen.choice, chosen.target, chosen.is_chosen)

    @router.get("/prompt/file")
    @router.get("/source")
    def source(request: Request, at: str, host: str | None = None, start: Number = 0, line: Number = 0) -> Response:
        def make(memory: Memory) -> Page:
            page = excerpts.file_page(_view(memory), at, start, line)
            files = (
                file for prompt in prompts_by_host(memory) for file in prompt["files"] if host in (None, file["host"])
            )
            own = next((file for file in files if f"{file['corpus']}:{file['path']}" == page["place"]), None)
            return page | {"prompt": own, "path": request.url.path, "kept": {"at": at, "host": host, "start": start}}

        return pages.show(request, "source.html", make)

    @router.get("/search")
    def search(request: Request) -> Response:
        asked = dict(request.query_params)

        def make(memory: Memory) -> Page:
            try:
                return browsing.search_page(memory, asked) | {"problem": None}
            except UsageError as error:  # The form stays, so that the mistake can be put right.
                return browsing.search_page(memory, {}) | {"asked": asked, "problem": str(error)}

        return pages.show(request, "search.html", make)

    @router.post("/do/rate")
    def rate(request: Request, rating: Rating) -> Page:
        pages.owners_memory(request).feedback(rating.query, rating.chunk_id, rating.rating)
        return {"said": f"Rated as {rating.rating}."}

    @router.get("/browse")
    def browse(request: Request) -> Response:
        return pages.show(request, "browse.html", browsing.browse_page)

    @router.get("/browse/topic/{topic_id}")
    def topic(request: Request, topic_id: int, order: str = "typicality", offset: Number = 0) -> Response:
        return pages.show(request, "topic.html", lambda memory: browsing.topic_page(memory, topic_id, order, offset))

    @router.get("/browse/entity/{entity_id}")
    def entity(request: Request, entity_id: str) -> Response:
        return pages.show(request, "entity.html", lambda memory: browsing.entity_page(memory, entity_id))

    @router.get("/conversations")
    def conversations(request: Request, offset: Number = 0) -> Response:
        return pages.show(request, "conversations.html", lambda memory: browsing.conversations_page(memory, offset))

    @router.get("/conversations/{exchange_id}")
    def exchange(request: Request, exchange_id: str) -> Response:
        return pages.show(request, "exchange.html", lambda memory: browsing.exchange_page(memory, exchange_id))

    @router.get("/passed-over")
    def passed_over(request: Request) -> Response:
        return pages.show(request, "passed_over.html", lambda memory: set_aside(_view(memory)))


def _script_routes(router: APIRouter, pages: Pages) -> None:
    @router.get("/static/{name}")
    async def static(name: str) -> Response:
        media_type, text = _STATIC.get(name, ("text/plain", ""))
        return Response(text, 200 if text else 404, _HEADERS, media_type)

    @router.get("/data/state")
    def state(request: Request) -> Response:
        return JSONResponse(pages.state(request.state.access), headers=_HEADERS)

    @router.get("/data/map")
    def points(request: Request) -> Response:
        memory = pages.memory(request)
        return JSONResponse(topic_map(memory, memory.topics.list(), _MOST_POINTS), headers=_HEADERS)

    @router.post("/do/run")
    def run(request: Request) -> Page:
        pages.owners_memory(request)
        pages.service.watcher.ask_for_run()
        return {}
