"""The certificates, keys and kubeconfig files of one sandbox."""

import base64
import json
import tempfile
from pathlib import Path

import trustme

from kube_sandbox.ports import LOOPBACK


class Credentials:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        # With its issuer, so clients use the same file as their certificate authority.
        self.certificate = directory / "server.crt"
        self.key = directory / "server.key"
        self.service_account_key = directory / "service-accounts.key"
        authority = trustme.CA()
        server = authority.issue_cert("localhost", LOOPBACK)
        self.certificate.write_bytes(server.cert_chain_pems[0].bytes() + authority.cert_pem.bytes())
        server.private_key_pem.write_to_path(self.key)
        authority.private_key_pem.write_to_path(self.service_account_key)

    def write_kubeconfig(self, server: str, token: str, namespace: str = "default") -> Path:
        authority = base64.b64encode(self.certificate.read_bytes()).decode()
        context = {"cluster": "sandbox", "user": "sandbox", "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {"name": "sandbox", "cluster": {"server": server, "certificate-authority-data": authority}}
            ],
            "users": [{"name": "sandbox", "user": {"token": token}}],
            "contexts": [{"name": "sandbox", "context": context}],
            "current-context": "sandbox",
        }
        with tempfile.NamedTemporaryFile(
            "w", dir=self._directory, prefix="kubeconfig-", delete=False
        ) as file:
            json.dump(config, file, indent=2)
        return Path(file.name)
