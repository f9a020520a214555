"""The Jobs' commands against real servers of other versions, with the programs that the operator picks."""

import shutil
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from awx_operator.manifests.instance import major_of
from kube_sandbox.tools import bundle_folder
from support.awx_offline import instance
from support.backups import DATA, Operation, succeeded
from support.postgres import BINARIES, behind_pgbouncer, running_server

pytestmark = pytest.mark.slow


def programs_of(major):
    return BINARIES.parent if major == 15 else bundle_folder(f"postgresql-{major}") / "bin"


def opened_copy(major, folder):
    shutil.copytree(programs_of(major).parent, folder, symlinks=True, dirs_exist_ok=True)
    folder.chmod(0o755)
    return folder / "bin"


@pytest.mark.parametrize(("major", "is_pooled"), [(14, False), (16, True), (18, False)])
def test_a_server_is_backed_up_and_restored_over_itself(volume, major, is_pooled):
    client = programs_of(major_of(instance().client_image(major)))
    # Under root the server runs as nobody, who cannot enter root's cache.
    with TemporaryDirectory() as folder, running_server(opened_copy(major, Path(folder))) as server:
        database = server.new_database("plain")
        server.sql(DATA, database)
        with behind_pgbouncer(database) if is_pooled else nullcontext(database) as connection:
            assert "flaw" not in succeeded(Operation(volume, connection, programs=client).backup()).said
            server.sql("delete from main_event", database)
            restore = Operation(volume, connection, programs=client)
            succeeded(restore.check())
            succeeded(restore.load())
            restore.settle(undo=False)
        assert server.sql("table main_lines", database) == "tüft"
