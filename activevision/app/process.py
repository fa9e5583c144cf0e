"""What the command does about signals, and about passwords in its arguments. It imports nothing heavy."""

import math
import os
import re
import signal
import time
from collections.abc import Sequence
from typing import Any, TextIO

# Those that end a process unless caught. After SIGSEGV and its like nothing more can be run.
ENDING = "HUP QUIT TERM USR1 USR2 ALRM VTALRM PROF XCPU POLL PWR STKFLT BREAK"
STOPPING_S = 10.0
TAKE_LOGINS = ("--rig", "--webhook", "--mqtt", "--cluster")
_LIKE_A_URL = re.compile(r"://|^[^/\\]{2,}:.*@|^[\w.:-]+/[^?]*\?.*=", re.DOTALL)


def interrupt_on_signals() -> None:
    """Each must stop the motors just as Ctrl-C does, in a background job too."""
    numbers = [getattr(signal, f"SIG{name}") for name in ENDING.split() if hasattr(signal, f"SIG{name}")]
    numbers += range(getattr(signal, "SIGRTMIN", 1), getattr(signal, "SIGRTMAX", 0) + 1)
    deaf_until_s = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal deaf_until_s
        # A closing terminal sends two, and the second must not cut the stop short.
        if time.monotonic() > deaf_until_s:
            deaf_until_s = time.monotonic() + STOPPING_S
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in numbers:
        if number == signal.SIGTERM or signal.getsignal(number) == signal.SIG_DFL:  # nohup still works
            signal.signal(number, interrupt)


def masked(word: str) -> str:
    """A URL, or what may be one without its scheme, with no password and no query."""
    if not _LIKE_A_URL.search(word) or os.path.lexists(word):
        return word
    start, mark, rest = word.partition("://") if re.match(r"[\w=-]+://", word) else ("", "", word)
    return start + mark + re.sub(r"(?s)\?.*", "?***", re.sub(r"(?s)^([^:@]*):.*@", r"\1:***@", rest))


def without_stray_logins(arguments: Sequence[str]) -> list[str]:
    """A URL in the wrong place would be quoted back as a target, a file or a mistake."""
    return [
        masked(word) if "://" in word and {before, word.partition("=")[0]}.isdisjoint(TAKE_LOGINS) else word
        for before, word in zip(["", *arguments], arguments, strict=False)
    ]


class Discreet:
    """Standard error. The parser may take `--rig` for another option's value, and then quote the URL."""

    def __init__(self, stream: TextIO, arguments: Sequence[str]) -> None:
        self._stream = stream
        self._masks = {
            form: masked(word)
            for word in arguments
            if masked(word) != word
            for form in (word, repr(word)[1:-1])
        }

    def write(self, text: str) -> int:
        for secret, mask in self._masks.items():
            text = text.replace(secret, mask)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
