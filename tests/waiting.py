"""Waiting for another process, with a deadline so that a test fails and does not hang."""

import time


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
