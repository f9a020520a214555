"""A real AWX, used through its API as its admin would."""

import io
import json
import os
import tarfile

import pytest

from awx_operator.core.objects import manifest
from awx_operator.manifests.parts import shell, variables
from node.instance import Instance
from node.lab import STANDIN_NAMES
from support.waiting import eventually

AWX_IMAGE = os.environ.get("AWX_IMAGE", "")
needs_real_awx = pytest.mark.skipif(not AWX_IMAGE, reason="AWX_IMAGE does not name a real AWX on the node")

TEMPLATE = "digest"
PLAYBOOK = """\
- hosts: localhost
  gather_facts: false
  tasks:
    - debug:
        msg: The digest is {{ lookup('env', 'TOKEN') | hash('sha256') }}.
    - debug:
        msg: The answer's digest is {{ answer | hash('sha256') }}.
      when: answer is defined
    - shell: until [ -e /tmp/end ]; do sleep 1; done
      when: is_long is defined
"""
# Prints the digest of each request's password.
WEBHOOK = """\
import base64, hashlib, http.server
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        login = base64.b64decode(self.headers["Authorization"].split()[1])
        print(hashlib.sha256(login.partition(b":")[2]).hexdigest())
        self.send_response(200)
        self.end_headers()
http.server.HTTPServer(("", 8080), Handler).serve_forever()
"""
WEBHOOK_URL = "http://git.git.svc:8080/"
SERVE_PLAYBOOK = """set -e
git init --quiet /tmp/plays && cd /tmp/plays
printenv PLAYBOOK >digest.yml
git add . && git -c user.name=test -c user.email=test@example.org commit --quiet --message Play
python3 -uc "$WEBHOOK" &
exec git daemon --export-all --base-path=/tmp"""


def serve_playbook(node):
    """The address of a git repository that outlives AWX's namespace. Its pod also serves WEBHOOK_URL."""
    node.kubectl("create", "namespace", "git")
    eventually(lambda: node.kubectl("get", "serviceaccount", "default", namespace="git"))
    container = {
        "name": "git",
        "image": STANDIN_NAMES["ee"],
        "args": shell(SERVE_PLAYBOOK),
        "env": variables(PLAYBOOK=PLAYBOOK, WEBHOOK=WEBHOOK),
    }
    pod = {"containers": [container], "terminationGracePeriodSeconds": 0}
    node.client.create(manifest("Pod", "git", {"app": "git"}, spec=pod), "git")
    service = {
        "selector": {"app": "git"},
        "ports": [{"name": f"port-{port}", "port": port} for port in (9418, 8080)],
    }
    node.client.create(manifest("Service", "git", spec=service), "git")
    return "git://git.git.svc/plays"


class RealAwx(Instance):
    def apply(self, **spec):
        image, _, version = AWX_IMAGE.rpartition(":")
        return super().apply(image=image, image_version=version, **spec)

    def wait_until_ready(self, timeout=1500):
        return super().wait_until_ready(timeout)

    def read(self, path):
        return eventually(lambda: json.loads(self.request("GET", path)), timeout=120, interval=2)

    def id_of(self, path, **fields):
        query = "&".join(f"{name}={value}" for name, value in fields.items())
        (found,) = self.read(f"{path}/?{query}")["results"]
        return found["id"]

    def wait_for_capacity(self):
        """Until then the API fails requests that queue work."""

        def task_pods_are_ready():
            ready = self.read("instances/?node_type=control&node_state=ready&capacity__gt=0")["results"]
            pods = self.node.pods(f"app.kubernetes.io/name={self.name}-task", self.namespace)
            assert {pod["metadata"]["name"] for pod in pods} == {one["hostname"] for one in ready}
            return ready

        eventually(task_pods_are_ready, timeout=400, interval=3)
        return self

    def add_template(self, repository, token):
        """A job template whose playbook prints the digest of a credential's secret."""
        named = {"name": TEMPLATE, "organization": self.id_of("organizations", name="Default")}
        kind = self.create(
            "credential_types",
            name=TEMPLATE,
            kind="cloud",
            inputs={"fields": [{"id": "token", "label": "Token", "secret": True}]},
            injectors={"env": {"TOKEN": "{{ token }}"}},
        )
        credential = self.create("credentials", credential_type=kind, inputs={"token": token}, **named)
        source = {"scm_type": "git", "scm_url": repository} if repository else {"local_path": "plays"}
        project = self.create("projects", **source, **named)
        if repository:
            self.wait_for_success(f"project_updates/{self.id_of('project_updates', project=project)}")
        template = self.create(
            "job_templates",
            name=TEMPLATE,
            project=project,
            playbook="digest.yml",
            inventory=self.create("inventories", **named),
            # AWX's own choice is tagged `latest`, which the lab would have to pull.
            execution_environment=self.id_of(
                "execution_environments", image=STANDIN_NAMES["ee"], managed=False
            ),
        )
        self.request("POST", f"job_templates/{template}/credentials/", {"id": credential})

    def set_token(self, token):
        credential = self.id_of("credentials", name=TEMPLATE)
        self.request("PATCH", f"credentials/{credential}/", {"inputs": {"token": token}})

    def launch(self):
        """The job's path."""
        template = self.id_of("job_templates", name=TEMPLATE)
        return f"jobs/{self.create(f'job_templates/{template}/launch')}"

    def wait_for_success(self, job, timeout=400):
        """Its output."""

        def ended():
            found = self.read(f"{job}/")
            assert found["finished"] and found["event_processing_finished"], found["status"]
            return found

        found = eventually(ended, timeout, interval=3)
        output = self.request("GET", f"{job}/stdout/?format=txt").decode()
        assert found["status"] == "successful", (found["job_explanation"], found["result_traceback"], output)
        return output

    def install_bundle(self, instance):
        """Its files, by their paths below the top folder."""
        with tarfile.open(
            fileobj=io.BytesIO(self.request("GET", f"instances/{instance}/install_bundle/"))
        ) as tar:
            return {file.name.partition("/")[2]: tar.extractfile(file).read().decode() for file in tar}
