import pytest

from support.backups import DATA


@pytest.fixture
def volume(tmp_path):
    (tmp_path / "volume").mkdir()
    return tmp_path / "volume"


@pytest.fixture
def database(server):
    connection = server.new_database()
    server.sql(DATA, connection)
    return connection
