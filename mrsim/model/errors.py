"""The errors that mrsim raises. A wrong argument is a plain ValueError or TypeError."""

from __future__ import annotations

import reprlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mrsim.model.trace import Trace


class MrsimError(Exception):
    """The base of mrsim's own errors."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows: the message holds the student's frames, and ours would bury it."""
        return f"{type(self).__name__}: {self}".splitlines()


class InputError(MrsimError):
    """The input cannot be read as it was asked for."""


class JobFailed(MrsimError):
    """The job ended without a result. `trace` holds what happened until then."""

    def __init__(self, message: str, trace: Trace | None = None) -> None:
        super().__init__(message)
        self.trace = trace


class Misuse(MrsimError):
    """User code broke a rule of MapReduce. It reaches the user inside a `JobFailed`."""


_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 100
_BRIEF.maxdict = _BRIEF.maxlist = _BRIEF.maxtuple = 8
_BRIEF.maxlevel = 3


def brief(value: object) -> str:
    """A repr that is short enough for a message, however large the value."""
    return _BRIEF.repr(value)
