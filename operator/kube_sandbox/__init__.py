"""A real etcd and kube-apiserver with a simulated node, for demos and tests."""

from kube_sandbox.answers import Answer
from kube_sandbox.client import Client, load_objects
from kube_sandbox.errors import ApiError, SandboxError
from kube_sandbox.sandbox import Sandbox

__all__ = ["Answer", "ApiError", "Client", "Sandbox", "SandboxError", "load_objects"]
