"""What the chart makes of objects that exist, on a real API server."""

import pytest
from cryptography import x509

from support.awx import CRDS, Awx
from support.helm import Helm, HelmError

ROOT_USER = {"runAsUser": 0, "runAsGroup": 0, "fsGroup": 0, "fsGroupChangePolicy": "OnRootMismatch"}


@pytest.fixture
def awx(cluster, namespace):
    cluster.install_crds(CRDS)
    handle = Awx(cluster, namespace, "awx")
    yield handle
    cluster.delete("awx.ansible.com/v1beta1", "AWX", "awx", namespace)


@pytest.fixture
def upgrade(sandbox, awx):
    def run(*flags, **values):
        common = {"rbac": {"create": False}, "replicas": 0}
        helm = Helm(3, sandbox.kubeconfig, awx.namespace)
        return helm.upgrade("--skip-crds", *flags, values=common | values)

    return run


def old_secret(awx, name, values):
    """As the community chart left it."""
    owner = {"meta.helm.sh/release-name": "my-awx", "meta.helm.sh/release-namespace": awx.namespace}
    awx.put_secret(name, values, annotations=owner, labels={"app.kubernetes.io/managed-by": "Helm"})


def test_a_self_signed_certificate_is_made_once_for_a_host(awx, upgrade):
    def certificate(host):
        tls = {"enabled": True, "ingressTls": {"enabled": True, "selfSignedCert": True}}
        upgrade(AWX={"spec": {"hostname": host}}, customSecrets=tls)
        return x509.load_pem_x509_certificate(awx.secret("awx-ingress-tls")["tls.crt"].encode())

    assert certificate("a.example.org") == certificate("a.example.org")
    names = certificate("b.example.org").extensions.get_extension_for_class(x509.SubjectAlternativeName)
    assert names.value.get_values_for_type(x509.DNSName) == ["b.example.org"]


def test_the_secret_key_changes_only_with_a_rotation(awx, upgrade):
    def key(text):
        return {"enabled": True, "secretKey": {"enabled": True, "key": text}}

    old_secret(awx, "awx-secret-key", {"secret_key": "1.23456789e+09"})
    upgrade(customSecrets=key(1234567890))
    with pytest.raises(HelmError, match="differs from the key in Secret awx-secret-key") as error:
        upgrade(customSecrets=key("another"))
    assert "another" not in str(error.value)
    assert awx.secret("awx-secret-key") == {"secret_key": "1.23456789e+09"}
    upgrade(customSecrets=key("another"), AWX={"annotations": {"awx.ansible.com/rotate-secret-key": "1"}})
    assert awx.secret("awx-secret-key") == {"secret_key": "another"}


def test_the_databases_secret_keeps_what_the_community_chart_made_of_its_values(awx, upgrade):
    held = {"host": "db", "port": "5678", "database": "d", "username": "admin", "password": "123456"}
    old_secret(awx, "awx-postgres-configuration", held)
    given = {"enabled": True, "host": "db", "dbName": "d", "password": '"123456"'}
    upgrade(AWX={"enabled": True, "postgres": given})
    assert awx.secret("awx-postgres-configuration").items() >= held.items()
    upgrade(AWX={"enabled": True, "postgres": given | {"password": '"new"'}})
    assert awx.secret("awx-postgres-configuration")["password"] == '"new"'


def test_root_stays_until_it_is_turned_off_and_stray_values_are_named(awx, upgrade):
    def user():
        return awx.get("AWX", "awx")["spec"].get("security_context_settings")

    upgrade(AWX={"enabled": True, "runAsRoot": True})
    notes = upgrade(AWX={"enabled": True, "hostname": "x"}, replicaCount=2)
    assert user() == ROOT_USER and "runs as root" in notes
    assert "have no effect: AWX.hostname, replicaCount\n" in notes
    assert "WARNING" not in upgrade(AWX={"enabled": True, "runAsRoot": False})
    assert user() is None


def test_helm_4_takes_back_a_field_that_was_changed_elsewhere_only_when_forced(sandbox, awx):
    helm = Helm(4, sandbox.kubeconfig, awx.namespace)
    values = {"rbac": {"create": False}, "replicas": 0, "AWX": {"enabled": True, "spec": {"web_replicas": 1}}}
    helm.upgrade("--skip-crds", values=values)
    awx.change(web_replicas=2)
    with pytest.raises(HelmError, match=r"conflict.*web_replicas"):
        helm.upgrade("--skip-crds", values=values)
    helm.upgrade("--skip-crds", "--force-conflicts", values=values)
    assert awx.get("AWX", "awx")["spec"]["web_replicas"] == 1
