"""Exec, attach, logs and port-forward through the runtime's proxy, to a real pod."""

import sys

import pytest

from kube_sandbox.ports import free_port
from kube_sandbox.tools import tool
from node.lab import BASE_IMAGE
from support.widgets import workshop

pytestmark = pytest.mark.node

SERVER = (
    "echo started; python3 -m http.server 8000 2>/dev/null & while read -r line; do echo heard $line; done"
)
TASKS = """
- kubernetes.core.k8s:
    namespace: streams
    wait: true
    wait_sleep: 1
    definition:
      apiVersion: v1
      kind: Pod
      metadata: {name: target}
      spec:
        terminationGracePeriodSeconds: 0
        containers: [{name: main, image: "{{ image }}", command: [sh, -c, "{{ server }}"], stdin: true}]
- kubernetes.core.k8s_exec: {namespace: streams, pod: target, command: "sh -c 'echo out; exit 3'"}
  register: ran
  failed_when: (ran.stdout, ran.rc) != ('out\\n', 3)
- kubernetes.core.k8s_log: {namespace: streams, name: target}
  register: log
  failed_when: "'started' not in log.log"
- kubernetes.core.k8s_exec: {namespace: streams, pod: target, container: absent, command: "true"}
  register: refused
  failed_when: "'container absent is not valid' not in refused.msg"
- shell: |
    set -ex
    k="{{ kubectl }} -n streams"
    test "$(head -c 5000000 /dev/zero | $k exec -i target -- sh -c 'head -c 5000000' | wc -c)" = 5000000
    (echo attached-{{ item }}; sleep 3) | timeout 4 $k attach -i target | grep "heard attached-{{ item }}"
    timeout 3 $k logs -f target | grep started
    $k port-forward target {{ port }}:8000 >/dev/null &
    sleep 3
    {{ python }} -c 'import urllib.request as r; r.urlopen("http://127.0.0.1:{{ port }}")'
    kill $!
  environment:
    KUBECTL_REMOTE_COMMAND_WEBSOCKETS: "{{ item }}"
    KUBECTL_PORT_FORWARD_WEBSOCKETS: "{{ item }}"
  loop: ["true", "false"]
"""


def test_streams_pass_through_by_websocket_and_by_spdy(node, tmp_path):
    node.lab.add_image("localhost/streams:1", _context(tmp_path))
    node.kubectl("create", "namespace", "streams")
    spec = {"image": "localhost/streams:1", "server": SERVER, "port": free_port()}
    spec |= {"kubectl": str(tool("kubectl")), "python": sys.executable}
    with workshop(node, tmp_path / "operator", namespace="streams") as shop:
        shop.widget(TASKS, spec=spec).wait_for_runs(1, timeout=180)
        shop.widgets[0].succeed()
        assert not [line for line in shop.operator.logs if line["level"] in ("warn", "error")]


def _context(folder):
    (folder / "Dockerfile").write_text(f"FROM {BASE_IMAGE}\n")
    return folder
