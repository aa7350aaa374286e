"""Large work in a child process at low priority, where a crash or greed harms no scan."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

REST_POLL_S = 0.005
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
"""Each further thread reserves memory that counts against the limit."""


def run_module(
    module: str, *arguments: object, given: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Run a module as a program, with `given` as its input, and return its status and output."""
    with _start(module, arguments) as child:
        output, _ = child.communicate(given)
    return subprocess.CompletedProcess(child.args, child.returncode, output)


def _start(module: str, arguments: tuple[object, ...]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        env=os.environ | ONE_THREAD,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def limit_this_process(time_limit_s: int, memory_limit_mb: int) -> None:
    """Limit time and memory. With no handler, the alarm ends even work that is stuck in C."""
    import resource

    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(time_limit_s)
    os.nice(10)  # scans come first
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (memory_limit_mb * 1_000_000,) * 2)
        with suppress(OSError):  # on a Pi with less memory than the limit, this process goes first
            Path("/proc/self/oom_score_adj").write_text("1000")


def run_giving_way(
    module: str,
    *arguments: object,
    must_rest: Callable[[], bool],
    heard: Callable[[bytes], None] = lambda _: None,
) -> subprocess.CompletedProcess[bytes]:
    """As `run_module`, but the program stands still while `must_rest` says so.

    Low priority alone still leaves it a share of the caches, and of a busy processor. `heard`
    is given all that it has printed so far.
    """
    with _start(module, arguments) as child:
        while True:
            try:
                output, _ = child.communicate(timeout=REST_POLL_S)
                return subprocess.CompletedProcess(child.args, child.returncode, output)
            except subprocess.TimeoutExpired as running:
                heard(running.output or b"")
            if must_rest():
                child.send_signal(signal.SIGSTOP)
                try:
                    while must_rest():
                        time.sleep(REST_POLL_S)
                finally:
                    child.send_signal(signal.SIGCONT)
