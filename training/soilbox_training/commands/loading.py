"""PyTorch takes seconds to load, so a command imports it only once its arguments have passed."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """For large imports. What they make lasts, and searching it for garbage doubles their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
