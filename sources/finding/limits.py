"""Sizes past which input is refused. All lie well above real use."""

from ...store.decoding import UnreadableError

MAX_NOTE_BYTES = 64 << 20
"""Any file that is read whole."""
MAX_LINE_BYTES = 256 << 20
MAX_FRONT_MATTER_CHARACTERS = 64_000
MAX_PDF_BYTES = 512 << 20
MAX_PDF_PAGES = 20_000
MAX_HTML_DEPTH = 5_000
MAX_SHEET_BYTES = 2 << 30
"""A workbook, unpacked."""
MAX_FOLDER_DEPTH = 100
MAX_ARCHIVE_MEMBERS = 200_000
MAX_ARCHIVE_NESTING = 3
MAX_HELD_MEMBER_BYTES = 256 << 20
"""A member of an archive that cannot be streamed, such as another archive."""
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 256 << 20
"""Up to here, any ratio is allowed."""


def check_expansion(expanded: int, compressed: int) -> None:
    if expanded > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * compressed):
        raise UnreadableError(
            "expands_too_far", f"It expands to over {MAX_EXPANSION} times its size. If you trust it, unpack it."
        )


def folders_too_deep() -> UnreadableError:
    return UnreadableError("too_deep", f"Folders are read {MAX_FOLDER_DEPTH} deep. Move the files further up.")


def too_deep() -> UnreadableError:
    return UnreadableError("too_deep", "Its values are nested about 1,000 levels deep or more. Export it again.")


def line_too_long() -> UnreadableError:
    return UnreadableError("too_large", f"A line is longer than {MAX_LINE_BYTES >> 20} MB. Split it.")
