"""The sandbox's errors. Each message is written to be shown to a person as it is."""

from ansible_operator.kube import errors


class SandboxError(Exception):
    """The sandbox could not do what was asked."""


class ApiError(errors.ApiError, SandboxError):
    """The API server refused a request, or did not answer."""
