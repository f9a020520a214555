"""As whom the pods of backups and restores run, and what they do to a volume. No pod runs here."""

import pytest

from awx_operator.controllers.backup.removal import BackupRemoval
from awx_operator.core.objects import manifest
from awx_operator.manifests.operation_pods import Place
from awx_operator.spec.backup import S3
from awx_operator.spec.environment import Environment
from support.awx_offline import Observed, instance
from support.backups import FOLDER

CHART = {"runAsUser": 0, "runAsGroup": 0, "fsGroup": 0, "fsGroupChangePolicy": "OnRootMismatch"}
DOCKERS = {"postgres_image": "docker.io/library/postgres", "postgres_image_version": "15"}
GROUP = "awx.ansible.com/fs-group"
OURS = {"awx.ansible.com/made-for": "backups"}


def jobs(*objects, s3=None, notes=None, labels=None, groups=frozenset(), **spec):
    """The builder of the Jobs that need no database, as a plan makes it."""
    resource = manifest("AWXBackup", "b", spec={"deployment_name": "demo"})
    resource["metadata"] |= {"uid": "1", "namespace": "team"}
    awx = manifest("AWX", "demo", labels, notes, spec=spec)
    return BackupRemoval(resource, Observed([awx, *objects], groups), Environment({}))._volume_jobs(s3, {})


def pod_of(job):
    return job["spec"]["template"]["spec"]


def claim(notes=None):
    return manifest("PersistentVolumeClaim", "vault", annotations=notes, spec={"volumeName": "v"})


@pytest.mark.parametrize(
    ("objects", "given", "group"),
    [
        ([], {}, 26),
        ([claim(OURS)], {}, 26),
        ([claim(OURS)], {"notes": {GROUP: "2000"}, "security_context_settings": CHART}, 2000),
        ([claim(OURS)], {"security_context_settings": CHART}, 0),
        ([claim(OURS)], {"notes": {GROUP: "none"}}, None),
        ([claim(OURS)], {"notes": {GROUP: "none"}, "security_context_settings": CHART}, None),
        ([claim()], {}, None),
        ([claim()], {"security_context_settings": CHART}, None),
    ],
)
def test_only_a_claim_that_the_operator_made_is_given_to_a_group_unasked(objects, given, group):
    builder, place = jobs(*objects, **given), Place(claim="vault", folder=FOLDER)
    for job in (builder.check(place), builder.removal(place, "")):
        security = pod_of(job).get("securityContext", {})
        assert security.get("fsGroup") == group
        # What an earlier fsGroup has given to that group stays within reach.
        assert group == 26 or 26 in security["supplementalGroups"]


@pytest.mark.parametrize("groups", [set(), {"route.openshift.io"}])
@pytest.mark.parametrize(
    "spec",
    [
        {"security_context_settings": CHART},
        {"security_context_settings": CHART, **DOCKERS},
        {"security_context_settings": CHART, "postgres_security_context_settings": {"fsGroup": 0}},
        {
            "security_context_settings": {"runAsNonRoot": True},
            "postgres_security_context_settings": {"runAsUser": 0},
        },
    ],
)
def test_where_the_awx_asks_for_root_no_container_forbids_it(spec, groups):
    pod = pod_of(jobs(groups=groups, **spec).removal(Place(claim="vault", s3=S3(bucket="b")), ""))
    for container in pod["initContainers"] + pod["containers"]:
        security = pod["securityContext"] | container.get("securityContext", {})
        assert security["runAsUser"] == 0 and not security.get("runAsNonRoot")


def test_where_the_awx_forbids_root_an_image_that_starts_as_root_gets_a_user():
    builder = jobs(security_context_settings={"runAsNonRoot": True}, **DOCKERS)
    assert pod_of(builder.check(Place(claim="vault")))["containers"][0]["securityContext"]["runAsUser"] == 26


@pytest.mark.parametrize(
    ("labels", "chosen", "expected"),
    [(instance().labels, "", "demo"), (instance().labels, "uploader", "uploader"), ({}, "", None)],
)
def test_every_pod_that_reaches_a_bucket_has_the_identity_of_the_upload(labels, chosen, expected):
    s3, identity = S3(bucket="b", service_account=chosen), {"azure.workload.identity/use": "true"}
    account = manifest("ServiceAccount", "demo", labels)
    builder = jobs(account, s3=s3, labels=identity, additional_labels=list(identity))
    for job in (builder.check(Place(s3=s3)), builder.removal(Place(s3=s3), "s3://b/x")):
        assert pod_of(job).get("serviceAccountName") == expected
        assert identity.items() <= job["spec"]["template"]["metadata"]["labels"].items()
