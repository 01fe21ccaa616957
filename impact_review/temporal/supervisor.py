"""Run a program until standard input closes: `python supervisor.py PROGRAM [ARGUMENT ...]`.

The kernel closes a pipe however its writer dies, so this outlives a `kill -9` of its parent just
long enough to stop the server. It runs as a script on the standard library alone, to start at once.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

# What the server has acknowledged is already on disk, so cutting its shutdown short loses nothing.
GRACE_SECONDS = 0.25


def supervise(command: list[str]) -> int:
    # Descriptors stay open so that the program holds the lock handed down by the parent.
    program = subprocess.Popen(command, stdin=subprocess.DEVNULL, close_fds=False)
    signal.signal(signal.SIGTERM, lambda *_: program.terminate())
    threading.Thread(target=_stop_when_input_ends, args=(program,), daemon=True).start()
    return program.wait()


def _stop_when_input_ends(program: subprocess.Popen[bytes]) -> None:
    os.read(sys.stdin.fileno(), 1)
    program.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        program.wait(GRACE_SECONDS)
    program.kill()


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[1:]))
