"""Find the names of entities in text, with no model."""

import polars as pl

from ...models.words import STOP_WORDS

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"


def _spaced(text: pl.Expr) -> pl.Expr:
    """Every word has a space on each side. In a script with no spaces, every character is a word."""
    apart = text.str.normalize("NFKC").str.replace_all(f"({_UNSPACED})", " $1 ")
    return " " + apart.str.replace_all(r"[^\p{L}\p{N}\p{M}]+", " ").str.strip_chars() + " "


def mentions(entities: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """The rows of `texts` that name an entity, each with its `entity_id` and `entity_scope`.

    A name of one word must be written as it was given, or "Swift" would be found in every swift reply.
    """
    named = entities.select(
        "entity_id", "type", entity_agent="agent", entity_scope="scope", key=pl.concat_list("name", "aliases")
    ).explode("key")
    # A first name is ambiguous only between different full names. Somebody who is listed twice keeps their mentions.
    first_names = named.filter(type="person").with_columns(full="key", key=pl.col("key").str.extract(r"^(\p{Lu}\S+) "))
    first_names = first_names.drop_nulls().filter(pl.col("full").n_unique().over("key") == 1).drop("full").unique()
    names = pl.concat([named, first_names]).with_columns(key=_spaced(pl.col("key")))
    names = names.filter(
        pl.col("key").str.len_chars() > 3, ~pl.col("key").str.strip_chars().str.to_lowercase().is_in(list(STOP_WORDS))
    )
    is_exact = ~pl.col("key").str.strip_chars().str.contains(" ") & (pl.col("key") != pl.col("key").str.to_lowercase())
    found = []
    for group, fold in ((names.filter(is_exact), False), (names.filter(~is_exact), True)):
        keys = group.with_columns(pl.col("key").str.to_lowercase()) if fold else group
        text = _spaced(pl.col("text").str.to_lowercase() if fold else pl.col("text"))
        hits = text.str.extract_many(keys["key"].unique().to_list() or ["\0"], overlapping=True)
        found.append(texts.with_columns(key=hits).drop("text").explode("key").join(keys, on="key"))
    # A person is the same to every agent.
    is_theirs = (pl.col("agent") == pl.col("entity_agent")) | (pl.col("type") == "person")
    return pl.concat(found).filter(is_theirs).drop("key", "type", "entity_agent").unique()
