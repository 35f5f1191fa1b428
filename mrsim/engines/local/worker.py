"""The program that each worker process runs: take an errand, do it, answer.

Messages are pickles, on the pipes that were its standard input and output. It moves those to
other descriptors first, so that nothing user code prints or reads can disturb them.
"""

import gc
import os
import pickle
import sys
import threading
from queue import SimpleQueue
from typing import IO, Any, NoReturn

from mrsim.engines.local.board import Board, PacedMonitor
from mrsim.engines.local.errands import Clerk
from mrsim.model.garbage import seldom_collected


def main() -> NoReturn:
    board_path, *leftovers = sys.argv[1:]
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)

    def send(message: object) -> None:
        try:
            outgoing.write(pickle.dumps(message))
            outgoing.flush()
        except OSError:
            _leave(leftovers)

    mail: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, mail, leftovers), daemon=True).start()
    gc.freeze()
    monitor = PacedMonitor(Board(board_path), send)
    send("ready")
    clerk = Clerk(pickle.loads(mail.get()), monitor)
    with seldom_collected():
        while True:
            errand = pickle.loads(mail.get())
            monitor.begin()
            answer = clerk.run(errand)
            monitor.pace()
            send(answer)


def _listen(incoming: IO[bytes], mail: SimpleQueue[Any], leftovers: list[str]) -> None:
    """Pass messages on. The pipe closes only when the parent has died, and this must follow it."""
    try:
        while True:
            mail.put(pickle.load(incoming))
    except (EOFError, OSError, pickle.UnpicklingError):
        _leave(leftovers)


def _leave(leftovers: list[str]) -> NoReturn:
    """Clean up for a parent that cannot."""
    import shutil

    from mrsim.engines.local.family import signal_family

    signal_family(os.getpid(), "kill", itself=False)
    for folder in leftovers * 3:  # other workers may still be writing there
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    main()
