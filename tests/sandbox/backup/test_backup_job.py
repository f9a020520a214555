"""The commands that make, check and delete a backup, against a real PostgreSQL."""

import hashlib
import shutil

import pytest
import yaml

from support.awx_containers import write_program
from support.backups import FOLDER, Operation, refusal, succeeded
from support.postgres import BINARIES

NAME = FOLDER.removeprefix("/backups/")


def listing(volume):
    return sorted(path.name for path in volume.iterdir())


def test_a_backup_has_upstreams_files_and_a_true_manifest_and_is_made_once(server, database, volume):
    backup = Operation(volume, database, verify=True)
    said = succeeded(backup.backup()).said
    folder = volume / NAME
    assert said == f"folder={FOLDER}\nbytes={(folder / 'tower.db').stat().st_size}\nverification=passed\n"
    manifest = yaml.safe_load((folder / "manifest.yml").read_text())
    assert manifest["sha256"] == {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest()
        for name in ("tower.db", "awx_object", "secrets.yml", "resources.yml", "dump.txt")
    }
    assert server.sql("show server_version").startswith(manifest["postgres_version"])
    assert not any(path.stat().st_mode & 0o007 for path in [folder, *folder.iterdir()])

    server.sql("drop table django_migrations", database)
    assert succeeded(backup.backup()).said == said and listing(volume) == [NAME]


def test_two_backups_of_one_second_get_a_folder_each_and_delete_only_their_own(database, volume):
    first, second = Operation(volume, database), Operation(volume, database)
    succeeded(first.backup())
    (volume / ".incomplete-the-awx-of-a-killed-pod").mkdir()
    (volume / ".incomplete-another-awx").mkdir()
    assert f"folder={FOLDER[:-1]}1\n" in succeeded(second.backup()).said
    succeeded(second.remove(FOLDER))  # a status that points at the other's folder
    assert listing(volume) == [".incomplete-another-awx", NAME]

    (volume / NAME / "manifest.yml").unlink()  # as upstream makes them
    succeeded(first.remove(FOLDER))
    assert listing(volume) == [".incomplete-another-awx"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (
            '[ "$1" != --version ] || exec echo "pg_dump (PostgreSQL) 9.6"',
            "and pg_dump 9.6 is too old for it",
        ),
        ('[ "$1" = --version ] || exec DUMP "$@" >/dev/full', "[VolumeFull] Claim vault is full"),
        (
            '[ "$1" = --version ] || { DUMP "$@" | head -c -20; exit; }',
            "[BackupDamaged] The new dump cannot be read",
        ),
        (
            '[ "$1" = --version ] || exec DUMP "$@" --exclude-table=django_migrations',
            "has no django_migrations",
        ),
    ],
    ids=["old client", "full volume", "cut short", "not AWX's"],
)
def test_a_failed_dump_leaves_nothing_and_says_why(database, volume, tmp_path, script, said):
    real = str(BINARIES.parent / "pg_dump")
    write_program(tmp_path, "pg_dump", f'{script}\nexec DUMP "$@"'.replace("DUMP", real))
    assert said in refusal(Operation(volume, database, programs=tmp_path).backup())
    assert listing(volume) == []


def test_a_wrong_password_is_told_in_libpqs_words(database, volume):
    done = Operation(volume, database | {"password": "wrong"}).backup().done
    assert done.returncode and "password authentication failed" in done.stderr and listing(volume) == []


def test_a_dump_that_does_not_restore_is_kept_and_marked(server, database, volume):
    server.sql(
        "create table main_odd as select 1 as n;"
        "create function allowed() returns bool language sql as 'select true';"
        "alter table main_odd add check (allowed());"
        "create or replace function allowed() returns bool language sql as 'select false'",
        database,
    )
    said = succeeded(Operation(volume, database, verify=True).backup()).said
    assert "verification=failed: pg_restore: error: COPY failed" in said
    assert yaml.safe_load((volume / NAME / "manifest.yml").read_text())["verification"].startswith("failed")


def test_options_are_words_and_the_data_can_be_left_out(database, volume, tmp_path):
    suffix = f"--exclude-table-data 'main_event*' '--exclude-table=\"$(touch {tmp_path}/ran)\"'"
    succeeded(Operation(volume, database, pg_dump_suffix=suffix, use_db_compression=False).backup())
    dump = (volume / NAME / "tower.db").read_bytes()
    assert b"0195_EE" in dump and "tüft".encode() not in dump and not (tmp_path / "ran").exists()

    shutil.rmtree(volume / NAME)
    unreachable = Operation(volume, database | {"port": "1"}, postgres_skip_data=True)
    assert "bytes=0" in succeeded(unreachable.backup()).said
    assert succeeded(unreachable.check()).offered.keys() == {
        "awx_object",
        "secrets.yml",
        "resources.yml",
        "manifest.yml",
        "dump.txt",
    }
    assert "set postgres_skip_data" in refusal(Operation(volume).check())


def test_the_check_names_each_kind_of_damage(database, volume, tmp_path):
    operation = Operation(volume, database)
    succeeded(operation.backup())
    facts = succeeded(operation.check()).facts
    assert (facts.schema, facts.migration) == ("public", "0195")
    assert f"[BackupMissing] Claim vault has no folder monday; its newest backups are: {NAME}" in refusal(
        operation.check("/backups/monday")
    )

    shutil.copytree(volume / NAME, tmp_path / "outside")
    (volume / "link").symlink_to(tmp_path / "outside")
    assert "is a link that leaves /backups" in refusal(operation.check("/backups/link"))

    dump = volume / NAME / "tower.db"
    dump.write_bytes(dump.read_bytes()[:-20])
    assert "tower.db differs from its checksum" in refusal(operation.check())
    (volume / NAME / "manifest.yml").unlink()
    assert "tower.db is cut short" in refusal(operation.check())
    (volume / NAME / "secrets.yml").unlink()
    assert "it has no secrets.yml" in refusal(operation.check())
