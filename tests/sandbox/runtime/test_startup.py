"""Bad input at start gives one clear line, and the operator's own listeners do as the flags say."""

import socket
import subprocess

import pytest
import urllib3
import yaml

from ansible_operator.serving.certificates import CERTIFICATE, write_self_signed
from kube_sandbox.ports import free_port
from support.waiting import eventually
from support.widgets import RUN, crd, watch, write_role

GOOD = yaml.safe_dump([watch()])


def only_line(operator):
    assert operator.wait() == 1
    assert len(operator.output.splitlines()) == 1, operator.output
    assert operator.logs[0]["level"] == "error"
    return operator.logs[0]["msg"]


@pytest.mark.parametrize(
    ("watches", "flags", "env", "words"),
    [
        ("- kind: [", [], {}, "watches.yaml:1: not valid YAML"),
        (yaml.safe_dump([watch(role="absent")]), [], {}, "watches.yaml:1: role: absent was not found"),
        (yaml.safe_dump([watch(preload=["no_such"])]), [], {}, "preload: no_such is not a collection"),
        (GOOD, ["--leader-elect"], {}, "--leader-elect needs --leader-election-id"),
        (GOOD, [], {"KUBECONFIG": "/nowhere"}, "/nowhere does not exist"),
        (GOOD, [], {"WATCH_NAMESPACE": "a b"}, "WATCH_NAMESPACE: 'a b' is not a namespace"),
    ],
    ids=["yaml", "role", "preload", "flag", "kubeconfig", "namespace"],
)
def test_bad_input_ends_the_program_with_one_line(start_operator, tmp_path, watches, flags, env, words):
    (tmp_path / "watches.yaml").write_text(watches)
    assert words in only_line(start_operator([*RUN, *flags], cwd=tmp_path, env=env, wait=False))


def test_an_unreachable_cluster_is_one_line(open_shop, relay):
    relay.refuse_connections()
    assert "cannot reach the API server at" in only_line(
        open_shop(kubeconfig=relay.kubeconfig, wait=False).operator
    )


def test_a_taken_port_is_one_line(open_shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        shop = open_shop(f"--metrics-bind-address=127.0.0.1:{taken.getsockname()[1]}", wait=False)
        assert "Address already in use; choose another with --metrics-bind-address" in only_line(
            shop.operator
        )


def test_a_missing_crd_is_one_line_and_holds_up_no_other_kind(open_shop, cluster, namespace):
    kind = f"Late{namespace[-5:].replace('-', '')}"
    shop = open_shop(watches=[watch(), watch(kind), watch("Never", optional=True)], wait=False)
    shop.widget("- debug: {}").succeed()
    [error] = [line["error"] for line in shop.operator.logs if line["level"] == "error"]
    assert error == f"the cluster does not serve {kind} in test.example.com/v1; install its CRD"
    assert shop.operator.probe("/readyz") == 500
    cluster.install_crds(crd(kind))
    shop.widget("- debug: {}", kind=kind).succeed()
    shop.operator.wait_until_ready()
    assert shop.operator.probe("/readyz") == 200


def test_a_denied_verb_names_the_account_and_clears_when_granted(open_shop, sandbox, namespace):
    def grant(name, *resources):
        rule = {"apiGroups": ["", "test.example.com"], "resources": resources, "verbs": ["*"]}
        role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": name}}
        sandbox.client.create(role | {"rules": [rule]}, namespace)
        subject = f"--serviceaccount={namespace}:weak"
        sandbox.kubectl("-n", namespace, "create", "rolebinding", name, f"--role={name}", subject)

    sandbox.kubectl("-n", namespace, "create", "serviceaccount", "weak")
    options = {"kubeconfig": sandbox.kubeconfig_for(namespace, "weak"), "namespace": namespace, "wait": False}
    impatient, shop = open_shop("--cache-sync-timeout=1s", **options), open_shop(**options)
    denial = f'User "system:serviceaccount:{namespace}:weak" cannot %s resource'
    assert impatient.operator.wait() == 1
    assert denial % "list" in impatient.operator.logs[-1]["msg"]
    assert denial % "list" in shop.operator.wait_for_log("Cannot watch a kind; trying again")["error"]
    assert len([line for line in shop.operator.output.splitlines() if "speed-up is off" not in line]) == 1

    grant("widgets", "widgets", "widgets/status", "events")
    secret = f"{{apiVersion: v1, kind: Secret, metadata: {{name: %s, namespace: {namespace}}}}}"
    widgets = [
        shop.widget(f"- ansible_operator.kube.apply: {{objects: [{secret % 'ours'}]}}"),
        shop.widget(f"- kubernetes.core.k8s: {{definition: {secret % 'stock'}}}"),
    ]
    for widget in widgets:
        assert denial % "get" in widget.wait_for("Stalled", "Forbidden")["message"]
    grant("secrets", "secrets")
    for widget in widgets:
        widget.wait_for("Ready")


def test_secure_metrics_admit_only_accounts_that_may_read_them(open_shop, sandbox, namespace, tmp_path):
    write_self_signed(tmp_path / "old")
    write_self_signed(tmp_path / "new")
    mount = tmp_path / "mount"
    mount.mkdir()
    (mount / "..data").symlink_to(tmp_path / "old")
    for name in ("tls.crt", "tls.key"):
        (mount / name).symlink_to(f"..data/{name}")
    flags = ["--leader-elect", "--leader-election-id=one", f"--leader-election-namespace={namespace}"]
    shop = open_shop("--metrics-secure", "--metrics-require-rbac", f"--metrics-cert-dir={mount}", *flags)
    # One that has lost its Lease is still scraped.
    rival = {"spec": {"holderIdentity": "another"}}
    sandbox.client.patch("coordination.k8s.io/v1", "Lease", "one", namespace, rival)
    shop.operator.wait_for_log("Lost the Lease; stopping all runs")
    for account in ("reader", "stranger"):
        sandbox.kubectl("-n", namespace, "create", "serviceaccount", account)
    sandbox.kubectl("create", "clusterrole", namespace, "--verb=get", "--non-resource-url=/metrics")
    subject = f"--serviceaccount={namespace}:reader"
    sandbox.kubectl("create", "clusterrolebinding", namespace, f"--clusterrole={namespace}", subject)

    def scrape(token, trusting="old"):
        pool = urllib3.PoolManager(ca_certs=tmp_path / trusting / CERTIFICATE, retries=False)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return pool.request("GET", f"https://{shop.operator.metrics_address}/metrics", headers=headers).status

    reader, stranger = (sandbox.token_for(namespace, account) for account in ("reader", "stranger"))
    assert [scrape(token) for token in (None, "nonsense", stranger)] == [401, 401, 403]
    eventually(lambda: scrape(reader) == 200)
    (mount / "next").symlink_to(tmp_path / "new")
    (mount / "next").rename(mount / "..data")
    shop.operator.wait_for_log("Loaded the new certificate")
    assert scrape(reader, trusting="new") == 200


def test_the_console_format_and_whole_output_are_for_people(open_shop):
    port = free_port()
    flags = ["--zap-encoder=console", "--zap-log-level=info", f"--proxy-port={port}"]
    shop = open_shop(*flags, env={"ANSIBLE_DEBUG_LOGS": "true"}, wait=False)
    widget = shop.widget(
        "- {name: Greet, debug: {msg: \"{{ lookup('file', lookup('env', 'KUBECONFIG')) }}\"}}"
    )
    widget.wait_for("Ready")
    eventually(
        lambda: f"INFO  {shop.namespace}/{widget.name} Run finished outcome=succeeded" in shop.operator.output
    )
    assert "s: Greet" in shop.operator.output
    assert "PLAY RECAP" in shop.operator.output
    assert f"https://127.0.0.1:{port}" in shop.operator.output
    assert not shop.operator.logs


@pytest.mark.parametrize("level", ["everything", "nothing"])
def test_log_events_sets_how_much_of_a_run_is_logged(open_shop, level):
    shop = open_shop(
        f"--ansible-log-events={level.upper()}", "--zap-log-level=info", "--zap-time-encoding=epoch"
    )
    widget = shop.widget("- command: echo heard").succeed()
    results = [
        line["EventData"].get("res", {}).get("stdout") for line in widget.logs("", event_type="runner_on_ok")
    ]
    assert ("heard" in results, bool(widget.logs("[playbook task start]"))) == (level == "everything",) * 2
    assert isinstance(widget.runs()[0]["ts"], float)


def test_reload_takes_good_changes_and_keeps_the_last_good_content(open_shop, cluster, tmp_path):
    cluster.install_crds(crd("Plain"))
    say = '- copy: {dest: "{{ here }}/said", content: "%s {{ word }}"}'
    role = write_role(tmp_path / "content/speak", say % "first")
    watches = [watch(role=str(role), vars={"word": "one"})]
    shop = open_shop("--reload", watches=watches)
    shop.folder, file = tmp_path / "widgets", shop.folder / "watches.yaml"
    widget = shop.widget().succeed()

    write_role(role, say % "second")
    eventually(lambda: widget.read("said") == "second one", timeout=60)
    for break_it, words in [
        (lambda: write_role(role, "- nonsense: {}"), "nonsense"),
        (file.unlink, "cannot read"),
    ]:
        since = len(shop.operator.logs)
        break_it()
        line = shop.operator.wait_for_log("The changed content is broken; keeping the last good one", since)
        assert words in line["error"]
        assert widget.run_again()["outcome"] == "succeeded"

    write_role(role, say % "third")
    file.write_text(yaml.safe_dump([watch("Plain", role=str(role), vars={"word": "two"})]))
    assert shop.widget(kind="Plain").succeed().read("said") == "third two"
    assert widget.read("said") == "second one"
    eventually(lambda: len(shop.operator.descendants()) == 1)


def test_version_and_a_mistyped_flag():
    for word in ("version", "--version"):
        version = subprocess.run([*RUN[:-1], word], capture_output=True, text=True, check=True)
        assert version.stdout.startswith('ansible-operator version: "')
    mistyped = subprocess.run([*RUN, "--task-timeout=5"], capture_output=True, text=True)
    assert (mistyped.returncode, len(mistyped.stderr.splitlines())) == (2, 1)
    assert "--task-timeout: '5' is not a duration" in mistyped.stderr
