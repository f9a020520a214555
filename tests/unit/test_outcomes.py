"""The benchmark's comparison of what two clusters hold."""

import re

from benchmarks.others.outcome import differences

ONE = {"Secret a/key": {"data.key": "one"}, "Kiali a/b": {"status.step": "1", "spec.size": 1}}


def test_a_value_a_type_a_missing_field_and_a_missing_object_each_differ():
    other = {"Secret a/key": {"data.key": "two"}, "Kiali a/b": {"status.step": 1}, "Pod a/c": {}}
    assert differences(ONE, ONE, []) == []
    assert differences(ONE, other, []) == [
        "Pod a/c is on one side only",
        "Kiali a/b spec.size: 1, None",
        "Kiali a/b status.step: '1', 1",
        "Secret a/key data.key",
    ]


def test_what_may_vary_must_still_be_there():
    varies = [re.compile(r"^Secret .* data\.")]
    assert differences(ONE, ONE | {"Secret a/key": {"data.key": "two"}}, varies) == []
    assert differences(ONE, ONE | {"Secret a/key": {}}, varies) == ["Secret a/key data.key"]
