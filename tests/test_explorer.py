"""The explorer in Chromium, on a real server."""

import re
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from chromium import HOSTILE, hover_over_a_dot, watched_page
from helpers import MEMLENS, Project
from playwright.sync_api import expect
from test_tidying import KILN, MEMORY, STEPS, answer, furnish, verify

expect.set_options(timeout=60_000)


def address_of(project, *flags):
    return project.cli("explore", "--no-browser", *flags).stdout.strip()


@pytest.fixture(scope="module")
def served(demo, tmp_path_factory):
    copy = demo.copy(tmp_path_factory.mktemp("explorer"))
    copy.configure(serve={"watch": False})
    yield copy
    copy.cli("serve", "--stop")


@contextmanager
def opened(browser, project, *flags, **options):
    with watched_page(browser, **options) as page:
        page.goto(address_of(project, *flags))
        yield page


def test_decisions_by_mouse_and_key_show_in_the_terminal_and_can_be_undone(browser, served):
    def decided():
        return served.memory().findings.list(status="all").filter(status="dismissed")["kind"].to_list()

    with opened(browser, served) as page:
        expect(page.locator("h1")).to_have_text("Secrets in source files")
        assert "key=" not in page.url
        page.get_by_role("button", name="Dismiss all").dblclick()
        expect(page.locator("#toast")).to_contain_text("Dismissed: Secrets")
        expect(page.locator("h1")).to_contain_text("keeps failing")
        assert decided() == ["secret"] * 3
        page.wait_for_timeout(500)
        page.keyboard.press("u")
        expect(page.locator("h1")).to_have_text("Secrets in source files")
        assert decided() == []
        page.keyboard.press("j")
        expect(page.locator("h1")).to_contain_text("keeps failing")
        page.go_back()
        expect(page.locator("h1")).to_have_text("Secrets in source files")
        served.json("review", page.url.rpartition("/")[2], "defer")
        expect(page.locator("section > .actions")).to_contain_text("Deferred.")


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (390, "dark")])
def test_every_screen_leads_to_the_lines(browser, served, width, scheme):
    with opened(browser, served, viewport={"width": width, "height": 900}, color_scheme=scheme) as page:

        def follow(name, shows):
            page.get_by_role("link", name=name).first.click()
            expect(page.locator("main")).to_contain_text(shows)
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        if width < 820:
            page.locator("#decisions summary").click()
        follow("appended again", "Keep the first copy")
        expect(page.locator(".diff del").first).to_contain_text("Saved before compaction")
        follow(re.compile("^Prompt$"), "In every prompt")
        follow("workspace/USER.md", "The host leaves out lines 41 to 42")
        page.locator(".file .text").first.click()
        expect(page.locator("#blame")).to_contain_text("Its file is in every prompt")
        follow(re.compile("^Search$"), "meaning and words")
        page.fill("[name=q]", "how much is the deposit?")
        page.keyboard.press("Enter")
        page.get_by_text("Why it ranks here").first.click()
        page.get_by_role("button", name="Answers it").first.click()
        expect(page.locator("#toast")).to_contain_text("Rated as good")
        follow("workspace/MEMORY.md", "As it was last read")
        expect(page.locator("#cited")).to_be_in_viewport()
        follow(re.compile("^Browse$"), "Changed lately")
        page.locator("#legend button").first.wait_for()
        page.locator("canvas").scroll_into_view_if_needed()
        hover_over_a_dot(page, page.locator("canvas"))
        page.mouse.down()
        page.mouse.up()
        page.locator("#match-count a").click()
        expect(page.locator("main")).to_contain_text("Most typical")
        page.go_back()
        follow("Bea Carvalho", "I run the rental desk")
        follow(re.compile("^Conversations$"), "How the answers went")
        follow("Pelican doesn't fit", "no note recorded it")


def go(page, path):
    page.goto(str(httpx.URL(page.url).join(path)))


def test_a_lost_write_and_a_blame_lead_to_the_marked_call(browser, served):
    with opened(browser, served) as page:
        page.get_by_role("link", name="Writes to memory/").click()
        page.locator(".remedy a").click()
        expect(page.locator("#cited.call.cited")).to_contain_text("It failed: File not found")
        expect(page.locator("#cited")).to_be_in_viewport()
        expect(page.locator("h1 + p")).to_contain_text("26 June 2026")
        assert ".jsonl" not in page.locator("h1").inner_text()
        go(page, "/source?at=workspace/MEMORY.md&line=17")
        page.locator("#blame a", has_text="conversation of").click()
        expect(page.locator("#cited.call.cited")).to_contain_text("MEMORY.md")


def test_names_lead_to_people_and_a_rating_and_the_place_are_kept(browser, served):
    with opened(browser, served, viewport={"width": 1200, "height": 500}) as page:
        go(page, "/search?q=bea+carvalho")
        expect(page.get_by_role("link", name="About Bea Carvalho")).to_be_visible()
        hit = page.locator(".hit").nth(4)
        hit.get_by_role("button", name="Does not").click()
        expect(page.locator("#toast")).to_contain_text("Rated as bad")
        place = page.evaluate("scrollY")
        page.reload()
        assert page.evaluate("scrollY") == place > 0
        hit.locator(".name a").click()
        expect(page.locator("#cited")).to_be_in_viewport()
        page.reload()
        expect(page.locator("#cited")).to_be_in_viewport()
        page.locator(".file .text a", has_text="Bea").first.click()
        expect(page.locator("h1")).to_contain_text("Bea Carvalho")
        page.go_back()
        page.go_back()
        expect(hit.get_by_role("button", name="Does not")).to_have_attribute("aria-pressed", "true")
        go(page, "/source?at=workspace/USER.md:41#cited")
        expect(page.locator("#cited")).to_be_in_viewport()


def test_the_pick_on_the_map_is_kept(browser, served):
    with opened(browser, served) as page:
        go(page, "/browse")
        page.locator("#legend button").first.wait_for()
        page.locator("canvas").scroll_into_view_if_needed()
        hover_over_a_dot(page, page.locator("canvas"))
        page.mouse.down()
        page.mouse.up()
        picked = page.locator("#match-count").inner_text()
        page.locator("#matches a").first.click()
        expect(page.locator("main")).to_contain_text("As it was last read")
        page.go_back()
        expect(page.locator("#match-count")).to_have_text(picked)
        assert "matches in" in picked


def test_a_lead_is_blocked_by_its_button_and_a_heading_counts_every_place(browser, served):
    def blocked():
        return served.column("select count(*) from quarantine where list_contains(reasons, 'blocked_by_review')")[0]

    with opened(browser, served) as page:
        page.get_by_role("link", name="Leads").click()
        page.get_by_role("link", name="Stock phrases").click()
        expect(page.locator("#extent")).to_contain_text("48 places in 20 files")
        page.get_by_role("link", name="Personal details").click()
        page.get_by_role("button", name="Block all").click()
        expect(page.locator("#toast")).to_contain_text("Blocked")
        assert blocked() == 2
        page.wait_for_timeout(500)
        page.keyboard.press("u")
        expect(page.locator("#toast")).to_contain_text("Undone")
        assert blocked() == 0
        go(page, "/passed-over")
        expect(page.locator("main")).to_contain_text("A chunk can have several reasons")


def test_the_header_says_what_runs_what_is_behind_and_what_has_failed(browser, project):
    project.write("MEMORY.md", "- Clay comes monthly.\n")
    project.configure(serve={"watch": False})
    project.audit()
    try:
        with opened(browser, project) as page:
            with project.home.writer_lock(0):
                expect(page.locator("#work")).to_contain_text("Another process is reading")
            project.write("MEMORY.md", "- Clay comes weekly.\n")
            project.build()
            expect(page.locator("#work")).to_have_text("The findings are behind the notes.")
            away = project.root.rename(project.folder / "away")
            page.get_by_role("button", name="Read again").click()
            expect(page.locator("#failure")).to_contain_text("The last run failed")
            away.rename(project.root)
            project.audit()
            expect(page.locator("#failure")).to_be_hidden()
            expect(page.locator("#work")).to_be_hidden()
    finally:
        project.cli("serve", "--stop")


def test_another_audience_sees_its_scope_and_writes_nothing(served):
    address = httpx.URL(address_of(served, "--audience", "shared"))
    origin = f"http://{address.netloc.decode()}"
    with httpx.Client(base_url=origin, follow_redirects=True, trust_env=False) as client:
        assert client.get("/fix").status_code == 401
        assert client.get(str(address).replace("key=shared", "key=owner")).status_code == 401
        policy = client.get(address).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        for path in (
            "/fix?leads=1",
            "/prompt",
            "/browse",
            "/data/map",
            "/search?q=home+address+salary",
            "/passed-over",
        ):
            reply = client.get(path)
            assert reply.status_code == 200 and "Tanner" not in reply.text and "data-post" not in reply.text, path
        for path in (
            "/source?at=workspace/MEMORY.md",
            "/conversations",
            "/fix/patch",
            "/fix/fixes.patch",
            "/v1/status",
        ):
            assert client.get(path).is_client_error, path
        aside = client.get("/passed-over").text
        assert "withheld as sensitive" in aside and "blocked by review" not in aside
        for path, body in (("apply", {"which": "accepted", "effect": ""}), ("take-back", {"record": ""})):
            assert "Only the owner" in client.post(f"/do/{path}", json=body, headers={"Origin": origin}).text
        decision = {"target": "x", "action": "dismiss"}
        assert "Only the owner" in client.post("/do/decide", json=decision, headers={"Origin": origin}).text
        client.get(address_of(served))
        assert (
            client.post("/do/run").status_code
            == client.post("/do/run", headers={"Origin": "http://127.0.0.1:1"}).status_code
            == 403
        )
        assert "must be a date" in client.get("/search?q=a&since=soon").text
        assert "This cannot be shown" in client.get("/browse/topic/none").text


def test_from_an_empty_home_to_an_applied_patch(browser, tmp_path):
    project = Project(tmp_path)
    settings = project.home.settings.read_text()
    project.home.settings.write_text("")
    memory = project.write(
        "MEMORY.md",
        f"# Studio\r\n\r\n- Mail goes through [postbox](postbox.md). {HOSTILE}\r\n- Clay comes monthly.\r\n",
    )
    project.write("SOUL.md", "Be brief.\n")
    try:
        with opened(browser, project) as page:
            expect(page.locator("h1")).to_have_text("No memory has been read yet")
            project.home.settings.write_text(settings + "\n[serve]\nwatch = false\n")
            page.get_by_role("button", name="Read again").click()
            expect(page.locator("#work")).to_contain_text("Reading the memory")
            expect(page.locator(".faulty")).to_contain_text(HOSTILE)
            page.keyboard.press("e")
            page.fill("textarea", "- Mail goes through our own server.")
            page.keyboard.press("Control+Enter")
            expect(page.locator("#toast")).to_contain_text("Edited")
            page.keyboard.press("p")
            command = page.locator("#command").text_content()
            assert page.evaluate("window.hacked") is None and "postbox" in memory.read_text()
    finally:
        project.cli("serve", "--stop")
    subprocess.run(re.sub(r"(?m)^\S+", MEMLENS, command), shell=True, cwd=tmp_path, check=True)
    assert memory.read_bytes() == b"# Studio\r\n\r\n- Mail goes through our own server.\r\n- Clay comes monthly.\r\n"
    assert "postbox" in (project.root / ".memlens-archive/MEMORY.md.txt").read_text()


def test_the_tidy_page_shows_what_goes_and_keeps_a_line(browser, project):
    verify(furnish(project), KILN)
    answer(project, STEPS)
    project.configure(serve={"watch": False})
    project.run()
    try:
        with opened(browser, project) as page:
            page.goto(page.url.split("/fix")[0].rstrip("/") + "/prompt/tidy")
            expect(page.locator("del").first).to_contain_text("The kiln is broken")
            page.get_by_role("button", name="Keep it").click()
            expect(page.get_by_role("button", name="Let it go")).to_be_visible()
            assert {row["line"]: row["fate"] for row in project.json("tidy")["account"]}[5] == "kept"
            page.wait_for_timeout(500)
            page.get_by_role("button", name="Apply it").click()
            expect(page.locator("#applied")).to_contain_text("MEMORY.md")
            assert "Candle overnight" in (project.root / "memory/firing.md").read_text()
            page.wait_for_timeout(500)
            page.get_by_role("button", name="Undo that patch").click()
            expect(page.locator("#toast")).to_contain_text("Taken back")
            assert (project.root / "MEMORY.md").read_text() == MEMORY
    finally:
        project.cli("serve", "--stop")
