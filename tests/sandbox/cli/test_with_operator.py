"""What the commands foretell, against what the operator then does. One story, since runs are slow."""

import pytest
import yaml

from awx_operator.cli.masking import Masker
from awx_operator.cli.preview.differences import difference
from awx_operator.cli.preview.stage import Effect
from awx_operator.diagnosis.workloads import is_rolled_out
from support.awx import OPERATOR, Awx
from support.awx_cases import replay
from support.waiting import eventually

KINDS = (
    "Deployment",
    "StatefulSet",
    "Service",
    "ServiceAccount",
    "ConfigMap",
    "Secret",
    "Role",
    "RoleBinding",
)


def snapshot(awx):
    return {(kind, item["metadata"]["name"]): item for kind in KINDS for item in awx.list(kind)}


def what_happened(before, after):
    masker, effects = Masker(), [Effect(before.get(key), after.get(key)) for key in before | after]
    found = filter(None, (difference(effect, masker) for effect in effects))
    return {(item.kind, item.name): (item.action, item.restarts, lines(item.diff)) for item in found}


def what_is_foretold(done):
    changes = (item for item in done.json["changes"] if item["kind"] in KINDS)
    return {
        (item["kind"], item["name"]): (item["action"], item["restarts"], lines(item["diff"]))
        for item in changes
    }


def lines(diff):
    """Masks are numbered in the order in which they are met."""
    return [line.partition("[redacted")[0] for line in diff.splitlines()]


@pytest.mark.slow
def test_diff_foretells_a_take_over_and_an_edit_and_status_tells_the_run(
    admin, cluster, namespace, shared, start_operator, tmp_path
):
    case = "14-labels-annotations-env"
    awx = Awx(cluster, namespace, replay(cluster, namespace, case)["metadata"]["name"])
    eventually(lambda: all(map(is_rolled_out, awx.list("Deployment") + awx.list("StatefulSet"))))
    eventually(lambda: all(job["status"].get("succeeded") for job in awx.list("Job")))
    awx.patch(
        "Deployment", "meta-web", {"spec": {"template": {"metadata": {"annotations": {"third": "party"}}}}}
    )

    before, foretold = snapshot(awx), what_is_foretold(admin("diff", "-o", "json"))
    operator = start_operator(OPERATOR)
    awx.wait_until_ready()
    assert foretold == what_happened(before, snapshot(awx))
    assert {name for (_, name), (_, restarts, _) in foretold.items() if restarts} == {"meta-web", "meta-task"}
    settled = admin("diff", "meta")
    assert (settled.code, settled.out.splitlines()[-1]) == (0, "Nothing would change.")

    edit = {"web_extra_env": "- {name: API_TOKEN, value: MARK-token}", "task_replicas": 2}
    resource = yaml.safe_load((shared / "upstream/cases" / case / "input.yaml").read_text())
    resource["spec"] |= edit
    before, done = (
        snapshot(awx),
        admin("diff", "-f", "-", "-o", "json", stdin=yaml.safe_dump(resource).encode()),
    )
    awx.change(**edit).wait_until_ready()
    assert what_is_foretold(done) == what_happened(before, snapshot(awx))
    assert [item["name"] for item in done.json["changes"] if item["restarts"]] == ["meta-web"]
    assert "API_TOKEN" in done.out and "MARK" not in done.out

    def shows_the_last_run():
        (tmp_path / "log").write_text(operator.output)
        status = admin("status", "--operator-log", "log")
        assert status.code == 0 and "Last run: succeeded after" in status.out
        return status.out

    tree = eventually(shows_the_last_run)
    assert tree.startswith(f"✓ AWX {namespace}/meta  Ready, 24.6.1")
    assert "✓ Deployment meta-task  2/2 ready" in tree and "s ok      Check the spec and its Secrets" in tree
