"""Decrypts every credential with AWX's own code, and waits for its web server. It prints no value.

It runs in `awx-manage shell`, and speaks to drill-prove.sh.
"""

import json
import sys
import time
import urllib.request

from awx.main.models import Credential
from awx.main.utils.encryption import decrypt_field
from cryptography.fernet import InvalidToken

SECONDS_TO_START = 600

count, closed = 0, []
for credential in Credential.objects.order_by("pk").iterator():
    count += 1
    try:
        for field, value in credential.inputs.items():
            if str(value).startswith("$encrypted$") and "AESCBC$" in value:
                decrypt_field(credential, field)
    except (InvalidToken, ValueError):
        closed.append(f"id {credential.pk}")
if closed:
    print(
        f"refuse WrongKey The backup's secret key does not decrypt {len(closed)} of its {count} credentials",
        f"({', '.join(closed[:5])}). Put the right key back, or enter their secrets again in AWX",
    )
    sys.exit(1)
print(f"report credentials={count}")

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
deadline = time.monotonic() + SECONDS_TO_START
while True:
    try:
        with opener.open("http://127.0.0.1:8052/api/v2/ping/", timeout=60) as answer:
            print(f"report version={json.load(answer)['version']}")
        break
    except (OSError, ValueError) as error:
        if time.monotonic() > deadline:
            print(f"refuse DrillFailed AWX did not answer on this data within ten minutes: {error}")
            sys.exit(1)
        time.sleep(0.5)
