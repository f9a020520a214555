"""An execution node with real receptor, which dials a mesh ingress as one outside the cluster would.

The lab has no ingress controller. A Service on port 443, which passes TLS through, stands in for one.
"""

import yaml

from awx_operator.core.objects import manifest
from awx_operator.manifests import receptor
from awx_operator.manifests.names import Names
from awx_operator.manifests.parts import mount, secret_volume, shell, variables
from node.lab import STANDIN_NAMES

NAME = "outpost"


def open_door(awx, hop, name):
    """The host name at which the hop then answers."""
    port = {"port": 443, "targetPort": receptor.MESH_PORT}
    door = manifest("Service", name, spec={"selector": {"app.kubernetes.io/name": hop}, "ports": [port]})
    awx.node.client.create(door, awx.namespace)
    return f"{name}.{awx.namespace}.svc"


def start_with_own_certificate(awx, address):
    """For the stand-in, which makes no install bundle."""
    names = Names(awx.name)
    _start(
        awx,
        address,
        receptor.certificate_script(NAME),
        volumes=[secret_volume("ca", names.receptor_ca), secret_volume("signing", names.work_signing)],
        mounts=[
            *receptor.authority_mounts("ca"),
            mount("signing", "/etc/receptor/work_public_key.pem") | {"subPath": "work-public-key.pem"},
        ],
    )


def start_from_bundle(awx, files):
    """`files` are those of AWX's install bundle, by their paths in it."""
    keys = {path: path.rpartition("/")[2] for path in files if path.startswith("receptor/")}
    secret = manifest("Secret", NAME, stringData={key: files[path] for path, key in keys.items()})
    awx.node.client.create(secret, awx.namespace)
    (peer,) = yaml.safe_load(files["group_vars/all.yml"])["receptor_peers"]
    mounts = [mount("bundle", f"/etc/{path}") | {"subPath": key} for path, key in keys.items()]
    _start(awx, peer["address"], "", volumes=[secret_volume("bundle", NAME)], mounts=mounts)


def _start(awx, address, preparation, volumes, mounts):
    tls = receptor.TLS_FOLDER
    pair, authority = {"cert": f"{tls}receptor.crt", "key": f"{tls}receptor.key"}, f"{tls}ca/mesh-CA.crt"
    runner = {"command": "ansible-runner", "params": "worker", "allowruntimeparams": True}
    config = [
        {"node": {"id": NAME}},
        {"work-verification": {"publickey": "/etc/receptor/work_public_key.pem"}},
        {"tls-server": {"name": "server", "clientcas": authority, "requireclientcert": True, **pair}},
        {"tls-client": {"name": "client", "rootcas": authority, **pair}},
        {"control-service": {"service": "control", "tls": "server"}},
        {"ws-peer": {"address": address, "tls": "client"}},
        {"work-command": {"worktype": "ansible-runner", "verifysignature": True, **runner}},
    ]
    container = {
        "name": "receptor",
        "image": STANDIN_NAMES["ee"],
        "args": shell(preparation, "printenv CONFIG >/tmp/node.yml; exec receptor --config /tmp/node.yml"),
        "env": variables(CONFIG=yaml.safe_dump(config)),
        "volumeMounts": [mount("tls", tls), *mounts],
    }
    pod = {
        "containers": [container],
        "volumes": [{"name": "tls", "emptyDir": {}}, *volumes],
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 0,
    }
    awx.node.client.create(manifest("Pod", NAME, spec=pod), awx.namespace)
