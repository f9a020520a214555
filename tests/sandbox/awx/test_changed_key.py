"""A secret key that is edited in place. The node is simulated, and so is the Job's answer."""

import pytest

from support.waiting import eventually


@pytest.mark.slow
def test_no_pod_rolls_onto_a_key_until_it_opens_the_data(sandbox, awx):
    before = awx.create().wait_until_ready().templates()
    old = awx.secret("demo-secret-key")
    with sandbox.node.fail_pods(awx.namespace, "demo-check-*", "[WrongKey] It opens none", exit_code=65):
        awx.put_secret("demo-secret-key", {"secret_key": "edited"})
        awx.wait_for("Stalled", "WrongKey", "demo-key-in-use", timeout=30)
        awx.delete("ConfigMap", "demo-operator-state")
        awx.change(nginx_worker_processes=3).wait_for("Stalled", "WrongKey")
        assert (awx.templates(), awx.secret("demo-key-in-use")) == (before, old)
        assert not awx.get("Secret", "demo-key-in-use")["metadata"].get("ownerReferences")
    with sandbox.node.fail_pods(awx.namespace, "demo-check-*", "key=opens", exit_code=0):
        awx.put_secret("demo-secret-key", {"secret_key": "regenerated"})
        eventually(lambda: awx.rolled_since(before) == {"demo-web", "demo-task"})
    assert awx.wait_until_ready().secret("demo-key-in-use") == {"secret_key": "regenerated"}
