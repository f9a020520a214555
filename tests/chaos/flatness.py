"""The rule by which the soak calls a series flat."""

from statistics import median
from typing import NamedTuple

FEWEST_SAMPLES = 8


class Allowance(NamedTuple):
    share: float
    least: float


ALLOWANCES = {
    # Its share of the libraries moves with whatever else runs on the machine. The anonymous part does not.
    "PSS MiB": Allowance(0.10, 0),
    "anon MiB": Allowance(0.03, 0),
    # Pooled connections and worker threads come and go.
    "descriptors": Allowance(0, 4),
    "threads": Allowance(0, 2),
    # The size of a run's output depends on how the run went.
    "disk KiB": Allowance(0.15, 0),
}


class Verdict(NamedTuple):
    early: float
    late: float
    limit: float

    @property
    def is_flat(self):
        return self.late <= self.limit


def judge(series, allowance):
    """The first quarter is warm-up. The median of the last quarter is held against that of the second."""
    quarter = len(series) // 4
    early, late = median(series[quarter : 2 * quarter]), median(series[-quarter:])
    return Verdict(early, late, early + max(early * allowance.share, allowance.least))
