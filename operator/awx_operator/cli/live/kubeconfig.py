"""Which cluster, as whom, and in which namespace: chosen as kubectl does."""

import os
from pathlib import Path
from typing import Any

from awx_operator.cli.exits import CommandError

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def load(kubeconfig: str | None, context: str | None) -> tuple[Any, str]:
    """The client's configuration, and the default namespace."""
    # Imported here, since it takes a second that the offline commands need not spend.
    from kubernetes import config
    from kubernetes.client import Configuration

    configuration = Configuration()
    chosen = kubeconfig or os.environ.get("KUBECONFIG")
    files = chosen or "~/.kube/config"
    exists = any(Path(file).expanduser().is_file() for file in files.split(os.pathsep))
    if not exists and (chosen or context or "KUBERNETES_SERVICE_HOST" not in os.environ):
        raise CommandError(
            f"no cluster to connect to: {files} does not exist; set KUBECONFIG or --kubeconfig"
        )
    try:
        if not exists:
            config.load_incluster_config(client_configuration=configuration)
            return configuration, _POD_NAMESPACE.read_text().strip()
        merged = config.kube_config.KubeConfigMerger(files).config
        names = [item["name"] for item in merged["contexts"].value] if merged else []
        if (context or (merged and merged.safe_get("current-context"))) not in names:
            problem = f"has no context {context}" if context else "has no current context"
            raise CommandError(f"{files} {problem}; give --context one of: {', '.join(names) or 'none'}")
        loader = config.kube_config.KubeConfigLoader(merged, active_context=context, config_base_path=None)
        loader.load_and_set(configuration)
        return configuration, loader.current_context["context"].get("namespace") or "default"
    except CommandError:
        raise
    except Exception as error:  # the loader lets every kind of error through
        # A YAML error quotes the file, tokens and all.
        cause = getattr(error, "problem", None) or error
        raise CommandError(f"cannot use {files if exists else 'the service account'}: {cause}") from None
