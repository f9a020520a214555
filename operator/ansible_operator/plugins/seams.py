"""The one way in which a private name of Ansible is replaced, so that a moved one is noticed at start."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
_replaced: list[tuple[Any, str, Any]] = []


def require(owner: Any, *names: str) -> None:
    """For those that a hook reads only when it is called."""
    for name in names:
        if not hasattr(owner, name):
            title = getattr(owner, "__name__", type(owner).__name__)
            raise RuntimeError(f"{title}.{name} is gone; this version of Ansible is not supported")


def replace(owner: Any, name: str, value: Any) -> None:
    require(owner, name)
    _replaced.append((owner, name, getattr(owner, name)))
    setattr(owner, name, value)


def around(owner: Any, name: str) -> Callable[[F], F]:
    """Replace `owner.name` with the decorated function, which gets the original as its first argument."""
    original = getattr(owner, name, None)

    def install(replacement: F) -> F:
        def hook(*args: Any, **kwargs: Any) -> Any:
            return replacement(original, *args, **kwargs)

        replace(owner, name, hook)
        return replacement

    return install


@contextmanager
def all_or_none() -> Iterator[None]:
    """After an error, what was replaced within is put back."""
    before = len(_replaced)
    try:
        yield
    except Exception:
        while len(_replaced) > before:
            setattr(*_replaced.pop())
        raise
