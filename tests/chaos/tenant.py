"""A namespace, with the simulated volumes of its claims and databases."""

from awx_operator.core.objects import API_VERSIONS
from chaos.databases import Databases


class Tenant:
    def __init__(self, client, namespace, folder, server, *, prefix=""):
        self.client, self.namespace = client, namespace
        self.claims = folder / "claims" / namespace
        self.claims.mkdir(parents=True)
        self.databases = Databases(server, prefix)

    def get(self, kind, name):
        return self.client.get(API_VERSIONS[kind], kind, name, self.namespace)

    def list(self, kind):
        return self.client.list(API_VERSIONS[kind], kind, self.namespace)

    def patch(self, kind, name, patch):
        return self.client.patch(API_VERSIONS[kind], kind, name, self.namespace, patch)

    def delete(self, kind, name):
        return self.client.delete(API_VERSIONS[kind], kind, name, self.namespace)
