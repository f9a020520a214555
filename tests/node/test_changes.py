"""The stories of a change on real pods, with the stand-in's simulated jobs."""

import pytest

from node import stories
from node.subjects import StandIn

pytestmark = [pytest.mark.node, pytest.mark.timeout(1800)]


def test_no_change_costs_a_job_a_row_or_a_secret(node, operator):
    operator.install()
    stories.tell(StandIn(node).install(), stories.STORIES)
