"""The sandbox's errors. Each message is written to be shown to a person as it is."""


class SandboxError(Exception):
    """The sandbox could not do what was asked."""


class ApiError(SandboxError):
    """The API server answered with an error status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
