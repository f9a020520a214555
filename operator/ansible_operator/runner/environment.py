"""The environment of runs: the operator's own, less every way to a cluster but the proxy."""

import re
from collections.abc import Mapping
from pathlib import Path

from ansible_runner.utils import get_callback_dir

from ansible_operator.config.settings import Settings

_AMBIENT = re.compile(r"KUBECONFIG$|K8S_AUTH_|HELM_KUBE|KUBERNETES_(SERVICE_|PORT|MASTER$)")
_LOOPBACK = "127.0.0.1,localhost"
_FILES = ("ANSIBLE_CONFIG", "ANSIBLE_INVENTORY")


def ambient_credentials(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environ.items() if _AMBIENT.match(name)}


def warm_environment(settings: Settings) -> dict[str, str]:
    """Ansible reads its configuration at import, so this has what ansible-runner would set for each run."""
    own = settings.environ
    environment = {"ANSIBLE_PIPELINING": "1", "ANSIBLE_HOST_KEY_CHECKING": "False"}
    environment |= {name: value for name, value in own.items() if not _AMBIENT.match(name)}
    environment |= {name: str(Path(own[name]).expanduser().absolute()) for name in _FILES if own.get(name)}
    paths = {
        "ANSIBLE_ROLES_PATH": settings.roles_paths,
        "ANSIBLE_COLLECTIONS_PATH": settings.collections_paths,
    }
    environment |= {name: ":".join(map(str, folders)) for name, folders in paths.items() if folders}
    if callback := own.get("ANSIBLE_STDOUT_CALLBACK"):
        environment["ORIGINAL_STDOUT_CALLBACK"] = callback
    if any(
        name.lower() in ("http_proxy", "https_proxy", "all_proxy") and value for name, value in own.items()
    ):
        exempt = own.get("no_proxy") or own.get("NO_PROXY")
        if exempt != "*":
            environment["no_proxy"] = environment["NO_PROXY"] = (
                f"{exempt},{_LOOPBACK}" if exempt else _LOOPBACK
            )
    return environment | {
        "ANSIBLE_CALLBACK_PLUGINS": ":".join(
            filter(None, [own.get("ANSIBLE_CALLBACK_PLUGINS"), get_callback_dir()])
        ),
        "ANSIBLE_STDOUT_CALLBACK": "awx_display",
        "ANSIBLE_RETRY_FILES_ENABLED": "False",
        "ANSIBLE_NOCOLOR": "1",
        "ANSIBLE_FORCE_COLOR": "0",
        "ANSIBLE_NOCOWS": "1",
    }
