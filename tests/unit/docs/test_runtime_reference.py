"""The reference names everything that the code takes or serves."""

import argparse
import re
from pathlib import Path

from prometheus_client.metrics import MetricWrapperBase

from ansible_operator.config.flags import add_flags
from ansible_operator.config.watches import Watch
from ansible_operator.telemetry import metrics
from support.paths import ROOT


def quoted_in(page):
    return set(re.findall(r"`([^`\n]+)`", (ROOT / "docs/reference" / page).read_text()))


def test_every_flag_and_key_is_in_the_reference():
    parser = argparse.ArgumentParser(add_help=False)
    add_flags(parser, watches_file=Path(), reconcile_period="0")
    flags = {name for action in parser._actions for name in action.option_strings}
    keys = {field.alias for field in Watch.model_fields.values()}
    assert (flags | keys) - quoted_in("runtime.md") == set()


def test_every_metric_of_our_own_is_described():
    families = [each.describe()[0] for each in vars(metrics).values() if isinstance(each, MetricWrapperBase)]
    names = {family.name + "_total" * (family.type == "counter") for family in families}
    assert {name for name in names if name.startswith("ansible_operator")} - quoted_in(
        "observing.md"
    ) == set()
