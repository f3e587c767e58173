"""Linear algebra on one thread."""

import sys
from contextlib import AbstractContextManager
from functools import cache
from typing import Any


def one_thread() -> AbstractContextManager[object]:
    """Threads slow small factorisations down, and their number would change the rounding."""
    limit: AbstractContextManager[object] = _pools("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")
    return limit


@cache
def _pools(with_scipy: bool) -> Any:
    """Those of the libraries that are loaded; scipy brings one of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
