"""A Job's connection to an external PostgreSQL with a certificate that no authority has signed."""

import dataclasses
import os
import shutil

import pytest
import trustme

from awx_operator.diagnosis.evidence import DATABASE_ERROR, telling_line
from awx_operator.manifests.operation_jobs import Loading
from support.awx_containers import Pod
from support.awx_offline import inputs, instance
from support.backups import DATA, Operation
from support.postgres import running_server
from support.waiting import eventually


def make_certificate(folder, name):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    (folder / f"{name}.crt").write_bytes(issued.cert_chain_pems[0].bytes() + authority.cert_pem.bytes())
    (folder / f"{name}.key").touch(0o600)
    issued.private_key_pem.write_to_path(folder / f"{name}.key")
    os.chown(folder / f"{name}.key", folder.stat().st_uid, -1)


@pytest.fixture(scope="module")
def tls_server():
    with running_server() as server:
        for name in ("server", "stranger"):
            make_certificate(server.folder, name)
        (server.folder / "pg_hba.conf").write_text("local all all trust\nhostssl all all all scram-sha-256\n")
        server.sql("alter system set ssl = on; select pg_reload_conf()")
        eventually(lambda: server.sql("show ssl") == "on")
        yield server


@pytest.mark.parametrize(
    ("mode", "trusted", "error"),
    [
        ("require", "stranger", ""),
        ("verify-full", "server", ""),
        ("verify-full", "stranger", "certificate verify failed"),
        ("disable", "server", "no encryption"),
    ],
)
def test_a_backup_connects_as_the_secret_says(tls_server, volume, mode, trusted, error):
    connection = tls_server.new_database() | {"sslmode": mode}
    tls_server.sql(DATA, connection)
    operation, awx = (
        Operation(volume, connection),
        instance(ca_trust_bundle=f"{tls_server.folder}/{trusted}.crt"),
    )
    operation.jobs = dataclasses.replace(operation.jobs, instance=awx)
    done = operation.backup().done
    assert bool(done.returncode) == bool(error) and error in done.stderr, done.stderr
    assert not error or DATABASE_ERROR.search(telling_line(done.stderr))


class TwoImages(Pod):
    """Simulates that only AWX's image has the trust bundle."""

    def _run(self, container, paths):
        bundle = paths["/etc/pki/tls/certs"] / "ca-bundle.crt"
        bundle.unlink(missing_ok=True)
        if "/awx:" in container["image"]:
            shutil.copy(self.authority, bundle)
        return super()._run(container, paths)


@pytest.mark.parametrize("purpose", ["copy", "settling", "probe"])
def test_dockers_image_trusts_what_awx_trusts(tls_server, volume, purpose):
    old, new = (tls_server.new_database() | {"sslmode": "verify-full"} for _ in range(2))
    tls_server.sql(DATA, old)
    awx = instance(postgres_image="docker.io/library/postgres", postgres_image_version="15")
    given = inputs(database=new | {"sslmode": "require"} if purpose == "copy" else new, old_database=old)
    jobs = dataclasses.replace(Operation(volume).jobs, instance=awx, inputs=given)
    job = {
        "copy": lambda: jobs.copy(given.old_database),
        "settling": lambda: jobs.settling("a-restore", "public", undo=True),
        "probe": lambda: jobs.probe("awx", Loading("public", "0195", "x", True, known_image="awx")),
    }[purpose]()
    pod = TwoImages(job, [given.database, given.old_database], volumes={"/etc/pki/tls/certs": volume})
    pod.authority = tls_server.folder / "server.crt"
    done = pod.run()
    assert done.returncode == 0, done.stderr
