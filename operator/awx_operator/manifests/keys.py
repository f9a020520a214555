"""New passwords, keys and certificates: the only builders whose results differ from call to call."""

import secrets
import string
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from awx_operator.manifests.parts import shortened


def password() -> bytes:
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(32)).encode()


def private_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=4096)


def receptor_authority(instance_name: str, key: rsa.RSAPrivateKey) -> dict[str, bytes]:
    common_name = shortened(instance_name, " Receptor Root CA", limit=64)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
    start = datetime.now(UTC) - timedelta(minutes=5)  # a node's clock may be behind ours
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=3650))
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    return {"tls.crt": certificate.public_bytes(Encoding.PEM), "tls.key": _pem(key)}


def work_signing_pair(key: rsa.RSAPrivateKey) -> dict[str, bytes]:
    public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    return {"work-private-key.pem": _pem(key), "work-public-key.pem": public}


def _pem(key: rsa.RSAPrivateKey) -> bytes:
    # PKCS #1, which every release of receptor reads.
    return key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
