"""An image and its version are joined with a colon, in every kind."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.core.findings import Stalled
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.backup import BackupSpec, RestoreSpec
from awx_operator.spec.base import Inert
from awx_operator.spec.schedule import ScheduleSpec
from support.awx_offline import parse

HEX = "0123456789abcdef" * 4
# The grammar of github.com/distribution/reference, for what follows the registry.
REFERENCE = re.compile(r"(localhost:5000/|\[::1\]:443/)?(team/)?awx(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?")


def pairs(model):
    return [
        name.removesuffix("_version")
        for name, field in model.model_fields.items()
        if name.endswith("image_version") and not any(isinstance(mark, Inert) for mark in field.metadata)
    ]


PLACES = [
    *((model, "", field) for model in (AWXSpec, BackupSpec, RestoreSpec) for field in pairs(model)),
    *((ScheduleSpec, "backup", field) for field in pairs(BackupSpec)),
    *((RestoreSpec, "spec_overrides", field) for field in pairs(AWXSpec)),
]


@pytest.mark.parametrize(("model", "part", "field"), PLACES)
def test_a_tag_is_not_given_twice(model, part, field):
    pair = {field: "registry.example.org/awx:24.6.1", f"{field}_version": "24.6.1"}
    with pytest.raises(Stalled) as caught:
        parse("demo", model, deployment_name="demo", schedule="@daily", **({part: pair} if part else pair))
    assert str(caught.value).startswith(f"{part}.{field}: already has a tag".lstrip("."))


@given(
    st.sampled_from(["", "localhost:5000/", "localhost:5000/team/", "[::1]:443/"]),
    st.sampled_from(["", ":1", "@sha256", ":1@sha256", f"@sha256:{HEX}", ":", "@"]),
    st.sampled_from(["1.2", HEX, HEX[1:], f"sha256:{HEX}", f"@sha256:{HEX}", f"1@sha256:{HEX}", "-1", "1+2"]),
)
def test_exactly_the_pairs_that_make_a_name_pass(registry, ending, version):
    image = f"{registry}awx{ending}"
    if REFERENCE.fullmatch(f"{image}:{version}"):
        assert parse(image=image, image_version=version)[0].image == image
    else:
        with pytest.raises(Stalled, match=r"^image(_version)?: "):
            parse(image=image, image_version=version)


@pytest.mark.parametrize(
    ("image", "version"),
    [("awx@sha256", HEX), ("awx:1@sha256", HEX), ("awx", f"1@sha256:{HEX}"), ("host:5000/awx", "1")],
)
def test_digests_and_ports_work_as_upstream(image, version):
    assert parse(image=image, image_version=version)[0].image_version == version
