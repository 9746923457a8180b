"""Tells the person what is going on, on stderr: stdout is kept for results."""

import sys


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
