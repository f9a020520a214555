"""These tests need nothing but Python: no server, and no program that has to be fetched."""

import pytest


@pytest.fixture(scope="session")
def sandbox():
    pytest.fail("a test that needs the sandbox belongs in tests/sandbox")


@pytest.fixture(scope="session")
def server():
    pytest.fail("a test that needs PostgreSQL belongs in tests/sandbox")
