"""A real S3 server on the node, in a namespace that outlives AWX's."""

from awx_operator.core.objects import manifest
from awx_operator.manifests.parts import variables
from support.awx import Awx
from support.s3 import BUCKET, KEYS, Bucket, identities, server_arguments

# With the names that the manual gives the two Secrets.
PLACE = {"bucket": BUCKET, "prefix": "team/awx", "endpoint": "http://s3.storage.svc:8333"}
S3 = PLACE | {"secret": "s3-key", "encryption_secret": "backup-key"}
SEALING_KEY = "a key that is kept outside the cluster"


def give_keys(awx):
    resource = Awx(awx.node.client, awx.namespace)
    resource.put_secret("s3-key", KEYS)
    resource.put_secret("backup-key", {"key": SEALING_KEY})


def serve_bucket(node):
    node.lab.add_packaged("rclone")
    node.kubectl("create", "namespace", "storage")
    start = 'printenv IDENTITIES >/tmp/identities.json; exec weed "$@"'
    arguments = server_arguments("/tmp", "127.0.0.1", 8333, "-s3.ip.bind=0.0.0.0")
    container = {
        "name": "s3",
        "image": node.lab.add_packaged("seaweedfs"),
        "command": ["sh", "-c", start, "weed", *arguments],
        "env": variables(IDENTITIES=identities()),
    }
    pod = {"containers": [container], "terminationGracePeriodSeconds": 0}
    node.client.create(manifest("Pod", "s3", {"app": "s3"}, spec=pod), "storage")
    service = manifest("Service", "s3", spec={"selector": {"app": "s3"}, "ports": [{"port": 8333}]})
    address = node.client.create(service, "storage")["spec"]["clusterIP"]
    return Bucket(f"http://{address}:8333", node.lab.in_network()).make()
