"""The explorer's addresses. Pages are made on the server, and a small script keeps them fresh."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, RedirectResponse, Response
from pydantic import BaseModel

from ...analysis.view import View
from ...query import Memory
from ...query.memory import reader_of
from ...report.map import topic_map
from ...report.sections import prompts_by_host, set_aside
from ...report.templating import shipped
from ...store.errors import UsageError
from . import browsing, excerpts, fixing, patches, tidying
from .pages import HEADERS, PACKAGE, Page, Pages

Number = Annotated[int, Query(ge=0, le=10**9)]
_MOST_POINTS = 10_000
_STATIC = {
    "style.css": ("text/css", shipped("report.css") + shipped("explorer.css", PACKAGE)),
    "script.js": (
        "text/javascript",
        shipped("map.js") + shipped("drafts.js", PACKAGE) + shipped("explorer.js", PACKAGE),
    ),
    "icon.svg": ("image/svg+xml", shipped("icon.svg", PACKAGE)),
}


class Decision(BaseModel):
    target: str
    action: str
    texts: dict[str, str] = {}


class Undo(BaseModel):
    times: list[str]


class Apply(BaseModel):
    which: Literal["accepted", "tidy"]
    effect: str


class TakeBack(BaseModel):
    record: str


class TidyChoice(BaseModel):
    choice: str
    target: str
    is_chosen: bool = True


class Rating(BaseModel):
    query: str
    chunk_id: str
    rating: str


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
        return pages.show(request, "patch.html", patches.patch_page)

    @router.get("/fix/fixes.patch")
    def patch_file(request: Request) -> Response:
        diff = pages.memory(request).findings.patch(accepted=True).diff
        return Response(diff, media_type="text/x-diff", headers=HEADERS | {"Content-Disposition": "attachment"})

    @router.get("/fix")
    @router.get("/fix/{group_id}")
    def fix(
        request: Request,
        group_id: str | None = None,
        leads: bool = False,
        offset: Annotated[int | None, Query(ge=0, le=10**9)] = None,
        finding: str | None = None,
    ) -> Response:
        return pages.show(
            request, "fix.html", lambda memory: fixing.fix_page(_view(memory), group_id, leads, offset, finding)
        )

    @router.post("/do/decide")
    def decide(request: Request, decision: Decision) -> Page:
        return fixing.decide(pages.owners_memory(request), decision.target, decision.action, decision.texts)

    @router.post("/do/undo")
    def undo(request: Request, asked: Undo) -> Page:
        return fixing.undo(pages.owners_memory(request), asked.times)

    @router.post("/do/apply")
    def apply(request: Request, asked: Apply) -> Page:
        memory = pages.owners_memory(request)
        diff = tidying.drafted(memory).diff if asked.which == "tidy" else memory.findings.patch(accepted=True).diff
        return read_again(patches.apply(pages.home, diff, asked.effect))

    @router.post("/do/take-back")
    def take_back(request: Request, asked: TakeBack) -> Page:
        pages.owners_memory(request)
        return read_again(patches.take_back(pages.home, asked.record))

    def read_again(reply: Page) -> Page:
        if reply.get("has_written"):
            pages.service.watcher.ask_for_run()
        return reply


def _reading_routes(router: APIRouter, pages: Pages) -> None:
    @router.get("/prompt")
    def prompts(request: Request) -> Response:
        return pages.show(request, "prompts.html", tidying.prompt_page)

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
        return Response(text, 200 if text else 404, HEADERS, media_type)

    @router.get("/data/state")
    def state(request: Request) -> Response:
        return JSONResponse(pages.state(request.state.access), headers=HEADERS)

    @router.get("/data/map")
    def points(request: Request) -> Response:
        memory = pages.memory(request)
        return JSONResponse(topic_map(memory, memory.topics.list(), _MOST_POINTS), headers=HEADERS)

    @router.post("/do/run")
    def run(request: Request) -> Page:
        pages.owners_memory(request)
        pages.service.watcher.ask_for_run()
        return {}
