"""Run a program that answers a prompt, in an empty folder and within a time limit."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .endpoint import UnavailableError


@contextmanager
def empty_folder() -> Iterator[Path]:
    """Yield a private folder in which an agent loads no project's rules and finds no file to act on."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def run_program(
    command: Sequence[str], prompt: str, folder: Path, seconds: float, environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Give the prompt on standard input, where no other user can read it. `environment` is added to ours."""
    try:
        process = subprocess.Popen(
            [shutil.which(command[0]) or command[0], *command[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env={**os.environ, **(environment or {})},
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise UnavailableError(
            f"Cannot run `{command[0]}`: {error.strerror}. Install it, or give its full path in `judge.command`."
        ) from None
    with process:
        try:
            output, errors = process.communicate(prompt, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise UnavailableError(
                f"`{command[0]}` gave no answer in {seconds:g} s. Raise `judge.timeout_seconds`."
            ) from None
        finally:
            if process.returncode is None:
                _kill_with_children(process)
    return subprocess.CompletedProcess(command, process.wait(), output, errors)


def _kill_with_children(process: subprocess.Popen[str]) -> None:
    """A launcher's child would otherwise go on calling the model."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
