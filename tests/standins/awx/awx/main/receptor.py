"""Like AWX's dispatcher, puts its own entries and the database's peers in place of receptor's configuration.

Receptor refuses to reload when anything but a peer has changed, so the operator's entries must equal these.
"""

import fcntl
from contextlib import closing
from pathlib import Path

import yaml
from django.conf import settings
from receptorctl import ReceptorControl

from awx.main.models import ReceptorAddress

FOLDER = Path("/etc/receptor")
SOCKET = "/var/run/receptor/receptor.sock"


def built_in_entries():
    own_control = {"action": "reject", "tonode": settings.CLUSTER_HOST_ID, "toservice": "control"}
    files = {"rootcas": "ca/mesh-CA.crt", "cert": "receptor.crt", "key": "receptor.key"}
    tls = {option: f"{FOLDER}/tls/{name}" for option, name in files.items()}
    pods = {f"allowruntime{what}": True for what in ("auth", "pod", "params")}
    runner = {"command": "ansible-runner", "params": "worker", "allowruntimeparams": True}
    return [
        {"local-only": None},
        {"log-level": settings.RECEPTOR_LOG_LEVEL},
        {"node": {"firewallrules": [own_control]}},
        {"control-service": {"service": "control", "filename": SOCKET, "permissions": "0660"}},
        {"work-command": {"worktype": "local", **runner}},
        {"work-signing": {"privatekey": f"{FOLDER}/work_private_key.pem", "tokenexpiration": "1m"}},
        *(
            {"work-kubernetes": {"worktype": f"kubernetes-{method}-auth", "authmethod": method, **pods}}
            for method in ("runtime", "incluster")
        ),
        {"tls-client": {"name": "tlsclient", "mintls13": False, **tls}},
    ]


def peer_entry(peer):
    kind, scheme = ("tcp-peer", "") if peer.protocol == "tcp" else ("ws-peer", "wss://")
    return {kind: {"address": f"{scheme}{peer.address}:{peer.port}", "tls": "tlsclient"}}


def ask(command):
    with closing(ReceptorControl(SOCKET)) as control:
        return control.simple_command(command)


def update_peers():
    peers = ReceptorAddress.objects.filter(peers_from_control_nodes=True)
    wanted, config = [*built_in_entries(), *map(peer_entry, peers)], FOLDER / "receptor.conf"
    with (FOLDER / "receptor.conf.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if sorted(map(yaml.dump, yaml.safe_load(config.read_text()))) == sorted(map(yaml.dump, wanted)):
            return
        config.write_text(yaml.dump(wanted))
    answer = ask("reload")
    if not answer["Success"]:
        raise RuntimeError(f"receptor did not reload: {answer}")
