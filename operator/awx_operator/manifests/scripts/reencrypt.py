"""Puts every encrypted value under a new key, in one transaction. It can run again, and prints no key.

It runs in `awx-manage shell`. AWX's own command knows only some of the places that hold such values.
This looks in every column, and a value's signature tells which row id and field name its key was made from.
"""

import base64
import hashlib
import hmac
import itertools
import os
import re
import sys
from collections import Counter
from pathlib import Path

from cryptography.hazmat.primitives import ciphers
from cryptography.hazmat.primitives.ciphers import algorithms, modes
from django.conf import settings
from django.db import connection, transaction

OLD_KEY, NEW_KEY = settings.SECRET_KEY, Path("/next-key/secret_key").read_bytes().strip()
VALUE = re.compile(r"(\$encrypted\$(?:UTF8\$)?AESCBC\$)([A-Za-z0-9+/]+=*)")
# Events and the activity stream are history, of any size, and nothing in them is ever decrypted.
COLUMNS = """
    select c.oid::regclass::text, quote_ident(k.attname), a.attname, quote_ident(a.attname),
      a.atttypid::regtype::text
    from pg_class c join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    join pg_index i on i.indrelid = c.oid and i.indisprimary and i.indnatts = 1
    join pg_attribute k on (k.attrelid, k.attnum) = (c.oid, i.indkey[0])
    where c.relkind = 'r' and pg_table_is_visible(c.oid) and c.relname ~ '^(main|conf|dab|sso|oauth2)_'
    and c.relname !~ 'event|^main_activitystream'
    and a.atttypid::regtype::text ~ '^(text|json|character varying)'"""
counts = Counter[str]()


class Cipher:
    """Fernet with AES-256, which the library's own class does not offer."""

    def __init__(self, key: bytes | str, salt: str) -> None:
        digest = hashlib.sha512((key if isinstance(key, bytes) else key.encode()) + salt.encode()).digest()
        self.signing_key, self.algorithm = digest[:32], algorithms.AES(digest[32:])

    def has_signed(self, token: bytes) -> bool:
        return hmac.compare_digest(hmac.digest(self.signing_key, token[:-32], "sha256"), token[-32:])

    def decrypt(self, token: bytes) -> bytes:
        padded = ciphers.Cipher(self.algorithm, modes.CBC(token[9:25])).decryptor().update(token[25:-32])
        return padded[: -padded[-1]]

    def encrypt(self, plain: bytes, version_and_time: bytes) -> bytes:
        start, fill = os.urandom(16), 16 - len(plain) % 16
        encryptor = ciphers.Cipher(self.algorithm, modes.CBC(start)).encryptor()
        body = version_and_time + start + encryptor.update(plain + bytes([fill] * fill))
        return body + hmac.digest(self.signing_key, body, "sha256")


def rekeyed(text: str, row: object, column: str) -> str:
    fields = dict.fromkeys(["value", column, *re.findall(r'"([^"]+)":\s*"\$encrypted\$', text), ""])
    salts = [f"{number}{field}" for field, number in itertools.product(fields, (row, ""))]

    def under_new_key(match: re.Match[str]) -> str:
        try:
            token = base64.urlsafe_b64decode(base64.b64decode(match[2]))
        except ValueError:
            return match[0]  # A user's text that only looks so.
        salt = next((salt for salt in salts if Cipher(OLD_KEY, salt).has_signed(token)), None)
        if salt is None:
            counts["new" if any(Cipher(NEW_KEY, one).has_signed(token) for one in salts) else "closed"] += 1
            return match[0]
        counts["old"] += 1
        plain = Cipher(OLD_KEY, salt).decrypt(token)
        if column == "start_args":  # It holds a launch's survey passwords, encrypted once more.
            plain = rekeyed(plain.decode("latin-1"), row, "").encode("latin-1")
        new = Cipher(NEW_KEY, salt).encrypt(plain, token[:9])
        return match[1] + base64.b64encode(base64.urlsafe_b64encode(new)).decode()

    return VALUE.sub(under_new_key, text)


with transaction.atomic(), connection.cursor() as cursor:
    cursor.execute("set local statement_timeout = 0")
    # A killed pod's session may still be committing.
    cursor.execute("lock table main_credential in exclusive mode")
    cursor.execute(COLUMNS)
    for table, key_column, name, quoted, kind in cursor.fetchall():
        cursor.execute(f"select {key_column} from {table} where strpos({quoted}::text, 'AESCBC$') > 0")
        for (row_id,) in cursor.fetchall():
            cursor.execute(f"select {quoted}::text from {table} where {key_column} = %s", [row_id])
            (before,) = cursor.fetchone()
            if (after := rekeyed(before, row_id, name)) != before:
                change = f"update {table} set {quoted} = %s::{kind} where {key_column} = %s"
                cursor.execute(change, [after, row_id])
    if counts["closed"] and not counts["old"] and not counts["new"]:
        refusal = f"[WrongKey] The key in use opens none of the {counts['closed']} stored values"
        Path("/dev/termination-log").write_text(refusal)
        print(refusal)
        sys.exit(65)
print(f"Re-encrypted {counts['old']} values. {counts['closed']} that no key opens are left as they were.")
