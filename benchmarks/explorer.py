"""How long each screen of the explorer takes at 100,000 chunks, beside a warm search."""

import re
import time
from statistics import median

import httpx
import tomlkit
from harness import arguments, memlens, report
from public_chats import longmemeval
from sentence_notes import write_sentence_notes

from memlens.query import Memory
from memlens.serving.client import call, ensure_server


def main() -> None:
    options = arguments(__doc__)
    notes, home = options.work / "notes-100000", options.work / "notes-100000-home"
    write_sentence_notes(options.data, notes, 100_000)
    memlens(home, "run", notes)
    settings = tomlkit.parse((home / "memlens.toml").read_text())
    settings.update(serve={"watch": False})
    (home / "memlens.toml").write_text(tomlkit.dumps(settings))
    questions = [item["question"] for item in longmemeval(options.data, "knowledge_updates")][:12]
    memory, server = Memory(home), ensure_server(home)
    memory.warm_up()
    searches = []
    for question in questions:
        started = time.perf_counter()
        memory.search(question)
        searches.append(time.perf_counter() - started)
    report("a warm search", ms=1000 * median(searches))
    client = httpx.Client(
        base_url=server.url, headers={"Authorization": f"Bearer {server.token}"}, timeout=120, trust_env=False
    )
    while not client.get("/v1/status").json()["is_warm"]:
        time.sleep(0.5)

    def linked(page: str, pattern: str) -> list[str]:
        return list(dict.fromkeys(re.findall(f'href="({pattern})"', client.get(page).text)))[:12]

    def screen(name: str, addresses: list[str]) -> None:
        """Where a screen has many addresses, each is opened once."""
        times = [client.get(address).raise_for_status().elapsed.total_seconds() for address in addresses]
        if times:
            report(
                name, first_ms=1000 * times[0], median_ms=1000 * median(times), ratio=median(times) / median(searches)
            )

    try:
        for path in ("/fix", "/fix/patch", "/prompt", "/browse", "/data/map", "/conversations"):
            screen(path, [path] * 5)
        screen("a decision", linked("/fix", r"/fix/g\w+") + linked("/fix?leads=1", r"/fix/g\w+"))
        screen("a search", [f"/search?{httpx.QueryParams(q=question)}" for question in questions])
        screen("a source", linked("/search?q=travel", r"/source[^\"]+"))
        screen("a topic", linked("/browse", r"/browse/topic/\d+"))
        screen("a person", linked("/browse", r"/browse/entity/\w+"))
    finally:
        call(server, "stop")


if __name__ == "__main__":
    main()
