"""The report and the notebooks, the latter through `memlens lab`, in headless Chromium."""

import html
import os
import re
from contextlib import contextmanager
from importlib.resources import files

import nbformat
import polars as pl
import pytest
from chromium import HOSTILE, hover_over_a_dot, watched_page
from nbclient import NotebookClient
from playwright.sync_api import expect

from memlens.report import page as report_page
from memlens.report.notebook import Explorer, Triage, all_rows

NOTEBOOKS = sorted(entry.name for entry in files("memlens.notebooks").iterdir() if entry.name.endswith(".ipynb"))


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (390, "dark")])
def test_the_report_and_its_map(browser, demo, width, scheme):
    with watched_page(browser, viewport={"width": width, "height": 900}, color_scheme=scheme) as page:
        page.goto(demo.home.report.as_uri())
        expect(page.locator("#fix h3").first).to_have_text("Secrets in source files")
        expect(page.locator("#fix h3 code")).to_have_text("memory_search")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        canvas = page.locator("canvas")
        pictures = {canvas.screenshot()}
        for change in (
            lambda: page.select_option("#colour", "date"),
            lambda: page.click("#zoom-in"),
            lambda: page.fill("#filter", "flood"),
        ):
            change()
            pictures.add(canvas.screenshot())
        assert len(pictures) == 4
        page.click("#reset")
        canvas.scroll_into_view_if_needed()
        hover_over_a_dot(page, canvas)
        expect(page.locator("#tip")).to_contain_text(":")
        page.mouse.down()
        page.mouse.up()
        # The click may fall on the name of another topic, which is drawn over the dot.
        topic = page.locator("#match-count").inner_text().partition("matches in ")[2].partition(". The first")[0]
        assert topic in demo.column("select label from topics")
        page.fill("#filter", topic)
        expect(page.locator("#matches cite").first).to_have_text(re.compile(r":\d+$"))
        page.locator("#fix h3 a").nth(3).click()
        opened = page.locator("#findings details[open]")
        expect(opened.locator("summary")).to_be_in_viewport()
        expect(opened.locator(".command")).to_contain_text(f"--home {demo.home.root} review g")


def test_markup_in_a_note_is_shown_as_text_and_a_sample_says_so(browser, project, monkeypatch):
    for subject in ("The walrus ate {} clams", "Invoice {} was paid", "I ran {} laps"):
        project.write(f"<b>{subject[:3]}.md", "".join(f"- {subject.format(n)} {HOSTILE}\n\n---\n" for n in range(12)))
    project.configure(audit={"denylist": ["<script>"]})
    monkeypatch.setattr(report_page, "MAX_POINTS", 20)
    project.run()
    with watched_page(browser) as page:
        page.goto(project.home.report.as_uri())
        expect(page.locator("#fix")).to_contain_text("<script>window.hacked")
        expect(page.locator("#map")).to_contain_text("of the 36 chunks")
        assert page.evaluate("window.hacked") is None and page.locator("img").count() == 0


def test_a_report_for_a_narrower_audience(demo, tmp_path):
    assert demo.json("report", tmp_path / "team.html", "--audience", "shared")["path"] == str(tmp_path / "team.html")
    assert "Tanner" in demo.home.report.read_text() and "Tanner" not in (tmp_path / "team.html").read_text()
    shown = html.unescape((tmp_path / "team.html").read_text())
    sensitive = demo.column(
        "select text from chunks semi join (select unnest(block_ids) as chunk_id from findings where kind = 'sensitive') using (chunk_id) where scope = 'shared'"
    )
    assert sensitive and not [text for text in sensitive if text[:60] in shown]
    (tmp_path / "notes.md").write_text("Mine.")
    assert demo.cli("report", tmp_path / "notes.md").returncode == 2


@pytest.mark.parametrize("is_tiny", [False, True])
def test_the_notebooks_run_on_the_demo_and_on_a_tiny_home(demo, project, tmp_path, monkeypatch, is_tiny):
    if is_tiny:
        project.write("a.md", "One note.")
        project.run("index")
    monkeypatch.setenv("MEMLENS_HOME", str((project if is_tiny else demo.copy(tmp_path / "copy")).home.root))
    notebooks = {name: nbformat.reads((files("memlens.notebooks") / name).read_text(), 4) for name in NOTEBOOKS}
    cells = {name: [cell for cell in one.cells if cell.cell_type == "code"] for name, one in notebooks.items()}
    assert not any("def " in cell.source or cell.outputs for code in cells.values() for cell in code)
    # One kernel, cleared between them, so that the libraries load once.
    together = nbformat.v4.new_notebook()
    together.cells = [cell for code in cells.values() for cell in (*code, nbformat.v4.new_code_cell("%reset -f"))]
    NotebookClient(together, timeout=120).execute(cwd=tmp_path)
    for name, code in cells.items():
        assert all(cell.outputs for cell in code[1:]), name
        shown = [output.data for cell in code for output in cell.outputs if "data" in output]
        assert not any("</" in data["text/plain"] for data in shown if len(data) == 1), f"{name} shows raw markup"


def test_triage_records_decisions(demo, tmp_path):
    memory = demo.copy(tmp_path).memory()
    triage = Triage(memory, "secret")
    for action in ("dismiss", "skip", "resolve"):
        triage.buttons[action].click()
    assert memory.findings.list("secret", "all")["status"].to_list() == ["dismissed", "open", "resolved"]
    triage.buttons["undo"].click()
    assert memory.findings.list("secret", "all")["status"].to_list() == ["dismissed", "open", "open"]


def test_a_double_click_is_one_decision(demo, tmp_path):
    memory = demo.copy(tmp_path).memory()
    triage = Triage(memory, "secret")
    triage.buttons["dismiss"].click()
    triage.buttons["dismiss"].click()
    assert len(memory.findings.list("secret", "dismissed")) == 1


def test_blocking_a_group_takes_its_card_out_of_the_report(demo, tmp_path):
    copy = demo.copy(tmp_path)
    group = copy.memory().findings.groups("junk", tier="sure")["group_id"][0]
    assert group in copy.home.report.read_text()
    copy.json("review", group, "block")
    copy.json("report")
    assert group not in copy.home.report.read_text()


def test_the_notebooks_map_is_coloured_before_its_widget_is_made(demo, monkeypatch):
    import jscatter

    changes = []
    monkeypatch.setattr(jscatter.Scatter, "update_widget", lambda self, name, _: self._widget and changes.append(name))
    explorer = Explorer(demo.memory().topics.points())
    assert explorer.scatter.widget.color_by and explorer.scatter.widget.tooltip_enable and changes == []


def test_every_row_of_a_long_frame_can_be_reached():
    chooser, shown = all_rows(pl.DataFrame({"name": [f"row-{number}" for number in range(450)]})).children
    assert "row-100" in shown.value
    chooser.value = 3
    assert "row-449" in shown.value


@contextmanager
def lab(project):
    own = {"JUPYTER_TOKEN": "test", "JUPYTER_CONFIG_DIR": str(project.folder / "jupyter")}
    with project.serving("lab", "--no-browser", env=os.environ | own) as address:
        yield address


@pytest.mark.slow
def test_the_explorer_in_jupyterlab(browser, demo, tmp_path):
    project = demo.copy(tmp_path)
    project.home.notebooks.mkdir()
    (project.home.notebooks / NOTEBOOKS[0]).write_text("edited")
    with lab(project) as address, watched_page(browser, viewport={"width": 1300, "height": 1300}) as page:
        assert (project.home.notebooks / NOTEBOOKS[0]).read_text() == "edited"
        page.set_default_timeout(90_000)
        page.goto(f"{address}/doc/tree/2-topics.ipynb?token=test")
        page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
        page.get_by_role("menuitem", name="Run").click()
        page.get_by_text("Run All Cells", exact=True).click()
        page.get_by_text("Python 3 (ipykernel) | Busy").wait_for()
        page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
        page.locator(".jp-WindowedPanel-outer").evaluate("panel => panel.scrollTo(0, 0)")
        canvas = page.locator(".jp-OutputArea canvas").first
        canvas.scroll_into_view_if_needed()
        page.wait_for_timeout(2000)
        hover_over_a_dot(page, canvas)
        page.locator('div[style*="opacity: 1"]', has_text="Topic").wait_for()
        page.mouse.move(0, 0)
        page.wait_for_timeout(500)
        before = canvas.screenshot()
        page.get_by_role("button", name="finding").click()
        page.wait_for_timeout(1500)
        assert canvas.screenshot() != before

        box = canvas.bounding_box()
        corners = [
            (box["x"] + box["width"] * x, box["y"] + box["height"] * y)
            for x, y in ((0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7), (0.3, 0.32))
        ]
        page.mouse.move(*corners[0])
        page.mouse.down()
        page.wait_for_timeout(2000)
        for corner in corners[1:]:
            page.mouse.move(*corner, steps=8)
            page.wait_for_timeout(100)
        page.mouse.up()
        page.get_by_text("chunks selected").wait_for()
        page.locator(".cm-content", has_text="explorer.selection.select").click()
        page.keyboard.press("Control+Enter")
        page.locator(".jp-OutputArea table.dataframe tbody tr").first.wait_for()
