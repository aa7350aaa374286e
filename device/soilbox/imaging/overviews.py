"""Small copies of a phone's photos, made without the memory that the whole photo would take."""

import io
import signal
import sys
from typing import BinaryIO

import numpy as np

from soilbox.base.children import limit_this_process, run_module
from soilbox.base.errors import PhotoError
from soilbox.imaging.photos import Pixels, is_heic, read_photo

MAX_HEIC_PIXELS = 26_000_000
"""A recent iPhone's default is 5712 × 4284."""
TIME_LIMIT_S = 60
MEMORY_LIMIT_MB = 900
REFUSED = 3


def read_overview(file: BinaryIO, max_pixels: int, overview_px: int) -> Pixels:
    """As `read_photo` with `overview_px`, in a child process: most formats are decoded whole."""
    limit = MAX_HEIC_PIXELS if is_heic(file) else max_pixels
    file.seek(0)
    done = run_module(
        __name__, TIME_LIMIT_S, MEMORY_LIMIT_MB, limit, overview_px, given=file.read()
    )
    if done.returncode == -signal.SIGALRM:
        raise PhotoError("the file took too long to decode; save it as a JPEG")
    if done.returncode == REFUSED:
        raise PhotoError(done.stdout.decode())
    if done.returncode:
        raise PhotoError("the file could not be decoded; save it as a JPEG")
    return np.load(io.BytesIO(done.stdout))


def _main() -> None:
    """From a photo on standard input to its pixels, or why there are none, on standard output."""
    seconds, megabytes, max_pixels, overview_px = map(int, sys.argv[1:])
    limit_this_process(seconds, megabytes)
    photo, answer = io.BytesIO(sys.stdin.buffer.read()), io.BytesIO()
    try:
        np.save(answer, read_photo(photo, max_pixels, overview_px))
    except PhotoError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(REFUSED)
    sys.stdout.buffer.write(answer.getvalue())


if __name__ == "__main__":
    _main()
