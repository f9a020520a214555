"""AWX fields: the CronJobs of metrics-utility."""

from typing import Annotated

from awx_operator.spec.base import Inert, Model, Stored
from awx_operator.spec.values import ImagePart, ObjectName, Quantity


class MetricsUtility(Model):
    """metrics-utility"""

    metrics_utility_enabled: Stored[bool] = False
    """Gather usage data and build reports on a schedule."""
    metrics_utility_console_enabled: Stored[bool] = False
    """Send usage data to Red Hat's console on the gathering schedule."""
    metrics_utility_image: ImagePart = ""
    """An image, with its tag, that has the program. Default: AWX's, which lacks it in 24.6.1."""
    metrics_utility_image_version: Annotated[str, Inert("the tag belongs in `metrics_utility_image`")] = ""
    """A tag for that image."""
    metrics_utility_image_pull_policy: Annotated[str, Inert("`image_pull_policy` applies")] = ""
    """A pull policy for that image."""
    metrics_utility_configmap: ObjectName = ""
    """Your ConfigMap with the program's variables. Default: `awx-metrics-utility-configmap`."""
    metrics_utility_secret: ObjectName = ""
    """Your Secret with more of them."""
    metrics_utility_cronjob_gather_schedule: Stored[str] = "@hourly"
    """When data is gathered."""
    metrics_utility_cronjob_report_schedule: Stored[str] = "@monthly"
    """When the report is built."""
    metrics_utility_ship_target: str = ""
    """Where gathered data goes. Default: `directory`, and `crc` for the console."""
    metrics_utility_pvc_claim: ObjectName = ""
    """The claim for data and reports. Default: `awx-metrics-utility`."""
    metrics_utility_pvc_claim_size: Stored[Quantity] = "5Gi"
    """That claim's size. It can grow."""
    metrics_utility_pvc_claim_storage_class: str = ""
    """That claim's storage class."""
