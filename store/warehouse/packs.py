"""A chunk of a note may be a pack of several short blocks. This is the SQL that sees through packs.

Whatever is stored for later (a decision, a quotation, a sighting) names blocks, because a pack's id and text change
when a line is added beside them.
"""


def accepted_blocks(chunks: str = "chunks", packed_blocks: str = "packed_blocks") -> str:
    """Return a subquery with the columns of `chunks` and `served_as`, the id of the chunk that holds the block."""
    return f"""(select *, chunk_id as served_as from {chunks} where block != 'pack' union all from {packed_blocks})"""


ACCEPTED_BLOCKS = accepted_blocks()
CHUNKS_AND_BLOCKS = "(from chunks union all select * exclude (served_as) from packed_blocks)"
"""For looking up an id that may be of either."""
TEXT_KEY = "left(md5(agent || chr(10) || text), 20)"
"""By text and not by chunk, so that renaming a note does not make it new."""
