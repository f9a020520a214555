"""Receptor's configuration and certificates. AWX fixes these paths."""

import shlex
from collections.abc import Iterable

import yaml

from awx_operator.core.objects import Object
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.parts import SCRIPTS, file_mount, secret_volume

TLS_FOLDER = "/etc/receptor/tls/"
MESH_PORT = 27199
_CA_CERTIFICATE = f"{TLS_FOLDER}ca/mesh-CA.crt"
_OWN_PAIR = {"cert": f"{TLS_FOLDER}receptor.crt", "key": f"{TLS_FOLDER}receptor.key", "mintls13": False}
# The keys under which releases before 2.0 kept the authority.
OLD_AUTHORITY_KEYS = {"receptor-ca.crt": "tls.crt", "receptor-ca.key": "tls.key"}


def _dump(entries: list[Object]) -> str:
    return yaml.dump(entries, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False)


_POD_PARAMETERS = {"allowruntimeauth": True, "allowruntimepod": True, "allowruntimeparams": True}
# The pod puts its own name in place of HOSTNAME.
_CONTROL_NODE = _dump(
    [
        {"local-only": None},
        {"node": {"firewallrules": [{"action": "reject", "tonode": "HOSTNAME", "toservice": "control"}]}},
        {
            "control-service": {
                "service": "control",
                "filename": "/var/run/receptor/receptor.sock",
                "permissions": "0660",
            }
        },
        {
            "work-command": {
                "worktype": "local",
                "command": "ansible-runner",
                "params": "worker",
                "allowruntimeparams": True,
            }
        },
        *(
            {
                "work-kubernetes": {
                    "worktype": f"kubernetes-{method}-auth",
                    "authmethod": method,
                    **_POD_PARAMETERS,
                }
            }
            for method in ("runtime", "incluster")
        ),
        {"tls-client": {"name": "tlsclient", "rootcas": _CA_CERTIFICATE, **_OWN_PAIR}},
        {"work-signing": {"privatekey": "/etc/receptor/work_private_key.pem", "tokenexpiration": "1m"}},
    ]
)


def control_node_config(log_level: str) -> str:
    return _dump([{"log-level": log_level}]) + _CONTROL_NODE


def hop_node_config(node_id: str) -> str:
    return _dump(
        [
            {"node": {"id": node_id}},
            {"log-level": "debug"},
            {"control-service": {"service": "control"}},
            {"ws-listener": {"port": MESH_PORT, "tls": "tlsserver"}},
            {
                "tls-server": {
                    "name": "tlsserver",
                    "requireclientcert": True,
                    "clientcas": _CA_CERTIFICATE,
                    **_OWN_PAIR,
                }
            },
        ]
    )


def certificate_script(node_word: str, more_names: Iterable[str] = ()) -> str:
    """`node_word` is shell source for the node's id; `more_names` are like `dnsname=HOST`."""
    words = " ".join([node_word, *map(shlex.quote, more_names)])
    return f"{SCRIPTS['sign-certificate.sh']}sign_certificate {words} || exit"


def has_old_keys(authority: Secret) -> bool:
    return "tls.crt" not in authority.data and "receptor-ca.crt" in authority.data


def authority_volume(name: str, authority: Secret) -> Object:
    return secret_volume(name, authority.name, OLD_AUTHORITY_KEYS if has_old_keys(authority) else None)


def authority_mounts(volume: str) -> list[Object]:
    """The certificate, then the key."""
    return [file_mount(volume, f"{TLS_FOLDER}ca/mesh-CA.{part}", f"tls.{part}") for part in ("crt", "key")]
