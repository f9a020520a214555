"""What the Go runtime does for a reconcile, with plain ansible-playbook and no proxy."""

from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from ansible_operator.base.durations import timestamp
from ansible_operator.config.watches import SearchPaths, Watch, load_watches
from ansible_operator.runner.folder import write_play
from ansible_operator.runner.variables import variables_for
from benchmarks.others.subject import Site
from benchmarks.plain import PlainAnsible
from kube_sandbox.client import Object
from kube_sandbox.ports import LOOPBACK

METRICS_PORT = 5050


class ByHand:
    def __init__(self, site: Site) -> None:
        self._site, folder = site, site.subject.folder
        named = (flag.partition("=")[2] for flag in site.flags if flag.startswith("--watches-file="))
        search = SearchPaths(folder, [], [folder / site.subject.settings.collections])
        self._watches = load_watches(folder / next(named, "watches.yaml"), search, site.environment)[0]
        credentials = dict.fromkeys(("KUBECONFIG", "K8S_AUTH_KUBECONFIG"), str(site.kubeconfig))
        self.ansible = PlainAnsible(site.sandbox, site.environment | credentials)

    def reconcile_resource(self) -> None:
        cluster, address = self._site.sandbox.client, self._site.address
        resource = cluster.get(*address)
        assert resource
        watch = next(watch for watch in self._watches if watch.kind == resource["kind"])
        if watch.manage_status and "status" not in resource:  # roles rely on there being one
            running = {"type": "Running", "status": "True", "reason": "Running", "message": ""}
            status = {"conditions": [running | {"lastTransitionTime": timestamp()}]}
            resource = cluster.patch(*address, {"status": status}, subresource="status")
        self._reconcile(watch, resource)

    def reconcile_the_rest(self) -> None:
        """Such as the Secrets that a role has made, if they are watched."""
        site = self._site
        for watch in self._watches:
            namespace = site.environment.get("WATCH_NAMESPACE") or None
            for obj in site.sandbox.client.list(watch.api_version, watch.kind, namespace):
                labels = obj["metadata"].get("labels", {})
                if watch.kind != site.resource["kind"] and watch.label_selector.matches(labels):
                    self._reconcile(watch, obj | {"apiVersion": watch.api_version, "kind": watch.kind})

    def _reconcile(self, watch: Watch, resource: Object) -> None:
        variables: Object = {}
        for values, _, inside in variables_for(resource, watch, watch):
            (variables[inside] if inside else variables).update(values)
        gathers_facts = self._site.environment.get("ANSIBLE_GATHERING") != "explicit"
        playbook = watch.playbook or write_play(self._site.sandbox.directory, Path(watch.role), gathers_facts)
        self.ansible.run(Path(playbook), variables)


@contextmanager
def accepting_metrics() -> Iterator[None]:
    """`osdk_metric` fails if nothing listens."""

    class Sink(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(200)
            self.end_headers()

    with HTTPServer((LOOPBACK, METRICS_PORT), Sink) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
