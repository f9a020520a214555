"""AWX's format for a secret field, so that credentials from a real backup can be read."""

import base64
import hashlib

from cryptography.fernet import Fernet
from django.conf import settings
from django.utils.encoding import force_bytes

PREFIX = "$encrypted$UTF8$AESCBC$"


def _fernet(pk, field):
    digest = hashlib.sha512(force_bytes(settings.SECRET_KEY) + f"{pk or ''}{field}".encode()).digest()
    # Fernet with keys of twice the length that its constructor allows.
    fernet = Fernet(Fernet.generate_key())
    fernet._signing_key, fernet._encryption_key = digest[:32], digest[32:]
    return fernet


def encrypt(value, pk, field):
    return PREFIX + base64.b64encode(_fernet(pk, field).encrypt(value.encode())).decode()


def decrypt(stored, pk, field):
    return _fernet(pk, field).decrypt(base64.b64decode(stored.removeprefix(PREFIX))).decode()
