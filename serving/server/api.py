"""The HTTP API, version 1. A later release only adds to it."""

import traceback
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.exceptions import HTTPException

from ...analysis.search.request import ARGUMENTS
from ...store.errors import MemlensError, UsageError
from ...store.serialising import jsonable
from ..explorer.pages import Pages
from ..explorer.routes import explorer_routes
from ..turns import claude_code, openclaw
from ..turns.hook_format import HookEvent
from .service import Service

Reply = dict[str, Any]
_LOADS_WITHIN_SECONDS = 50


class _Asker(BaseModel):
    model_config = ConfigDict(extra="forbid")
    agent: str | None = None
    audience: Literal["owner", "shared", "public"] = "owner"

    def arguments(self) -> dict[str, Any]:
        return self.model_dump(exclude={"agent", "audience"})


_SEARCH_FIELDS: dict[str, Any] = {
    one.name: (one.type, Field(... if one.name == "query" else one.default, description=one.meaning))
    for one in ARGUMENTS
}
Search = create_model(
    "Search", __base__=_Asker, __doc__="The arguments of `Memory` and of `Memory.search`.", **_SEARCH_FIELDS
)


class Turn(_Asker):
    """The arguments of `Memory` and of `Memory.hints`."""

    message: str
    conversation_id: str
    history: list[str] = []
    turn_id: str | None = None
    compacted: bool = False
    sender_id: str | None = None
    channel: str | None = None
    account: str | None = None
    project: str | None = None
    resuming: bool = False


class Prompt(BaseModel):
    prompt: str
    seconds: float = Field(gt=0)


class Completion(BaseModel):
    job: str | None = None
    text: str | None = None


def build_app(service: Service) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the web.
    app = FastAPI(title="memlens", version="1", openapi_url="/v1/openapi.json", docs_url=None, redoc_url=None)
    for routes in (_server_routes, _memory_routes, _host_routes):
        routes(router := APIRouter(prefix="/v1"), service)
        app.include_router(router)
    app.include_router(explorer_routes(pages := Pages(service)))

    def refusal(request: Request, status: int, sentence: str) -> Response:
        is_a_page = request.method == "GET" and not request.url.path.startswith(("/v1/", "/data/"))
        return pages.error(request, status, sentence) if is_a_page else JSONResponse({"error": sentence}, status)

    @app.exception_handler(MemlensError)
    def refused(request: Request, error: MemlensError) -> Response:
        return refusal(request, 400 if isinstance(error, UsageError) else 409, str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        # The default reply quotes the request, which may hold a secret.
        first = error.errors()[0]
        return refusal(request, 400, f"Bad request at {'.'.join(map(str, first['loc']))}: {first['msg']}.")

    @app.exception_handler(HTTPException)
    def unknown(request: Request, error: HTTPException) -> Response:
        return refusal(request, error.status_code, "There is nothing of that kind at this address.")

    @app.exception_handler(Exception)
    def failed(request: Request, error: Exception) -> Response:
        # Only where it happened is logged, since its message can quote private text.
        traceback.print_tb(error.__traceback__)
        return refusal(request, 500, f"memlens failed with {type(error).__name__}. `memlens doctor` checks the home.")

    return app


def _server_routes(router: APIRouter, service: Service) -> None:
    @router.get("/status")
    @router.post("/ping")
    async def status() -> Reply:
        """Tell the version, whether the models are loaded, when the snapshot was published, and how a run is going."""
        return service.status()

    @router.post("/run")
    def run() -> Reply:
        """Start a whole run, and return at once."""
        service.watcher.ask_for_run()
        return service.status()

    @router.post("/stop")
    async def stop() -> Reply:
        """Stop the server."""
        service.stopping.set()
        return service.status()


def _memory_routes(router: APIRouter, service: Service) -> None:
    @router.post("/search")
    def search(asked: Search) -> Reply:  # pyright: ignore[reportInvalidTypeForm]
        """Return `hits` and `notices`."""
        hits = service.sessions.memory(asked.agent, asked.audience).search(**asked.arguments())
        return {"hits": jsonable(list(hits)), "notices": hits.notices}

    @router.post("/hints")
    def hints(turn: Turn) -> Reply:
        """Return what to tell the agent before a turn, in `text`. Its deadline starts once the models are loaded."""
        service.warm.wait(_LOADS_WITHIN_SECONDS)
        return jsonable(service.sessions.memory(turn.agent, turn.audience).hints(**turn.arguments()))


def _host_routes(router: APIRouter, service: Service) -> None:
    sessions = service.sessions

    @router.post("/hooks/{host}")
    def hook(host: Literal["claude-code", "codex"], event: HookEvent) -> Reply:
        """Take a hook's input as the host wrote it, and return the hook's output."""
        return claude_code.answer(sessions, host, event)

    @router.post("/openclaw/event")
    def event(event: Annotated[openclaw.Event, Body(discriminator="type")]) -> Reply:
        """For the OpenClaw plugin: a moment of a turn, or a chat command."""
        return openclaw.answer(sessions, event)

    @router.post("/openclaw/tool")
    async def tool(call: openclaw.ToolCall) -> Reply:
        """For the OpenClaw plugin: a call of one of its tools."""
        return await openclaw.call_tool(sessions, call)

    @router.post("/openclaw/alerts")
    def alerts(outcomes: dict[int, str | None]) -> Reply:
        """For the OpenClaw plugin: say by id why the last alerts failed, or null for sent, and take the next."""
        return openclaw.alerts_to_send(sessions, outcomes)

    @router.post("/host-model/ask")
    async def ask(prompt: Prompt) -> Reply:
        """For the judge: have the host's model answer a prompt."""
        return {"text": await service.host_model.ask(prompt.prompt, prompt.seconds)}

    @router.post("/host-model/exchange")
    async def exchange(completion: Completion) -> Reply:
        """For a plugin: hand in the last reply, and wait for the next prompt."""
        return await service.host_model.exchange(completion.job, completion.text)
