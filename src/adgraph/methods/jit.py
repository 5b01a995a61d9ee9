"""numba's decorator, with a cache wherever one can be written."""

from collections.abc import Callable
from typing import Any

from numba import njit


def jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Give `options` in the kernel's own file: numba's cache does not see this one change."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # No folder for the cache: a read-only install and no writable home.
            return njit(**options)(function)

    return decorate
