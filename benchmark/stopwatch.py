"""Runs a command and writes what it cost. A process of its own, as a child inherits its parent's peak of memory."""

import json
import os
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    figures, *command = sys.argv[1:]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - started
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    Path(figures).write_text(json.dumps([seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6]))
    sys.exit(os.waitstatus_to_exitcode(status))
