"""Pass a judge's prompts to the plugin that lends its host's model, and the replies back."""

import asyncio
import secrets
import time

from ...store.errors import MemlensError

POLL_SECONDS = 20


class HostModel:
    """The plugin cannot be called, so it asks for work, and each request waits until there is some."""

    def __init__(self) -> None:
        self._prompts: asyncio.Queue[tuple[str, str]] = asyncio.Queue()
        self._replies: dict[str, asyncio.Future[str | None]] = {}
        self._last_poll = -float("inf")

    async def ask(self, prompt: str, seconds: float) -> str:
        if time.monotonic() - self._last_poll > POLL_SECONDS + seconds:
            raise MemlensError("No host is lending its model. OpenClaw's gateway does so while it runs.")
        job = secrets.token_hex(8)
        reply = self._replies[job] = asyncio.get_running_loop().create_future()
        self._prompts.put_nowait((job, prompt))
        try:
            text = await asyncio.wait_for(reply, seconds)
        except TimeoutError:
            raise MemlensError(
                f"The host's model gave no answer in {seconds:g} s. Raise `judge.timeout_seconds`."
            ) from None
        finally:
            del self._replies[job]
        if text is None:
            raise MemlensError("The host's model failed. The host's log says why.")
        return text

    async def exchange(self, job: str | None, text: str | None) -> dict[str, str]:
        """Take the reply to the last prompt, if there was one, and return the next prompt or nothing."""
        self._last_poll = time.monotonic()
        if (reply := self._replies.get(job or "")) and not reply.done():
            reply.set_result(text)
        try:
            job, prompt = await asyncio.wait_for(self._prompts.get(), POLL_SECONDS)
        except TimeoutError:
            return {}
        return {"job": job, "prompt": prompt} if job in self._replies else {}
