"""The backup's small files: what goes into them, and reading them as people leave them."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from awx_operator.archive.snapshot import references
from awx_operator.core.findings import Stalled
from awx_operator.manifests.backup_files import Manifest, Saved, Snapshot
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.backup import folder_path
from support.awx_offline import parse
from support.backups import FIXTURE, saved, snapshot

WORDS = st.text(max_size=20) | st.sampled_from(
    ["yes", "1.10", "007", "2024-07-02", "null", "{{ x }}", "a\n", "~"]
)
VALUES = st.recursive(
    WORDS | st.booleans() | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=8,
)


@given(
    spec=st.dictionaries(WORDS, VALUES, max_size=4),
    value=st.binary(max_size=30),
    name=st.sampled_from(["a", "1234"]),
)
def test_a_spec_and_any_secret_come_back_exactly(spec, value, name):
    extra = Saved(name=name, data={"007": base64.b64encode(value).decode(), "empty": ""})
    original = snapshot(spec=spec, **{name: extra})
    assert Snapshot.read(original.files()) == original


def test_the_files_load_as_upstream_loads_them(tmp_path):
    """With Ansible's include_vars. A Secret that is not text stays out of its way."""
    spec = {"extra_settings": [{"setting": "A", "value": "'1.10'"}], "hostname": "yes"}
    original = snapshot(
        spec=spec, blob=Saved(name="blob", data={"key": "/w=="}), tls=saved("1234", key="line\n")
    )
    for name, content in original.files().items():
        (tmp_path / name).write_bytes(content)
    loaded = "{{ [previous_deployment_name, spec, secrets] | to_json }}"
    tasks = [{"include_vars": str(tmp_path / name)} for name in original.files()]
    tasks.append({"copy": {"content": loaded, "dest": str(tmp_path / "loaded")}})
    (tmp_path / "play.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])
    )
    command = [Path(sys.executable).with_name("ansible-playbook"), tmp_path / "play.yml"]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    secrets = {entry: item.model_dump() for entry, item in original.secrets.items() if entry != "blob"}
    assert json.loads((tmp_path / "loaded").read_text()) == ["demo", original.spec, secrets]


def test_upstreams_files_are_written_again_byte_for_byte(shared):
    files = {name: (FIXTURE / name).read_bytes() for name in ("awx_object", "secrets.yml")}
    assert Snapshot.read(files).files().items() >= files.items()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_an_editor_has_saved_are_read(encoding):
    files = snapshot().files()
    edited = {name: text.decode().replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    assert Snapshot.read(edited) == Snapshot.read(files)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (b"", "secrets.yml: is empty"),
        (b"\xff\x01hush", "not YAML text"),
        (b"secrets:\n  a: {name: a, data: {k: hush\n", "is not valid YAML"),
        (b"secrets: {a: {name: a, data: {k: hush!}}}", "secrets.a.data.k: is not base64"),
        (b"secrets: {a: {data: {k: hush}}}", "secrets.a.name: Field required"),
        (
            b"a: &a [hush]\n"
            + b"".join(b"%c: &%c [%s]\n" % (n + 1, n + 1, b"*%c," % n * 9) for n in range(97, 106)),
            "limit",
        ),
    ],
)
def test_a_damaged_file_is_named_and_not_quoted(text, problem):
    with pytest.raises(Stalled, match=problem) as raised:
        Snapshot.read(snapshot().files() | {"secrets.yml": text})
    assert raised.value.finding.reason == "BackupDamaged" and "hush" not in str(raised.value)


def test_a_later_format_is_refused():
    with pytest.raises(Stalled, match="upgrade the operator"):
        Manifest.read({"manifest.yml": b"format: 2"})


def test_every_secret_that_a_spec_can_name_is_saved():
    handled = {"admin_password", "secret_key", "broadcast_websocket", "postgres_configuration"}
    handled.add("old_postgres_configuration")  # of no use once its database has been copied
    fields = [name for name in AWXSpec.model_fields if name.endswith("_secret") and name[:-7] not in handled]
    spec, _ = parse(
        **{name: name.replace("_", "-") for name in fields},
        image_pull_secrets=["pull"],
        ingress_hosts=[{"hostname": "a.example.org", "tls_secret": "tls"}],
        extra_settings_files={
            "secrets": [{"name": "file", "key": "a.py"}],
            "configmaps": [{"name": "map", "key": "b.py"}],
        },
        extra_volumes="[{name: a, secret: {secretName: volume}},"
        "{name: b, projected: {sources: [secret: {name: part}]}}]",
        web_extra_env="[{name: A, valueFrom: {secretKeyRef: {name: variable, key: k}}}, {name: B, value: b}]",
    )
    names = {
        "pull",
        "tls",
        "file",
        "volume",
        "part",
        "variable",
        *(name.replace("_", "-") for name in fields),
    }
    assert references(spec).keys() == {("Secret", name) for name in names} | {("ConfigMap", "map")}


@given(st.lists(st.sampled_from(["..", ".", "", "backups", "a b", "etc", "\n"]), max_size=5).map("/".join))
@example("/backups-other/a")
def test_no_path_leaves_the_volume(text):
    try:
        path = Path(folder_path(text))
    except ValueError:
        return
    assert Path("/backups") in path.parents and ".." not in path.parts
