"""This package's readers, most specific first."""

from ..records import Reader
from . import code, pdf, plain_text, web_pages, word

READERS: tuple[Reader, ...] = (pdf.READER, web_pages.READER, word.READER, code.READER, plain_text.READER)
