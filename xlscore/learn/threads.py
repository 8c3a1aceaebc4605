"""Keeps BLAS on one thread for small matrices, where its threads cost more in waiting than they save."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_limits = ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the last thread to leave lifts it."""
    global _users
    with _lock:
        _limits.enter_context(_libraries("cvxopt" in sys.modules).limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


@cache
def _libraries(_with_cvxopt: bool) -> Any:
    """Finding them is slow, and is done again only for cvxopt, which brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
