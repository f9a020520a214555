"""What a backup holds beside the database, on real pods."""

import pytest

from node.disaster import SPEC, in_projects, lose_and_rescue
from node.instance import Instance

pytestmark = [pytest.mark.node, pytest.mark.timeout(1800)]


def test_the_bucket_and_the_key_alone_bring_everything_back(node, operator, bucket, tmp_path):
    operator.install("overlays/all-namespaces")
    node.kubectl("create", "namespace", "lost")
    awx = Instance(node, namespace="lost").apply(**SPEC).wait_until_ready()
    assert lose_and_rescue(awx, bucket, tmp_path).decrypts()


def test_a_restore_in_place_swaps_the_manual_projects_and_loses_none(node, operator, awx):
    operator.install()
    awx.apply(**SPEC).wait_until_ready()
    in_projects(awx, "mkdir saved; echo then >saved/play.yml")
    awx.backup("monday").wait_until_ready()
    in_projects(awx, "mkdir newer; echo now | tee saved/play.yml saved/more.yml newer/play.yml")

    awx.restore("back", backup_name="monday").wait_until_ready(400)
    found = in_projects(
        awx.wait_until_settled(), "grep -r . . | sed -E 's/restore-[0-9a-f]+/restore/' | sort"
    )
    assert sorted(found.split()) == [
        "./.before-restore/saved/more.yml:now",
        "./.before-restore/saved/play.yml:now",
        "./newer/play.yml:now",
        "./saved/play.yml:then",
    ]
