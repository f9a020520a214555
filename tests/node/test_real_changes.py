"""The stories of a change on two real releases of AWX, with real receptor and jobs of five minutes."""

import pytest

from node import stories
from node.real_awx import needs_real_awx
from node.subjects import OLDER_IMAGE, Real

pytestmark = [
    pytest.mark.node,
    needs_real_awx,
    pytest.mark.skipif(not OLDER_IMAGE, reason="AWX_OLDER_IMAGE does not name a real AWX 24.5.0 on the node"),
    pytest.mark.timeout(7200),
]


def test_no_change_costs_a_job_a_row_or_a_secret(node, operator):
    operator.install()
    stories.tell(Real(node).install(), [*stories.STORIES, stories.a_hold_ends_without_the_operator])
