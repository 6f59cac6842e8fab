"""Hear from the operating system that a corpus may have changed. It only makes the next look come sooner."""

import threading
from contextlib import suppress
from pathlib import Path

import watchfiles

_QUIET_MILLISECONDS, _LONGEST_BURST_MILLISECONDS = 50, 500


class FileEvents:
    def __init__(self, home: Path) -> None:
        self.happened = threading.Event()
        self._home, self._stop = home, threading.Event()
        self._roots: set[Path] = set()

    def listen_to(self, roots: set[Path]) -> None:
        if roots != self._roots:
            self._stop.set()
            self._roots, self._stop = roots, threading.Event()
            threading.Thread(target=self._listen, args=(roots, self._stop), daemon=True).start()

    def _listen(self, roots: set[Path], stop: threading.Event) -> None:
        # A system may have no watches left, or a network disk no events. The regular looks go on regardless.
        with suppress(OSError, RuntimeError):
            for _ in watchfiles.watch(
                *roots,
                watch_filter=lambda _, path: (
                    not Path(path).is_relative_to(self._home) and ".git" not in Path(path).parts
                ),
                step=_QUIET_MILLISECONDS,
                debounce=_LONGEST_BURST_MILLISECONDS,
                stop_event=stop,
                ignore_permission_denied=True,
            ):
                self.happened.set()
