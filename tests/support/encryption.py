"""Values as AWX encrypts them: Fernet's layout, with keys of twice the length."""

import base64
import hashlib
import hmac
import re

from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


def encrypted(key, row, field, text="a password"):
    digest, start = hashlib.sha512(key.strip() + f"{row}{field}".encode()).digest(), bytes(range(240, 256))
    padder = padding.PKCS7(128).padder()
    cipher = Cipher(algorithms.AES(digest[32:]), modes.CBC(start)).encryptor()
    body = b"\x80" + bytes(8) + start + cipher.update(padder.update(text.encode()) + padder.finalize())
    token = base64.urlsafe_b64encode(body + hmac.digest(digest[:32], body, "sha256"))
    return "$encrypted$UTF8$AESCBC$" + base64.b64encode(token).decode()


def decrypted(text, key, salt):
    """The first value in the text."""
    token = base64.urlsafe_b64decode(base64.b64decode(re.search(r"AESCBC\$([\w+/=]+)", text)[1]))
    digest = hashlib.sha512(key + salt.encode()).digest()
    assert token[0] == 0x80 and hmac.digest(digest[:32], token[:-32], "sha256") == token[-32:]
    cipher = Cipher(algorithms.AES(digest[32:]), modes.CBC(token[9:25])).decryptor()
    unpadder = padding.PKCS7(128).unpadder()
    return (unpadder.update(cipher.update(token[25:-32]) + cipher.finalize()) + unpadder.finalize()).decode()
