"""Secrets that are late, lost, unsound or someone else's. The node is simulated."""

import json

import pytest

from support.awx import EXTERNAL_DATABASE, PATIENCE, writes
from support.waiting import eventually

pytestmark = pytest.mark.slow

AWKWARD = "a'b\"c\\d$e&f {{ 6 * 7 }} %s\né"
GENERATED = [
    "demo-admin-password",
    "demo-broadcast-websocket",
    "demo-postgres-configuration",
    "demo-secret-key",
]


def test_named_secrets_are_waited_for_checked_and_never_written(sandbox, operator, awx):
    mark = sandbox.audit_mark()
    awx.create(
        secret_key_secret="vault-key",
        postgres_configuration_secret="vault-db",
        admin_password_secret="vault-admin",
    )
    awx.wait_for("Stalled", "SecretMissing", "Secret vault-db, which postgres_configuration_secret names")
    awx.put_secret("vault-db", EXTERNAL_DATABASE | {"port": "fifty"})
    awx.wait_for("Stalled", "SecretInvalid", "port that is not a number")
    awx.put_secret("vault-db", EXTERNAL_DATABASE | {"password": AWKWARD})
    awx.put_secret("vault-key", {"key": "x"})
    awx.wait_for("Stalled", "SecretInvalid", "Secret vault-key, for secret_key_secret, has no key secret_key")
    assert writes(sandbox, mark, awx.namespace) == []

    holder = awx.get("Secret", "vault-db")["metadata"]
    owner = {"apiVersion": "v1", "kind": "Secret", "name": holder["name"], "uid": holder["uid"]}
    awx.put_secret("vault-key", {"secret_key": "a key"})
    awx.put_secret("vault-admin", {"password": AWKWARD}, ownerReferences=[owner])
    awx.wait_until_ready()

    assert [write for write in writes(sandbox, mark, awx.namespace) if "vault" in write] == []
    assert (
        set(GENERATED) & set(awx.names("Secret")) == {"demo-broadcast-websocket"}
        and awx.names("StatefulSet") == []
    )
    settings = {}
    exec(awx.secret("demo-app-credentials")["credentials.py"], settings)
    assert settings["DATABASES"]["default"]["PASSWORD"] == AWKWARD
    public = (
        json.dumps([awx.list(kind) for kind in ("AWX", "Job", "Deployment", "ConfigMap")]) + operator.output
    )
    assert "$e&f" not in public


def test_a_changed_secret_rolls_just_its_readers(awx):
    awx.put_secret("ldap", {"ldap-ca.crt": "one"})
    awx.put_secret("files", {"mail.py": "A = 1", "other": "1"})
    awx.create(
        ldap_cacert_secret="ldap", extra_settings_files={"secrets": [{"name": "files", "key": "mail.py"}]}
    ).wait_until_ready()

    before = awx.templates()
    awx.put_secret("files", {"mail.py": "A = 1", "other": "2"})
    awx.put_secret("ldap", {"ldap-ca.crt": "two"})
    eventually(lambda: awx.rolled_since(before))
    assert awx.wait_until_ready().rolled_since(before) == {"demo-web"}

    before = awx.templates()
    awx.put_secret("files", {"mail.py": "A = 2"})
    eventually(lambda: awx.rolled_since(before) == {"demo-web", "demo-task"})


def test_a_lost_key_or_password_is_never_generated_again(awx):
    awx.create().wait_until_ready()
    saved = {name: awx.secret(name) for name in GENERATED}
    assert all("ownerReferences" not in awx.get("Secret", name)["metadata"] for name in GENERATED)

    awx.delete("Secret", "demo-admin-password")
    awx.wait_for("Warnings", "SecretMissing", "demo-admin-password")
    awx.delete("Secret", "demo-postgres-configuration")
    awx.wait_for("Stalled", "SecretMissing", "demo-postgres-configuration")
    assert not {"demo-admin-password", "demo-postgres-configuration"} & set(awx.names("Secret"))
    awx.put_secret("demo-postgres-configuration", saved["demo-postgres-configuration"])

    # With the resource and all its records gone, the claim is the evidence.
    awx.delete("AWX", "demo")
    eventually(
        lambda: not awx.names("StatefulSet") and not awx.get("ConfigMap", "demo-operator-state"), PATIENCE
    )
    awx.delete("Secret", "demo-secret-key")
    awx.create().wait_for("Stalled", "SecretMissing", "demo-secret-key")
    awx.put_secret("demo-secret-key", saved["demo-secret-key"])
    awx.wait_until_ready()


def test_turning_garbage_collection_off_disowns_the_generated_secrets(awx):
    def owned():
        return [name for name in GENERATED if awx.get("Secret", name)["metadata"].get("ownerReferences")]

    awx.put_secret("empty-bundle", {"other.crt": "x"})
    awx.create(garbage_collect_secrets=True, bundle_cacert_secret="empty-bundle").wait_until_ready()
    assert owned() == GENERATED
    awx.wait_for("Warnings", "SecretInvalid", "has no key bundle-ca.crt")

    awx.change(
        garbage_collect_secrets=False, bundle_cacert_secret=None, ee_pull_credentials_secret="late"
    ).wait_until_ready()
    assert owned() == []
    awx.wait_for("Warnings", "SecretMissing", "ee_pull_credentials_secret")
    awx.put_secret("late", {"url": "registry.example.org", "username": "u", "password": "registry-password"})
    eventually(
        lambda: (
            "REGISTRY_URL"
            in str([job["spec"]["template"]["spec"]["containers"][0]["env"] for job in awx.list("Job")])
        )
    )
