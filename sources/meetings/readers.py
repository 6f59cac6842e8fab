"""This package's readers, most specific first."""

from ..records import Reader
from . import captions, diarization, services

READERS: tuple[Reader, ...] = (
    captions.READER,
    diarization.RTTM_READER,
    services.GRANOLA_READER,
    diarization.WHISPER_READER,
    services.OTTER_READER,
)
