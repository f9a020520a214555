"""What a backup's Secrets and spec become, and the installer's part. The plans are pure."""

import pytest

from awx_operator.archive.restoration import Restoration
from awx_operator.archive.restore_checks import check_database_is_own, check_room
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import manifest, secret_values
from awx_operator.instance.lock import AWAITS_ANNOTATION, RESTORED_ANNOTATION, Lock
from awx_operator.instance.phases import Restoring
from awx_operator.manifests.backup_files import Snapshot
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.operation_pods import OPERATION_LABEL
from awx_operator.manifests.parts import secret
from support.awx import EXTERNAL_DATABASE
from support.awx_offline import Observed, instance
from support.awx_scene import Scene
from support.backups import saved, snapshot

OLD = snapshot(
    spec={"route_tls_secret": "tls", "idle_deployment": True}, route_tls_secret=saved("tls", crt="old")
)


def restoration(name, *objects, backup=OLD, **overrides):
    live = next((item for item in objects if (item["kind"], item["metadata"]["name"]) == ("AWX", name)), None)
    return Restoration(backup, name, overrides, {}, live, Observed(list(objects)))


def live_secrets():
    values = {"demo-secret-key": "secret_key", "demo-postgres-configuration": "password", "tls": "crt"}
    return [secret(name, {}, {key: b"newer"}) for name, key in values.items()]


def test_in_place_everything_but_the_connection_is_replaced():
    plan = restoration("demo", manifest("AWX", "demo", spec={}), *live_secrets())
    assert plan.replaced.keys() == {"demo-secret-key", "tls"} and "idle_deployment" not in plan.spec
    with pytest.raises(Stalled, match="keeps its database"):
        restoration("demo", manifest("AWX", "demo"), postgres_configuration_secret="other").spec  # noqa: B018


def test_under_a_new_name_nothing_that_the_original_runs_on_is_overwritten():
    original = manifest("AWX", "demo", spec={"route_tls_secret": "tls"})
    plan = restoration("copy", original, *live_secrets())
    assert plan.replaced == {} and "Secret tls differs" in plan.warnings()[0].message
    assert (plan.spec["secret_key_secret"], plan.spec["admin_password_secret"]) == (
        "copy-secret-key",
        "copy-admin-password",
    )
    assert plan.secrets["copy-postgres-configuration"].values["host"] == b"copy-postgres-15"


def test_a_new_instance_overwrites_no_secret_that_someone_else_made():
    plan = restoration("demo", *live_secrets())
    assert (plan.replaced, plan.spec["secret_key_secret"]) == ({}, "demo-secret-key-restored")


def test_a_key_that_another_controller_keeps_is_restored_beside_it():
    key, *_ = live_secrets()
    key["metadata"]["ownerReferences"] = [{"kind": "ExternalSecret", "name": "vault"}]
    plan = restoration("demo", manifest("AWX", "demo", spec={}), key)
    assert (plan.replaced, plan.spec["secret_key_secret"]) == ({}, "demo-secret-key-restored")


def test_a_copy_is_not_restored_into_the_originals_external_database():
    connection = {key: value.encode() for key, value in EXTERNAL_DATABASE.items()}
    cluster, original = (
        Observed([secret("demo-postgres-configuration", {}, connection)]),
        manifest("AWX", "demo"),
    )
    check_database_is_own(Secret("mine", connection | {"database": b"other"}), [original], cluster)
    with pytest.raises(Stalled, match="the database of AWX demo"):
        check_database_is_own(Secret("mine", connection), [original], cluster)


def test_a_volume_without_room_for_the_data_and_its_log_is_refused():
    listing = b"Filesystem 1024-blocks Used Available Capacity Mounted on\n"
    listing += b"/dev/sdb 8000000 5000000 3000000 63% /data\n"
    check_room(instance(), 1900 * 10**6, listing, "")
    with pytest.raises(Stalled, match="has 3072 MB free"):
        check_room(instance(), 2100 * 10**6, listing, "")


def test_an_instance_on_a_fallback_secret_stays_on_the_database_that_was_loaded():
    awx = manifest("AWX", "demo", spec={"postgres_configuration_secret": "late"})
    plan = Restoration(OLD, "demo", {}, {}, awx, Observed([awx]), "demo-postgres-configuration")
    assert plan.spec["postgres_configuration_secret"] == "demo-postgres-configuration"


def in_a_restore(phase, *, holder, **spec):
    scene = Scene(**spec)
    scene.keep("record")
    scene.add(Lock("demo", "AWXRestore", "back", "back", Restoring(phase)).take()["object"])
    if holder:
        scene.add(manifest("AWXRestore", "back"))
    return scene


@pytest.mark.parametrize("auto_upgrade", [True, False])
def test_awx_is_stopped_for_a_restore_and_started_again_without_it(auto_upgrade):
    scene = in_a_restore("loading", holder=True, auto_upgrade=auto_upgrade)
    assert [change["object"].get("spec") for change in scene.keep("record")][-1] == {"replicas": 0}
    assert scene.step("workloads") == scene.step("migration") == scene.step("restore") == []
    assert scene.step("migration_findings")[0].reason == "Restoring"
    del scene.objects["ConfigMap", "demo-operation"]
    assert [change["object"].get("spec") for change in scene.keep("record")][-1] == {"replicas": 1}


def test_a_switch_that_is_cut_short_is_undone_and_one_that_is_made_is_kept():
    scene = in_a_restore("switching", holder=False)
    before = Snapshot("demo", {}, {"demo-secret-key": saved("demo-secret-key", secret_key="first")}, [])
    scene.add(secret("demo-before-restore", {OPERATION_LABEL: "back"}, before.files()))
    scene.secret("demo-secret-key", secret_key="the backup's")
    put_back, end = scene.step("restore")
    assert (secret_values(put_back["object"]), end["mode"]) == ({"secret_key": b"first"}, "delete")

    scene.resource["metadata"]["annotations"] = {RESTORED_ANNOTATION: "back"}
    assert [change["mode"] for change in scene.step("restore")] == ["delete"]
    del scene.objects["ConfigMap", "demo-operation"]
    assert scene.warnings() == "" and scene.step("migration_findings")[0].reason == "Migrating"


@pytest.mark.parametrize("auto_upgrade", [True, False])
@pytest.mark.parametrize("state_is_lost", [True, False])
def test_restored_data_gets_the_backups_key_though_the_status_names_the_old_one(state_is_lost, auto_upgrade):
    scene = Scene(auto_upgrade=auto_upgrade)
    if not state_is_lost:
        scene.keep("record")
    scene.secret("original-secret-key", secret_key="the backup's")
    scene.resource["spec"]["secret_key_secret"] = "original-secret-key"
    scene.resource["metadata"]["annotations"] = {RESTORED_ANNOTATION: "back"}
    assert scene.warnings() == ""
    scene.keep("record")
    assert "fallbacks" not in scene.state
    # Without the state, only the database can vouch for the key.
    asked = str(scene.step("migration")) if state_is_lost else scene.state["key"]
    assert (
        "'KEY_SECRET', 'value': 'original-secret-key'" if state_is_lost else "original-secret-key="
    ) in asked
    assert scene.step("status")["secretKeySecret"] == "original-secret-key"


def test_an_awx_whose_restore_never_finished_does_not_start_by_itself():
    scene = Scene()
    scene.resource["metadata"]["annotations"] = {AWAITS_ANNOTATION: "back"}
    assert scene.step("workloads") == [] and scene.step("migration_findings")[0].reason == "RestoreMissing"
