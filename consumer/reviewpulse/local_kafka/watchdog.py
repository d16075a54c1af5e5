"""Kills a broker and deletes its directory when the parent process exits, even on SIGKILL.

Usage: watchdog.py BROKER_PID DIRECTORY. The parent holds the write end of the stdin pipe and never writes
to it, so EOF on stdin means that the parent has exited.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress

if __name__ == "__main__":
    broker_pid, broker_directory = sys.argv[1:]
    sys.stdin.read()
    with suppress(ProcessLookupError):
        os.kill(int(broker_pid), signal.SIGKILL)
    time.sleep(0.5)  # Wait for in-flight writes, which could recreate a deleted file.
    shutil.rmtree(broker_directory, ignore_errors=True)
