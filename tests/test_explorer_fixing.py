"""Deciding in the explorer, in Chromium. The reader's verdicts are written by the tests."""

import pytest
from helpers import Project
from playwright.sync_api import expect
from test_explorer import opened
from test_tidying import verify

SHELVES = ["oak", "ash", "elm", "yew", "fir", "pine", "teak", "lime", "birch", "beech", "larch"]
PREAMBLE = "The studio's insurance covers the kiln, the wheels, the slab roller and the stock in the back room, " * 9
MEMORY = "\n".join(
    [
        "# Studio\n",
        *(f"- The {wood} shelf stands in the cellar." for wood in SHELVES),
        "\n## Money\n",
        f"- {PREAMBLE}up to 40,000 euros.",
        "\n## Papers\n",
        f"- {PREAMBLE}up to 65,000 euros.\n",
    ]
)


def verdict(line, quote, name, evidence, **more):
    evidence = [dict(zip(("path", "line", "quote"), evidence, strict=True))]
    return {"path": "MEMORY.md", "line": line, "quote": quote, "verdict": name, "confidence": "high"} | {
        "evidence": evidence,
        **more,
    }


@pytest.fixture(scope="module")
def read_studio(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("fixing"))
    project.write("MEMORY.md", MEMORY)
    project.write("SOUL.md", "Be brief.\n")
    project.write("memory/2026-06-05.md", "- Every shelf went up to the loft today.\n")
    moved = ("memory/2026-06-05.md", 1, "Every shelf went up")
    shelves = [
        verdict(
            at, f"The {wood} shelf", "outdated", moved, subject="shelves", rewrite=f"- The {wood} shelf is upstairs."
        )
        for at, wood in enumerate(SHELVES, 3)
    ]
    verify(
        project, *shelves, verdict(17, "40,000 euros", "conflict", ("MEMORY.md", 21, "65,000 euros"), subject="cover")
    )
    project.configure(serve={"watch": False})
    project.run()
    yield project
    project.cli("serve", "--stop")


@pytest.fixture
def studio(read_studio):
    for row in read_studio.findings(status="all"):
        for action in ("resolve", "reopen") if row["status"] != "open" else ():
            read_studio.memory().findings.review(row["finding_id"], action)
    return read_studio


def show(page, subject):
    """It waits for the new page, also where that decision is the one on show."""
    page.locator("h1").evaluate("heading => heading.textContent = ''")
    page.locator(".queue a", has_text=subject).dispatch_event("click")
    expect(page.locator("h1")).to_contain_text(subject)


def act(page, how, said):
    """The page takes one decision at a time, and rests after each."""
    page.locator("#toast span").evaluate("span => span.textContent = ''")
    page.keyboard.press(how) if isinstance(how, str) else how.click()
    expect(page.locator("#toast")).to_contain_text(said)
    page.wait_for_timeout(450)


def type_into(article, text):
    article.get_by_role("button", name="Edit").click()
    article.locator("textarea").fill(text)


def accepted(project):
    return project.memory().findings.patch(accepted=True).diff.decode()


def test_undo_goes_back_step_by_step(browser, studio):
    def statuses():
        return {row["status"] for row in studio.findings(status="all") if "shelves" in row["cause"]}

    with opened(browser, studio) as page:
        show(page, "shelves")
        act(page, "Shift+A", "Accepted")
        show(page, "shelves")
        act(page, "r", "Reopened")
        act(page, "u", "Undone")
        assert statuses() == {"resolved"}
        act(page, "u", "Undone")
        assert statuses() == {"open"}


def test_accepting_above_the_form_takes_the_typed_text(browser, studio):
    with opened(browser, studio) as page:
        show(page, "shelves")
        page.keyboard.press("e")
        act(page, "Control+Enter", "the text as it stands")
        page.keyboard.press("e")
        page.locator("textarea").first.fill("- That shelf was sold.")
        page.keyboard.press("Escape")
        show(page, "cover")
        page.reload()
        show(page, "shelves")
        expect(page.locator("textarea").first).to_have_value("- That shelf was sold.")
        act(page, page.get_by_role("button", name="Accept all"), "Edited")
        assert "+- That shelf was sold." in accepted(studio) and accepted(studio).count("is upstairs") == 10
        act(page, "u", "Undone")
        assert accepted(studio) == ""
        page.get_by_role("button", name="Cancel").click()
        act(page, page.get_by_role("button", name="Accept all"), "Accepted")
        assert accepted(studio).count("is upstairs") == 11


def test_saving_one_form_keeps_the_other_and_reopening_keeps_the_edit(browser, studio):
    with opened(browser, studio) as page:
        show(page, "shelves")
        second, third = page.locator("article").nth(1), page.locator("article").nth(2)
        type_into(second, "- It holds the glazes.")
        type_into(third, "- It holds the tools.")
        act(page, second.get_by_role("button", name="Accept this text"), "Edited")
        expect(second).to_contain_text("Accepted.")
        expect(third.locator("textarea")).to_have_value("- It holds the tools.")
        expect(third.locator("textarea")).to_be_visible()
        act(page, second.get_by_role("button", name="Reopen"), "Reopened")
        expect(second.locator("textarea")).to_have_value("- It holds the glazes.")
        act(page, second.get_by_role("button", name="Accept", exact=True), "Edited")
        assert "+- It holds the glazes." in accepted(studio) and "tools" not in accepted(studio)


def test_deciding_on_the_second_page_keeps_the_place(browser, studio):
    with opened(browser, studio, viewport={"width": 1200, "height": 700}) as page:
        show(page, "shelves")
        page.get_by_role("link", name="More →").click()
        expect(page.locator(".pager")).to_contain_text("6 to 10 of 11")
        last = page.locator("article").last
        name, dismiss = last.get_attribute("id"), last.get_by_role("button", name="Dismiss")
        dismiss.scroll_into_view_if_needed()
        act(page, dismiss, "Dismissed")
        expect(page.locator(".pager")).to_contain_text("6 to 10 of 11")
        assert last.get_attribute("id") == name
        expect(last.get_by_text("Dismissed.")).to_be_in_viewport()
        toast, top = (page.locator(one).bounding_box() for one in ("#toast", ".top"))
        assert toast["y"] + toast["height"] <= top["y"] + top["height"]


def test_the_words_that_differ_are_marked_however_late_they_come(browser, studio):
    with opened(browser, studio) as page:
        show(page, "cover")
        expect(page.locator(".excerpt mark")).to_have_text(["40,000", "65,000"])


def test_on_a_phone_the_decision_is_on_the_first_screen(browser, studio):
    with opened(browser, studio, viewport={"width": 390, "height": 700}) as page:
        show(page, "shelves")
        for part in ("#decisions summary", "h1", ".remedy >> nth=0", "section > .actions"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        page.locator("#decisions summary").click()
        expect(page.locator(".queue a").first).to_be_in_viewport()


def test_the_prompt_screen_shows_verdicts_and_the_share_that_was_read(browser, studio):
    with opened(browser, studio) as page:
        expect(page.locator(".reading")).to_contain_text("A model has read 17 of 17 lines of the prompt")
        page.get_by_role("link", name="Prompt", exact=True).click()
        expect(page.locator(".tag.sure")).to_have_count(12)
        page.get_by_role("link", name="MEMORY.md").click()
        page.locator(".margin a", has_text="conflict").click()
        expect(page.locator("article")).to_contain_text("Its quotations were checked")


def test_a_patch_is_applied_only_as_it_was_shown_and_can_be_undone(browser, studio):
    memory = studio.root / "MEMORY.md"
    with opened(browser, studio) as page:
        show(page, "shelves")
        act(page, "a", "shelves")
        page.keyboard.press("p")
        apply = page.get_by_role("button", name="Apply it")
        apply.evaluate("""button => button.dataset.body = JSON.stringify({which: "accepted", effect: "another"})""")
        act(page, apply, "Nothing was applied")
        assert memory.read_text() == MEMORY
        act(page, apply, "Applied. It changed MEMORY.md")
        assert "cellar" not in memory.read_text()
        act(page, page.get_by_role("button", name="Undo that patch"), "Taken back")
        assert memory.read_text() == MEMORY and not (studio.root / ".memlens-archive").exists()
