"""The tasks of whoever deploys the operator, from a folder. The node is simulated."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from awx_operator.plugins.lookups import hook_files
from kube_sandbox.process import OperatorProcess
from support.awx import OPERATOR, Backup
from support.backups import restore_in_place
from support.paths import ROOT

NOTE = """
- name: Leave a note
  ansible.builtin.lineinfile:
    path: {notes}/{{{{ ansible_operator_meta.namespace }}}}
    create: true
    regexp: never matches
    line: "{{{{ 999999999 | random }}}} {{{{ hook_event | combine(dict(spec={spec})) | to_json }}}}"
"""
GATE = """
- name: Hang
  ansible.builtin.command: sleep 600
  vars: {ansible_operator_task_timeout: 1s, ansible_operator_task_retries: 0}
  when: installer_spec.admin_email == 'hang@example.org'
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hooks")
    (folder / "before-migration-1.yaml").write_text(GATE)
    (folder / "before_migration_2.yml").write_text(
        NOTE.format(notes=folder, spec="installer_spec.admin_user")
    )
    (folder / "after_ready.yml").write_text(
        NOTE.format(notes=folder, spec="installer_spec.service_annotations")
    )
    (folder / "after_restore.yml").write_text(NOTE.format(notes=folder, spec="restore_spec.backup_pvc"))
    shutil.copy(ROOT / "config/overlays/hooks/after_backup.yml", folder)
    return folder


@pytest.fixture(scope="module")
def operator(sandbox, crds, folder):
    env = {"WATCH_NAMESPACE": "", "AWX_HOOKS_PATH": str(folder), "OPERATOR_NAMESPACE": "default"}
    with OperatorProcess(OPERATOR, kubeconfig=sandbox.kubeconfig, env=env) as process:
        yield process.wait_until_ready()


def events(folder, awx):
    return [json.loads(line.partition(" ")[2]) for line in (folder / awx.namespace).read_text().splitlines()]


@pytest.fixture
def chat():
    """Refuses the first post."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if posts[1:] else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hooks/Pl4nted-token", posts
        server.shutdown()


def test_files_are_found_by_the_start_of_their_name(tmp_path):
    for name in ("after_backup_b.yml", "After-Backup-a.YAML", "after_backup.yml~", "shared.yml"):
        (tmp_path / name).touch()
    found = {point: files for point, files in hook_files(tmp_path).items() if files}
    assert found == {"after_backup": [f"{tmp_path}/After-Backup-a.YAML", f"{tmp_path}/after_backup_b.yml"]}
    assert not any(hook_files(tmp_path / "absent").values())


@pytest.mark.slow
def test_each_point_runs_once_and_a_hung_task_keeps_the_migration_back(operator, folder, awx):
    awx.create(admin_email="hang@example.org").wait_for("Stalled", "TaskTimedOut", "Hang")
    assert awx.names("Job") == []
    text = "{{ 6 * 7 }}"
    awx.change(admin_email="a@example.org", service_annotations=f"a: '{text}'").wait_until_ready()
    awx.delete("Service", "demo-service")
    awx.wait_until_quiet(operator)
    before, ready = events(folder, awx)
    assert (before["point"], before["previous_version"], before["spec"]) == ("before_migration", "", "admin")
    assert (ready["point"], ready["status"]["version"], ready["spec"]) == (
        "after_ready",
        "24.6.1",
        {"a": text},
    )

    restore_in_place(awx).wait_until_ready().change(no_log=False).wait_until_ready()
    awx.wait_until_ready().wait_until_quiet(operator)
    later = {event["point"]: event for event in events(folder, awx)[2:]}
    assert len(later) == len(events(folder, awx)[2:]) == 3
    assert later["after_restore"]["status"]["restoreComplete"] and later["after_restore"]["spec"] == "vault"


@pytest.mark.slow
def test_the_example_posts_until_the_chat_has_it_and_never_shows_its_address(operator, awx, chat):
    address, posts = chat
    awx.create().wait_until_ready()
    unannounced = Backup(awx.client, awx.namespace, "first").create(deployment_name="demo")
    unannounced.wait_until_ready().wait_for("Warnings", "SecretMissing", "chat-webhook")
    Backup(awx.client, "default").put_secret("chat-webhook", {"url": f"{address}\n"})
    backup = Backup(awx.client, awx.namespace, "nightly").create(deployment_name="demo")
    backup.wait_until_ready().change(no_log=False).wait_until_ready()
    assert len(posts) == 2 and posts[1]["text"].endswith(f"{backup.status['backupDirectory']}. It is good.")
    said = operator.output + str(awx.client.list("v1", "Event", awx.namespace))
    assert "503" in said and "Pl4nted" not in said
    for name in ("first", "nightly"):
        awx.delete("AWXBackup", name)
