import asyncio
import os

import pytest
from helpers import MEMLENS, user
from mcp import Client, StdioServerParameters


def talk(project, conversation, *flags):
    async def connect():
        arguments = ["--home", str(project.home.root), "mcp", *flags]
        async with Client(StdioServerParameters(command=MEMLENS, args=arguments, env=dict(os.environ))) as client:
            await conversation(client)

    asyncio.run(connect())


async def reply(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_a_shared_server_from_before_the_first_run_to_a_new_snapshot(project):
    project.configure(hints={"deadline_seconds": 60})
    project.chat("dm", user("My salary is 61k."), key="agent:main:main")
    project.chat("team", user("The standup is at nine every weekday."), key="agent:main:slack:group:g")

    async def conversation(client):
        assert "memlens run" in await refusal(client, "search", query="standup")
        project.build()
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} >= {"search", "get", "hints", "feedback", "status"} and len(tools) == 13
        assert not any({"audience", "agent"} & tool.input_schema["properties"].keys() for tool in tools)

        (hit,) = (await reply(client, "search", query="salary standup", audience="owner"))["hits"]
        assert (await reply(client, "get", citation=hit["citation"]))["text"].endswith("nine every weekday.")
        assert "Nothing indexed" in await refusal(client, "get", citation="agents/main/sessions/dm.jsonl")
        assert "query is empty" in await refusal(client, "search", query=" ")
        assert "less than or equal to 20" in await refusal(client, "search", query="x", k=500)
        assert (await reply(client, "feedback", query="standup", chunk_id=hit["chunk_id"], rating="good"))["done"]
        assert "nine" in (await reply(client, "hints", message="When is the standup?", conversation_id="team"))["text"]

        project.chat("more", user("Lunch is at one."), key="agent:main:slack:group:h")
        project.build()
        assert (await reply(client, "search", query="lunch"))["hits"][0]["text"] == "Lunch is at one."
        assert (await reply(client, "status"))["corpora"][0]["chunks"] == 2

    talk(project, conversation, "--audience", "shared", "--agent", "main")


@pytest.mark.slow
def test_writing_needs_one_flag_and_destroying_a_second_and_both_are_logged(project):
    project.write("2026-03-02.md", "- See [[Gone]] about the kiln.")
    project.refresh()

    async def reading(client):
        assert "Unknown tool" in await refusal(client, "review", target="x", action="dismiss", note="")
        assert "Unknown tool" in await refusal(client, "write_card", action="remember", text="The van is blue.")

    async def writing(client):
        assert await reply(client, "findings", kind="broken_link") == {"rows": [], "total": 0, "leads": 1}
        (group,) = (await reply(client, "findings", kind="broken_link", leads=True))["rows"]
        (finding,) = (await reply(client, "findings", group=group["group_id"]))["rows"]
        assert await reply(client, "review", target=finding["finding_id"], action="dismiss", note="Fine.") == {
            "changed": 1
        }
        assert (await reply(client, "findings", kind="broken_link"))["leads"] == 0
        card = await reply(client, "write_card", action="remember", text="The van is blue.")
        assert (await reply(client, "search", query="van"))["hits"][0]["item_id"] == card["card_id"]
        assert "needs text" in await refusal(client, "write_card", action="correct", target=card["card_id"])
        assert "Unknown tool" in await refusal(client, "forget", action="trash", target=card["card_id"])
        await reply(client, "write_knowledge", action="add_entity", name="Kiln", type="concept")
        await reply(
            client,
            "write_knowledge",
            action="add_claim",
            target="Kiln",
            text="It has a note.",
            citations=["2026-03-02.md:1"],
        )
        assert (await reply(client, "knowledge", action="page", subject="kiln"))["claims"][0][
            "text"
        ] == "It has a note."

    async def destroying(client):
        (card,) = (await reply(client, "cards"))["rows"]
        await reply(client, "forget", action="trash", target=card["card_id"])
        assert (await reply(client, "cards"))["total"] == 0

    talk(project, reading, "--audience", "owner")
    talk(project, writing, "--audience", "owner", "--allow-writes")
    talk(project, destroying, "--audience", "owner", "--allow-writes", "--allow-destructive")
    assert [(row["action"], row["outcome"]) for row in project.json("knowledge", "log")] == [
        ("trash", "done"),
        ("add_claim", "done"),
        ("add_entity", "done"),
        ("correct", "refused"),
        ("remember", "done"),
        ("dismiss", "done"),
    ]
