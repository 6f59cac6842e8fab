"""Recognise Ctrl-C, which libraries turn into errors of their own, so that it is never taken for a fault."""

import os
import signal
import sys
import threading
from typing import Any


def names_interrupt(class_name: str | None, message: str) -> bool:
    """DuckDB raises a plain RuntimeError, and Dagster replaces KeyboardInterrupt while a step runs."""
    if class_name == "RuntimeError":
        return message.strip().endswith("Query interrupted")
    return class_name in ("KeyboardInterrupt", "DagsterExecutionInterruptedError")


def is_interrupt(error: BaseException | None) -> bool:
    while error and not names_interrupt(type(error).__name__, str(error)):
        error = error.__context__
    return error is not None


def raise_if_interrupt(error: BaseException) -> None:
    """For code that catches every error and goes on."""
    if is_interrupt(error):
        raise KeyboardInterrupt from None


def resend_lost_interrupts() -> None:
    """Python drops an exception that is raised inside a finaliser, and the command would carry on."""

    def hook(unraisable: Any) -> None:
        if is_interrupt(unraisable.exc_value):
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        else:
            sys.__unraisablehook__(unraisable)

    sys.unraisablehook = hook
