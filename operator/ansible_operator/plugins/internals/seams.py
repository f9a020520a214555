"""The one way in which a private name of Ansible is replaced, so that a moved one fails at start."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def around(owner: Any, name: str) -> Callable[[F], F]:
    """Replace `owner.name` with the decorated function, which gets the original as its first argument."""
    if not callable(original := getattr(owner, name, None)):
        raise RuntimeError(f"{owner.__name__}.{name} is gone; this version of Ansible is not supported")

    def install(replacement: F) -> F:
        def hook(*args: Any, **kwargs: Any) -> Any:
            return replacement(original, *args, **kwargs)

        setattr(owner, name, hook)
        return replacement

    return install
