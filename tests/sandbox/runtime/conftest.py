import itertools
from contextlib import ExitStack

import pytest

from support.widgets import workshop


def _show_log(shop, since=0):
    print("".join(shop.operator.output[since:].splitlines(keepends=True)[-150:]))


@pytest.fixture(scope="session")
def common_shop(sandbox, tmp_path_factory):
    with workshop(sandbox, tmp_path_factory.mktemp("shop"), "--max-concurrent-reconciles=4") as shop:
        yield shop


@pytest.fixture
def shop(common_shop):
    """An operator with default settings, which tests share."""
    since = len(common_shop.operator.output)
    yield common_shop
    _show_log(common_shop, since)
    common_shop.clear()
    assert not [log for log in common_shop.operator.logs if "stacktrace" in log]


@pytest.fixture
def open_shop(sandbox, tmp_path):
    """Starts an operator for this test alone."""
    numbers = itertools.count()
    with ExitStack() as stack:

        def start(*flags, folder=None, **options):
            shop = stack.enter_context(
                workshop(sandbox, folder or tmp_path / f"{next(numbers)}", *flags, **options)
            )
            stack.callback(shop.clear)
            stack.callback(_show_log, shop)
            return shop

        yield start
