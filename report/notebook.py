"""What the notebooks use: the interactive map, the triage form, and a few views of results."""

import html
import time
from collections.abc import Sequence
from typing import Any

import ipywidgets as widgets
import polars as pl
from IPython.display import HTML, display
from markupsafe import Markup

from ..query import Hit, Memory, UsageError
from . import charts, knowledge, responses
from .charts import GREY, PALETTE
from .history import size_chart, trend_sentence
from .templating import plural

__all__ = [
    "Explorer",
    "Triage",
    "all_rows",
    "closer_look",
    "compare_modes",
    "hits_table",
    "knowledge_graph",
    "rate_chart",
    "show_entity",
    "show_exchange",
    "show_full_text",
    "show_person",
    "themes_over_time",
    "topic_review",
]

_COLOURINGS = ("theme", "topic", "date", "source", "finding")
_LEGEND_ENTRIES, _ROWS_ON_A_PAGE = 16, 200
# A second press of the same button within this time is a double click.
_DOUBLE_CLICK_SECONDS = 0.7


def show_full_text() -> None:
    """Polars shortens text and tables by default, which hides what these notebooks are for."""
    pl.Config(
        fmt_str_lengths=200,
        tbl_rows=20,
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        float_precision=2,
    )


def all_rows(frame: pl.DataFrame) -> Any:
    """Show a frame in a box that scrolls, in pages if it is long. Polars alone hides the middle of one."""

    def page(number: int) -> str:
        with pl.Config(tbl_rows=-1):
            table = frame.slice((number - 1) * _ROWS_ON_A_PAGE, _ROWS_ON_A_PAGE)._repr_html_()
        return f'<div class="jp-RenderedHTMLCommon mathjax_ignore" style="max-height:480px;overflow:auto">{table}</div>'

    if len(frame) <= _ROWS_ON_A_PAGE:
        return HTML(page(1))
    pages, shown = -(-len(frame) // _ROWS_ON_A_PAGE), widgets.HTML(page(1))
    chooser = widgets.BoundedIntText(1, min=1, max=pages, description=f"Page of {pages}")
    chooser.observe(lambda change: setattr(shown, "value", page(change["new"])), "value")
    return widgets.VBox([chooser, shown])


def themes_over_time(topics: pl.DataFrame, weekly: pl.DataFrame) -> HTML:
    """From `Memory.topics.list()` and `.weekly()`."""
    return HTML(charts.themes_over_time(topics, weekly))


def prompt_over_time(memory: Memory) -> HTML:
    """The size of each agent's prompt files, and where it is heading."""
    sizes = memory.history.prompt_sizes()
    chart = size_chart(sizes) or "No prompt has changed on two days yet. Keep the notes in Git, or run memlens daily."
    return HTML(Markup("<p>{}</p>{}").format(trend_sentence(sizes, memory.history.growth()), chart))


def rate_chart(rates: pl.DataFrame, annotations: pl.DataFrame | None = None) -> HTML:
    """From `Memory.responses.rates()`, and for days or weeks `.annotations()`."""
    return HTML(responses.rate_chart(rates, annotations))


def knowledge_graph(memory: Memory) -> HTML:
    return HTML(knowledge.knowledge_graph(memory))


class Explorer:
    """A map of chunks, from `Memory.topics.points()`. `selection` is the lassoed rows."""

    def __init__(self, points: pl.DataFrame) -> None:
        self.points, self.scatter = points, None
        if points.is_empty():
            self.widget: Any = widgets.Label(
                "There is no map, because there are no topics. `memory.topics.status()` says why."
            )
            return
        import jscatter

        shown = points.select(
            "x",
            "y",
            "text",
            *(pl.col(name).cast(pl.Categorical) for name in ("theme", "topic", "finding")),
            source=pl.concat_str("agent", "corpus", "kind", separator=" · ").cast(pl.Categorical),
            date=pl.col("event_time").dt.strftime("%Y-%m").fill_null("undated").cast(pl.Categorical),
        )
        self._frame = shown.to_pandas()
        for name in _COLOURINGS:
            column = self._frame[name].cat.remove_unused_categories()
            self._frame[name] = column.cat.reorder_categories(
                sorted(column.cat.categories) if name == "date" else list(column.value_counts().index)
            )
        # All of it is set before the widget is made. A change that is sent while the browser still loads it is lost.
        colours = self._colours("theme")
        settings: Any = {
            "height": 560,
            "axes": False,
            "size": 5 if len(points) < 5000 else 3,
            "opacity": 0.8,
            "color_by": "theme",
            "color_map": colours,
            "legend": len(colours) <= _LEGEND_ENTRIES,
            "tooltip": True,
            "tooltip_properties": ["topic", "date", "finding"],
            "tooltip_preview": "text",
            "tooltip_preview_text_lines": 6,
            "tooltip_histograms": False,
            "tooltip_size": "medium",
        }
        self.scatter = jscatter.Scatter("x", "y", self._frame, **settings)
        choice = widgets.ToggleButtons(options=_COLOURINGS, description="Colour by", style={"button_width": "90px"})
        choice.observe(lambda change: self.colour_by(change["new"]), "value")
        self._count = widgets.Label("Scroll to zoom. To lasso, press and hold until the ring closes, then drag.")
        self.scatter.widget.observe(self._count_selection, "selection")
        self.widget = widgets.VBox([choice, self.scatter.show(), self._count])

    def _colours(self, name: str) -> dict[str, str]:
        from matplotlib import colormaps, colors

        values = list(self._frame[name].cat.categories)
        ramp = [colors.to_hex(colormaps["viridis"](0.9 * at / max(1, len(values) - 1))) for at in range(len(values))]
        chosen = ramp if name == "date" else [PALETTE[at % len(PALETTE)] for at in range(len(values))]
        return {
            value: GREY if value in ("none", "undated") else colour
            for value, colour in zip(values, chosen, strict=True)
        }

    def colour_by(self, name: str) -> None:
        if self.scatter:
            colours: Any = self._colours(name)
            self.scatter.color(by=name, map=colours)
            self.scatter.legend(len(colours) <= _LEGEND_ENTRIES)

    @property
    def selection(self) -> pl.DataFrame:
        rows: Any = self.scatter.selection() if self.scatter else []
        return self.points[[int(row) for row in rows]] if len(rows) else self.points.clear()

    def _count_selection(self, _: object) -> None:
        self._count.value = f"{plural(len(self.selection), 'chunk')} selected. The next cell shows the selection."

    def _ipython_display_(self) -> None:
        display(self.widget)


class Triage:
    """Go through open findings one at a time, the sure ones first. Each button records a decision in the journal."""

    def __init__(
        self, memory: Memory, kinds: Sequence[str] | str | None = None, group: str | None = None, tier: str = "all"
    ) -> None:
        self._findings, self._queue = (
            memory.findings,
            memory.findings.list(kinds, group=group, tier=tier, best_leads=not group).to_dicts(),
        )
        self._card, self._note = widgets.HTML(), widgets.Text(placeholder="Note (optional)")
        self._whole_group = widgets.Checkbox(description="Apply to its whole group", indent=False)
        self.buttons = {
            action: widgets.Button(description=action.capitalize())
            for action in ("resolve", "dismiss", "defer", "block", "skip")
        }
        for action, button in self.buttons.items():
            button.on_click(lambda _, action=action: self._act(action))
        self.buttons["undo"] = widgets.Button(description="Undo", disabled=True)
        self.buttons["undo"].on_click(lambda _: self._undo())
        self._done = widgets.HTML()
        self._history: list[tuple[str, list[dict[str, Any]], list[dict[str, Any]]]] = []
        """For each decision: its action, its findings, and the queue before it."""
        self._last_press = ("", 0.0)
        self._controls = widgets.VBox(
            [widgets.HBox([self._note, self._whole_group]), widgets.HBox(list(self.buttons.values()))]
        )
        self._show()

    def _is_double_click(self, action: str) -> bool:
        return action == self._last_press[0] and time.monotonic() - self._last_press[1] < _DOUBLE_CLICK_SECONDS

    def _act(self, action: str) -> None:
        if self._is_double_click(action) or not self._queue:
            return
        key, first = "group_id" if self._whole_group.value else "finding_id", self._queue[0]
        if action != "skip":
            self._findings.review(first[key], action, str(self._note.value))
        self._history.append((action, [one for one in self._queue if one[key] == first[key]], self._queue))
        self._queue = [finding for finding in self._queue if finding[key] != first[key]]
        self._note.value, self._whole_group.value = "", False
        self._finish(action, f"{action.capitalize()}: {first['cause']} ({first['path']}:{first['start_line']})")

    def _undo(self) -> None:
        if self._is_double_click("undo") or not self._history:
            return
        action, findings, self._queue = self._history.pop()
        for finding in findings if action != "skip" else ():
            self._findings.review(finding["finding_id"], "reopen")
        self._finish("undo", f"Undone: {action}")

    def _finish(self, action: str, sentence: str) -> None:
        self._done.value, self.buttons["undo"].disabled = f"<i>{html.escape(sentence)}</i>", not self._history
        self._show()
        # From now and not from the press, since the second click waits in line while the first is handled.
        self._last_press = action, time.monotonic()

    def _show(self) -> None:
        if not self._queue:
            self._card.value = "No open findings are left."
            return
        shown = {name: html.escape(str(value)) for name, value in self._queue[0].items()}
        self._card.value = (
            "<b>{kind}: {cause}</b> (confidence {confidence}, {left:,} left)<br><code>{path}:{start_line}</code>"
            '<blockquote class="tex2jax_ignore mathjax_ignore" style="white-space:pre-line">{evidence}</blockquote>{suggested_fix}'
        ).format(**shown, left=len(self._queue))

    def _ipython_display_(self) -> None:
        display(widgets.VBox([self._controls, self._done, self._card]))


def topic_review(memory: Memory, topic_id: int | None = None) -> None:
    """Of the largest topic, unless another is named."""
    largest = memory.topics.list().filter(level="topic")["topic_id"]
    if topic_id is None and largest.is_empty():
        print(memory.topics.status()["summary"])
        return
    review = memory.topics.review(largest[0] if topic_id is None else topic_id)
    print(f"Topic {review['topic_id']}: {review['label']}")
    display(
        pl.concat(
            review[name].select(pl.lit(name).alias("sample"), "membership", "text")
            for name in ("typical", "borderline")
        )
    )
    if review["shared_defects"]:
        display(pl.DataFrame(review["shared_defects"]))
    else:
        print("They share no defect.")


def closer_look(memory: Memory, points: pl.DataFrame, **settings: Any) -> pl.DataFrame | None:
    """Topics fitted on these points alone, or on all chunks if there are none. Nothing published changes."""
    try:
        topics, _ = memory.topics.try_fit(points["chunk_id"] if len(points) else None, **settings)
    except UsageError as error:
        print(error)
        return None
    return topics.select("label", "size", "outliers")


def hits_table(hits: Sequence[Hit]) -> pl.DataFrame:
    """With `explain=True`, each part of the score is a column."""
    return pl.DataFrame(
        [{"score": hit.score, "text": hit.text, **(hit.explanation or {}), "chunk_id": hit.chunk_id} for hit in hits]
    )


def compare_modes(memory: Memory, query: str, k: int = 5) -> pl.DataFrame:
    ways: dict[str, Any] = {
        "vector": {"mode": "vector"},
        "keyword": {"mode": "keyword"},
        "fused": {"rerank": False},
        "reranked": {},
    }
    found = {name: [hit.text for hit in memory.search(query, k, **options)] for name, options in ways.items()}
    return pl.DataFrame({name: texts + [""] * (k - len(texts)) for name, texts in found.items()}).with_row_index(
        "rank", 1
    )


def show_exchange(memory: Memory, exchange_id: str | None = None) -> None:
    """Of the newest shortfall, unless another is named."""
    shortfalls = memory.responses.list("shortfall")["exchange_id"]
    if exchange_id is None and shortfalls.is_empty():
        print("No exchange is a shortfall.")
        return
    exchange = memory.responses.get(exchange_id or shortfalls[0])
    print(f"Outcome: {exchange['outcome']}, by {exchange['basis']}.", (exchange["gap"] or {}).get("explanation", ""))
    display(pl.DataFrame(exchange["messages"]).select("part", "speaker", "text"))


def show_person(memory: Memory, person: str | None = None) -> None:
    """Of whoever has most messages, unless another is named."""
    known = memory.people.list()["person_id"]
    if person is None and known.is_empty():
        print("Nobody is known. People come from the senders in transcripts, or from `memory.people.add`.")
        return
    held = memory.people.about(person or known[0])
    print(
        held["name"],
        *(f"{question}: {state.replace('_', ' ')}" for question, state in held["coverage"].items()),
        sep="\n  ",
    )
    if excerpts := held["evidence"] + held["doubts"] + held["preferences"]:
        shown = pl.DataFrame(excerpts, infer_schema_length=None)
        display(shown.select("question", "score", "speaker", "excerpt", "doubt", "citation"))
    print(
        f"Draft: {held['draft']}\nFrom: {', '.join(held['draft_citations'])}"
        if held["draft"]
        else "There is too little for a draft."
    )


def show_entity(memory: Memory, entity: str | None = None) -> None:
    """Of the one with most claims, unless another is named."""
    known = memory.knowledge.entities()["entity_id"]
    if entity is None and known.is_empty():
        print("There are no entities. `memory.knowledge.add_entity` adds one.")
        return
    page = memory.knowledge.page(entity or known[0])
    print(f"{page['entity'].name} ({page['entity'].type}). Current claims: {len(page['claims'])}.")
    claims = [
        {"claim": claim.text, "evidence": " ".join(one.quote for one in claim.evidence)} for claim in page["claims"]
    ]
    for rows in filter(None, (claims, page["relations"], page["timeline"], page["mentions"][:5])):
        display(pl.DataFrame(rows))
