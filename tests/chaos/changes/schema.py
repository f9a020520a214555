"""A simulated schema, with the columns that the real scripts read, and its simulated migrations."""

import json

from awx_operator.manifests.names import Names
from support.encryption import decrypted, encrypted

NAME = "shop"
NAMES = Names(NAME)
_PLAIN = "a password"
# Each stored value, with what besides the secret key goes into its key.
VALUES = """
    select inputs::text, id || 'password' from main_credential
    union all select value, id || 'value' from conf_setting
    union all select extra_data::text, 'value' from main_schedule order by 2"""
VERSIONS = "select name from django_migrations where app = 'simulated' order by id"
_STORED = 4

_FIRST = """
begin;
create table django_migrations (
    id serial primary key, app text, name text, applied timestamptz default now());
insert into django_migrations (app, name) values ('main', '0195_EE_permissions'), ('simulated', :'version');
create table main_credential (id serial primary key, inputs jsonb);
insert into main_credential (inputs) values (:'first'), (:'second');
create table main_note (id serial primary key, line text);
create table conf_setting (id serial primary key, key text, value text);
insert into conf_setting (key, value) values ('LOG_AGGREGATOR_PASSWORD', :'setting');
create table main_schedule (
    id serial primary key, rrule text, next_run timestamptz, enabled bool, extra_data jsonb);
insert into main_schedule (enabled, extra_data) values (false, :'survey');
create table main_towerschedulestate (schedule_last_run timestamptz);
create table main_notification (status text, created timestamptz);
create table main_instance (hostname text primary key, node_type text, node_state text, capacity int);
create table main_unifiedjob (
    id int primary key, name text, status text, controller_node text default '', finished timestamptz,
    started timestamptz, emitted_events int default 0, host_status_counts jsonb);
commit;
"""
# As Django's, each step commits by itself, and one that is on record is not run again.
_HALF = """
begin;
insert into django_migrations (app, name) values ('simulated', :'version' || ' begun');
create table :"table" as select 1 as id;
commit;
"""
_DAMAGE = "update main_unifiedjob set name = 'mangled';"
_REST = """
begin;
lock table main_note;
update django_migrations set name = :'version' where name = :'version' || ' begun';
commit;
"""
_FAILURE = "update main_note set line = 'mangled'; select 1 / 0;"


def migration(version, applied, key, *, fails):
    """The command of a pod. `applied` are the names in VERSIONS."""
    values = {
        "version": version,
        "first": json.dumps({"password": encrypted(key, 1, "password", _PLAIN)}),
        "second": json.dumps({"password": encrypted(key, 2, "password", _PLAIN)}),
        "setting": json.dumps(encrypted(key, 1, "value", _PLAIN)),
        "survey": json.dumps({"answer": encrypted(key, "", "value", _PLAIN)}),
    }
    if not applied or version in applied:
        steps = "" if applied else _FIRST
    else:
        half = "" if f"{version} begun" in applied else _HALF
        steps = half + (_DAMAGE + _FAILURE if fails else _REST)
    settings = [f"--set={name}={value}" for name, value in (values | {"table": table_of(version)}).items()]
    script = 'printf %s "$0" | psql -Xq --set=ON_ERROR_STOP=1 "$@"'
    return ["sh", "-c", script, steps, *settings]


def table_of(version):
    return f"main_since_{version.replace('.', '_')}"


def opens(key, values):
    """`values` are the rows of VALUES."""
    try:
        return [decrypted(text, key.strip(), salt) for text, salt in values] == [_PLAIN] * _STORED
    except AssertionError:  # of the signature
        return False
