"""Puts every encrypted value under a new key, in one transaction. It can run again, and prints no key.

It runs in `awx-manage shell`. AWX's own command knows only some of the places that hold such values.
This looks in every column, and a value's signature tells which row id and field name its key was made from.
"""

import base64
import hashlib
import itertools
import re
import sys
from collections import Counter
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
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


def cipher(key: bytes | str, salt: str) -> Fernet:
    """AWX's Fernet has keys of twice the length that the constructor allows."""
    digest = hashlib.sha512((key if isinstance(key, bytes) else key.encode()) + salt.encode()).digest()
    fernet = Fernet(Fernet.generate_key())
    vars(fernet).update(_signing_key=digest[:32], _encryption_key=digest[32:])
    return fernet


def opened(stored: str, key: bytes | str, salts: list[str]) -> tuple[str, bytes] | None:
    for salt in salts:
        try:
            return salt, cipher(key, salt).decrypt(base64.b64decode(stored))
        except (InvalidToken, ValueError):
            continue
    return None


def rekeyed(text: str, row: object, column: str) -> str:
    fields = dict.fromkeys(["value", column, *re.findall(r'"([^"]+)":\s*"\$encrypted\$', text), ""])
    salts = [f"{number}{field}" for field, number in itertools.product(fields, (row, ""))]

    def under_new_key(match: re.Match[str]) -> str:
        if opened(match[2], NEW_KEY, salts):
            counts["new"] += 1
            return match[0]
        if not (found := opened(match[2], OLD_KEY, salts)):
            counts["closed"] += 1
            return match[0]
        counts["old"] += 1
        salt, plain = found
        if column == "start_args":  # It holds a launch's survey passwords, encrypted once more.
            plain = rekeyed(plain.decode("latin-1"), row, "").encode("latin-1")
        return match[1] + base64.b64encode(cipher(NEW_KEY, salt).encrypt(plain)).decode()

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
