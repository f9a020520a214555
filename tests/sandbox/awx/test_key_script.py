"""keys.sh, against values that the cryptography library has signed as AWX does."""

import json
import subprocess

from hypothesis import example, given, settings
from hypothesis import strategies as st

from awx_operator.manifests.parts import SCRIPTS
from support.encryption import encrypted


@settings(max_examples=8)
@given(key=st.binary(min_size=1, max_size=80).filter(bytes.strip), text=st.text(min_size=1))
@example(key=b"\n a\0\\x41%s\xff \r\n", text="x" * 5000)
def test_a_key_opens_its_own_values_and_no_others(tmp_path_factory, key, text):
    file = tmp_path_factory.mktemp("key") / "key"
    file.write_bytes(key)
    stored = [
        encrypted(key, 1, "Pass_2", text),
        encrypted(b"x" + key, 2, "Pass_2", text),
        encrypted(key, 9, "Pass_2"),
    ]
    stored += ["$encrypted$UTF8$AESCBC$?", "plain"]
    rows = "".join(f"{row}\t{json.dumps({'Pass_2': value})}\n" for row, value in enumerate(stored, 1))
    script = f"set -euo pipefail\n{SCRIPTS['keys.sh']}\nsamples_in | tee >(wc -l >&2) | opened_by {file}"
    done = subprocess.run(["bash", "-c", script], input=rows, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("1\n", "4\n")
