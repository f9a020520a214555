"""What the web and task pods do as they start, on a real kubelet. AWX is the stand-in."""

import pytest

from awx_operator.manifests import keys
from node.cluster import is_ready
from node.lab import STANDIN_NAMES
from support.awx import Awx
from support.awx_cases import rsa_key
from support.waiting import consistently, eventually

pytestmark = pytest.mark.node


def test_liveness_probes_let_programs_start_and_end_a_container_whose_program_has_stopped(operator, awx):
    operator.install()
    timings = {"period": 3, "initial_delay": 0, "failure_threshold": 2}
    awx.apply(**{f"{part}_liveness_{key}": timings[key] for part in ("web", "task") for key in timings})
    eventually(lambda: awx.restarted_containers() or is_ready(awx.get()), timeout=420, interval=1)
    supervisor = [
        "exec",
        "deployment/awx-demo-task",
        "--",
        "supervisorctl",
        "-c",
        "/etc/supervisord_task.conf",
    ]
    consistently(lambda: not awx.restarted_containers(), duration=15, interval=1)

    # This returns after the 30 s for which the program is STARTING.
    awx.kubectl(*supervisor, "restart", "daemons")
    assert awx.restarted_containers() == set()

    awx.kubectl(*supervisor, "stop", "daemons")
    eventually(lambda: awx.restarted_containers() == {"awx-demo-task"}, timeout=90, interval=1)


@pytest.mark.parametrize("build", ["older", "newer"])
def test_the_ca_bundle_is_trusted_with_either_build_of_update_ca_trust(tmp_path, node, operator, awx, build):
    (tmp_path / "Dockerfile").write_text(f"FROM {STANDIN_NAMES['ee']}\nENV STANDIN_TRUST_BUILD={build}\n")
    node.lab.add_image(f"localhost/ee:{build}", tmp_path)
    operator.install()
    certificate = keys.receptor_authority("private", rsa_key("authority"))["tls.crt"].decode()
    Awx(node.client, awx.namespace).put_secret("trust", {"bundle-ca.crt": certificate})
    awx.apply(
        bundle_cacert_secret="trust", init_container_image="localhost/ee", init_container_image_version=build
    ).wait_until_ready()
    for part in ("web", "task"):
        trusted = awx.kubectl(
            "exec", f"deployment/awx-demo-{part}", "--", "cat", "/etc/pki/tls/certs/ca-bundle.crt"
        )
        assert certificate in trusted
