"""Errors that a program written for Aer can catch."""

from __future__ import annotations

import functools
import sys
from typing import Any

from qiskit.exceptions import QiskitError

from .._core import Error

# The values of CircuitFaultCode for a state that does not fit, and for an instruction that the method cannot serve.
_MEMORY, _METHOD = 5, 6


@functools.cache
def _error_type(base: type[Exception]) -> type[Error]:
    def reduce(self: Any) -> Any:
        return refusal, self.args, vars(self)

    return type("Error", (Error, base), {"__str__": ValueError.__str__, "__reduce__": reduce})


def refusal(message: str, code: int = 0) -> Error:
    """A warpquest.Error that is a QiskitError too, and an AerError if the program has imported Aer."""
    error = _error_type(getattr(sys.modules.get("qiskit_aer"), "AerError", QiskitError))(message)
    vars(error).update(message=message, cause=message, code=code, instruction=-1)
    return error


def method_failure(message: str) -> Error:
    return refusal(message, _METHOD)


def memory_failure(message: str) -> Error:
    return refusal(message, _MEMORY)


def fails_one_experiment(error: Error) -> bool:
    """Aer reports such faults in the result, and runs the job's other circuits. It raises the rest."""
    return getattr(error, "code", 0) in (_MEMORY, _METHOD)


def is_memory_failure(error: Error) -> bool:
    return getattr(error, "code", 0) == _MEMORY


def reworded(error: Error, subject: str) -> Error:
    """The same fault, blamed on something that the user wrote and not on the library's number for it."""
    code, cause = getattr(error, "code", 0), getattr(error, "cause", None) or str(error)
    if code == _MEMORY and not cause.startswith("Insufficient memory"):
        # Programs look for Aer's first two words.
        cause = f"Insufficient memory: {cause}"
    # An error from this package may already name an instruction inside the subject.
    text = str(error) if isinstance(error, QiskitError) and cause == error.cause else cause
    renamed = refusal(f"{subject}: {text}", code)
    renamed.cause = cause
    return renamed
