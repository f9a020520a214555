"""Each configuration file passes its real reader: nginx, redis-server or Python."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.manifests import keys
from awx_operator.manifests.configuration import config_files, config_maps
from awx_operator.manifests.settings import credential_files
from kube_sandbox.ports import free_port
from kube_sandbox.tools import tool
from support.awx_cases import CASES, case_inputs, rsa_key
from support.awx_offline import MANAGED, inputs, instance
from support.waiting import eventually

OWN_SPECS = {
    "defaults": {},
    "everything": {
        "ingress_path": "/a.b/c/*",
        "api_urlpattern_prefix": "controller",
        "uwsgi_listen_queue_size": 2048,
        "nginx_client_max_body_size": 50,
        "ingress_type": "Route",
        "route_tls_termination_mechanism": "Passthrough",
        "route_tls_secret": "tls",
    },
}
awkward = st.one_of(
    st.text(), st.text("'\"\\$%{}\n\r é#"), st.sampled_from(["1234", "true", "a'b\"c\\d$e&f {{ g }}"])
)
storable = awkward.filter(lambda text: "\0" not in text)


@pytest.fixture(params=[*OWN_SPECS, *(f"{number:02}" for number in range(1, 17))])
def awx(request):
    if request.param in OWN_SPECS:
        return instance(**OWN_SPECS[request.param])
    request.getfixturevalue("shared")
    (case,) = CASES.glob(f"{request.param}-*")
    return instance(**next(item["spec"] for item in case_inputs(case.name) if item["kind"] == "AWX"))


def test_nginx_accepts_its_file(awx, tmp_path):
    (tmp_path / "pki").mkdir()
    for name, content in keys.receptor_authority("web", rsa_key("authority")).items():
        (tmp_path / "pki" / name.replace("tls", "web")).write_bytes(content)
    (tmp_path / "mime.types").write_text("types {}\n")
    (tmp_path / "uwsgi_params").write_text("")
    temporary = "".join(
        f"{kind}_temp_path {tmp_path}/{kind};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    text = config_files(awx)["nginx_conf"]
    # Changed: the image's paths, Red Hat's cipher profile, and the addresses, which -t binds.
    for theirs, ours in {
        "/tmp/nginx.pid": f"{tmp_path}/pid",
        "/etc/nginx": str(tmp_path),
        "/dev/stdout": f"{tmp_path}/access.log",
        "PROFILE=SYSTEM": "HIGH",
        "http {": f"http {{ {temporary}",
        **{
            f"listen {any_address}{port}": f"listen 127.0.0.1:{free_port()}"
            for any_address in ("", "[::]:")
            for port in (8052, 8053)
        },
    }.items():
        text = text.replace(theirs, ours)
    (tmp_path / "nginx.conf").write_text(text)
    command = [tool("nginx"), "-t", "-e", "stderr", "-p", tmp_path, "-c", tmp_path / "nginx.conf"]
    command += ["-g", "user root;"] if os.getuid() == 0 else []
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert done.returncode == 0, done.stderr


def test_redis_starts_on_its_file_and_answers_at_the_socket(awx):
    # A socket's path is limited to 107 characters, which pytest's own folder can exceed.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "redis.conf").write_text(config_files(awx)["redis_conf"].replace("/var/run/redis", name))
        server = subprocess.Popen(
            [tool("redis-server"), folder / "redis.conf"], cwd=folder, stdout=subprocess.DEVNULL
        )
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                eventually(lambda: connection.connect_ex(f"{name}/redis.sock") == 0, interval=0.01)
                connection.sendall(b"PING\r\n")
                assert connection.recv(16) == b"+PONG\r\n"
            assert (folder / "redis.sock").stat().st_mode & 0o777 == 0o777
        finally:
            server.kill()
            server.wait()


def load_settings(*texts):
    """As AWX does: all files in one namespace. LDAP's modules are stand-ins."""
    ldap, config = ModuleType("ldap"), ModuleType("django_auth_ldap.config")
    vars(ldap).update(SCOPE_SUBTREE=2, OPT_X_TLS_REQUIRE_CERT=1, OPT_X_TLS_CACERTFILE=2)
    vars(config).update(ldap=ldap, LDAPSearch=lambda *arguments: arguments)
    scope = {"LOGGING": {"handlers": {"console": {}}}}
    with pytest.MonkeyPatch.context() as patch, tempfile.NamedTemporaryFile() as key:
        for name, module in {
            "ldap": ldap,
            "django_auth_ldap": SimpleNamespace(),
            config.__name__: config,
        }.items():
            patch.setitem(sys.modules, name, module)
        Path(key.name).write_text("the key\n")
        for text in texts:
            exec(text.replace("/etc/tower/SECRET_KEY", key.name).encode(), scope)
    return scope


def test_python_runs_the_settings(awx):
    files = credential_files(
        awx, inputs(ldap_ca={"ldap-ca.crt": "c"}, ldap_password={"ldap-password": "bind"})
    )
    settings = load_settings(config_files(awx)["settings"], *files.values())
    assert (settings["SECRET_KEY"], settings["DATABASES"]["default"]["PASSWORD"]) == (b"the key", "p")
    assert (settings["AUTH_LDAP_BIND_PASSWORD"], settings["CLUSTER_HOST_ID"]) == (
        "bind",
        socket.gethostname(),
    )


@given(storable)
def test_any_secret_value_arrives_intact_in_the_settings(text):
    database = MANAGED | dict.fromkeys(["database", "username", "password"], text)
    files = credential_files(
        instance(),
        inputs(database=database, websocket={"secret": text}, ldap_password={"ldap-password": text}),
    )
    settings = load_settings(*files.values())
    arrived = [settings["DATABASES"]["default"][key] for key in ("NAME", "USER", "PASSWORD")]
    assert {*arrived, settings["BROADCAST_WEBSOCKET_SECRET"], settings["AUTH_LDAP_BIND_PASSWORD"]} == {text}


@given(storable.filter(lambda text: text and "{%" not in text))
def test_any_text_in_the_spec_arrives_intact_in_the_settings(text):
    data = {"list": [text, 1, True, None], text: 1.5}
    awx = instance(
        extra_settings=[{"setting": "X", "value": data}],
        ee_images=[{"name": text, "image": text}],
        ca_trust_bundle=text,
    )
    files = credential_files(awx, inputs(database=MANAGED | {"sslmode": "verify-full"}))
    settings = load_settings(config_files(awx)["settings"], *files.values())
    assert settings["X"] == data
    assert settings["GLOBAL_JOB_EXECUTION_ENVIRONMENTS"] == [{"name": text, "image": text}]
    assert settings["DATABASES"]["default"]["OPTIONS"]["sslrootcert"] == text


def test_the_public_url_is_neither_markup_nor_a_template():
    awx = instance(public_base_url='https://x.example/"><b>{{x}}')
    page = config_maps(awx)["demo-redirect-page"]["data"]["redirect-page.html"]
    assert 'href="https://x.example/&#34;&gt;&lt;b&gt;%7B%7Bx%7D%7D"' in page
