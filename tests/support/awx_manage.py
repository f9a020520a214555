"""A recording stand-in for awx-manage, with the outputs and exit codes of AWX 24.6.1.

Its "database" is the JSON file that $AWX_DATABASE names. It runs as a program.
"""

import argparse
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

PATH = Path(os.environ["AWX_DATABASE"])
DATABASE = json.loads(PATH.read_text())
NEWEST_MIGRATION = "0195_EE_permissions"


def options(words, *valued, flags=()):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in valued:
        parser.add_argument(f"--{name}")
    for name in flags:
        parser.add_argument(f"--{name}", action="store_true")
    return parser.parse_args(words)


def migrate(words):
    assert options(words, flags=["noinput"]).noinput
    DATABASE["migration"] = max(DATABASE.get("migration", ""), NEWEST_MIGRATION)


def createsuperuser(words):
    given = options(words, "username", "email", flags=["noinput"])
    if given.username in DATABASE.setdefault("users", {}):
        sys.exit("CommandError: Error: That username is already taken.")
    DATABASE["users"][given.username] = [given.email, os.environ.get("DJANGO_SUPERUSER_PASSWORD")]
    print("Superuser created successfully.")


def unregister_queue(words):
    queue = options(words, "queuename").queuename
    if queue not in DATABASE.get("queues", []):
        print("Instance group doesn't exist")
        sys.exit(1)
    DATABASE["queues"].remove(queue)


def register_default_execution_environments(words, **registry):
    options(words)
    DATABASE["registry"] = registry


def create_preload_data(words):
    # The real one saves the organization first, so the demo data never comes after such a failure.
    DATABASE.setdefault("preloaded", bool(DATABASE.get("users")))
    if not DATABASE.get("users"):
        sys.exit("AttributeError: 'NoneType' object has no attribute 'username'")


def provision_instance(words):
    given = options(words, "hostname", "node_type")
    DATABASE.setdefault("instances", {}).setdefault(
        given.hostname, {"type": given.node_type, "addresses": {}}
    )


def add_receptor_address(words):
    flags = ["peers_from_control_nodes", "is_internal", "canonical"]
    given = options(words, "instance", "address", "port", "protocol", flags=flags)
    if given.address in DATABASE.get("refused_addresses", []):
        print("Error adding receptor address: refused")
        return
    details = [f"{given.protocol}:{given.port}", *(flag for flag in flags if getattr(given, flag))]
    DATABASE["instances"][given.instance]["addresses"][given.address] = details


def deprovision_instance(words):
    DATABASE.get("instances", {}).pop(options(words, "hostname").hostname, None)


def shell(words):
    """Runs the code against the few parts of Django that it may use."""
    if "awx.main.models" in words[1]:
        return  # Code that needs AWX's models is left to the tests in tests/node.
    applied = [("main", DATABASE["migration"])] if "migration" in DATABASE else []
    loader = SimpleNamespace(
        applied_migrations=applied, disk_migrations=[("main", NEWEST_MIGRATION), ("sso", "0999_x")]
    )
    rows = []

    def execute(query, *_):
        rows.append([len(DATABASE.get("users", {})) if "auth_user" in query else DATABASE.get("comment")])

    cursor = SimpleNamespace(execute=execute, fetchone=rows.pop)
    sys.modules["awx"] = SimpleNamespace(__version__="24.6.1")
    sys.modules["django.db"] = SimpleNamespace(connection=SimpleNamespace(cursor=lambda: cursor))
    sys.modules["django.db.migrations.loader"] = SimpleNamespace(MigrationLoader=lambda _: loader)
    sys.modules["django.core.management"] = SimpleNamespace(
        call_command=lambda name, **named: globals()[name]([], **named)
    )
    assert words[0] == "-c"
    exec(words[1], {})


def main(command, *words):
    DATABASE.setdefault("calls", []).append([command, *words])
    try:
        if DATABASE.get("unreachable"):
            sys.exit("django.db.utils.OperationalError: connection failed: Connection refused")
        if "migration" not in DATABASE and command not in ("migrate", "shell"):
            sys.exit("django.db.utils.ProgrammingError: relation does not exist")
        else:
            globals()[command](words)
    finally:
        PATH.write_text(json.dumps(DATABASE))


if __name__ == "__main__":
    main(*sys.argv[1:])
