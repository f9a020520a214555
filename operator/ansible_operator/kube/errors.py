"""What the API server refused, and why."""

import json
from http import HTTPStatus

# The API server answers 500 to a manifest that does not fit the schema.
_BAD_MANIFEST = "failed to create typed patch object"


class ApiError(Exception):
    """`status` is 0 when no answer came."""

    def __init__(self, status: int, message: str, name: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        # Of the object. A 404 without it may come from a load balancer, or for a kind that is not served.
        self.name = name

    @classmethod
    def from_response(cls, status: int, body: bytes) -> "ApiError":
        try:
            answer = json.loads(body)
            return cls(status, str(answer["message"]), (answer.get("details") or {}).get("name"))
        except (ValueError, KeyError, TypeError, AttributeError):
            return cls(status, body[:300].decode(errors="replace").strip() or f"HTTP {status}")

    @property
    def is_transient(self) -> bool:
        return self.status in (0, HTTPStatus.TOO_MANY_REQUESTS) or (self.status >= 500 and not self.reason)

    @property
    def reason(self) -> str | None:
        """The reason for a condition, if a person must act."""
        text = str(self)
        if self.status == HTTPStatus.FORBIDDEN:
            return "Forbidden" if 'User "' in text or 'user "' in text else "Rejected"
        return "Rejected" if self.status in (400, 413, 422) or _BAD_MANIFEST in text else None
