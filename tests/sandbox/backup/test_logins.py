"""Restores through roles and poolers, with a real PostgreSQL and a real PgBouncer."""

import uuid

import pytest

from support.backups import CATALOG, DATA, Operation, refusal, succeeded
from support.postgres import behind_pgbouncer, session
from support.waiting import eventually

OWNERS = "select string_agg(distinct tableowner, ',') from pg_tables where tablename ~ '^(main|django)_'"


def login(server, database, rights='in role :"owner"'):
    name = f"login {uuid.uuid4().hex[:8]}"
    variables = {"name": name, "password": database["password"], "owner": database["username"]}
    server.sql(f"create role :\"name\" login password :'password' {rights}", **variables)
    return database | {"username": name}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["member", "set role", "superuser"])
def test_a_login_that_owns_the_tables_through_a_role_restores_them_to_that_role(
    server, database, volume, kind
):
    member = login(server, database, "superuser") if kind == "superuser" else login(server, database)
    if kind == "set role":
        statement = 'alter role :"name" noinherit; alter role :"name" set role = :\'owner\''
        server.sql(statement, name=member["username"], owner=database["username"])
    succeeded(Operation(volume, member).backup())
    server.sql("update main_event set line = 'later'", database)
    before, restore = server.sql(CATALOG, database), Operation(volume, member)
    with session(member, "listen tasks"):
        assert "[DatabaseInUse]" in refusal(restore.probe(may_end_sessions=False))
        succeeded(restore.load())
    for undo, line in [(True, "later"), (False, "tüft")]:
        restore.settle(undo=undo)
        assert (server.sql("table main_lines", database), server.sql(CATALOG, database)) == (line, before)
        assert server.sql(OWNERS, database) == database["username"]
        if undo:
            succeeded(restore.load())


def test_an_awx_under_another_login_is_noticed_and_a_stranger_is_refused_at_once(server, database, volume):
    with session(database, "listen tasks", "awx-7-dispatcher-demo-task"):
        restore = Operation(volume, login(server, database))
        assert "[DatabaseInUse]" in refusal(restore.probe(may_end_sessions=False))
    stranger = login(server, database, "")
    server.sql('grant all on database :"db" to :"name"', db=database["database"], name=stranger["username"])
    assert "belong to role" in refusal(Operation(volume, stranger).probe())


def test_a_poolers_spare_connections_are_no_users_and_a_client_behind_it_is(server, volume):
    database = server.new_database(awkward="plain")
    server.sql(DATA, database)
    spare = "select count(*) from pg_stat_activity where datname = :'name' and query = 'DISCARD ALL'"
    with behind_pgbouncer(database) as pooled:
        succeeded(Operation(volume, pooled).backup())
        restore = Operation(volume, pooled)
        for statement in ("listen tasks", "select 1"):
            with session(pooled, "select 1"), session(pooled, "select 1"):
                pass
            with session(pooled, statement, "awx-7-dispatcher-demo-task"):
                assert "[DatabaseInUse]" in refusal(restore.probe(may_end_sessions=False))
        eventually(lambda: int(server.sql(spare, name=database["database"])) >= 2)
        succeeded(restore.probe(may_end_sessions=False))
        succeeded(restore.load(may_end_sessions=False))
