"""Running one command in a container, for its output."""

import asyncio
import json
from collections.abc import Sequence
from urllib.parse import quote, urlencode

from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError

_PROTOCOL = "v4.channel.k8s.io"
_INPUT, _OUTPUT, _ERRORS, _RESULT = 0, 1, 2, 3
_FRAME_BYTES = 2**16
_MOST_BYTES = 4 * 2**20


async def output_of(
    client: KubeClient, namespace: str, pod: str, container: str, command: Sequence[str], given: bytes = b""
) -> bytes:
    """Raises ApiError unless the command is known to have succeeded, so the output is never a part.

    The protocol cannot end the input, so a command that is `given` any must know its length.
    """
    streams = dict.fromkeys(["stdout", "stderr", *(["stdin"] if given else [])], "true")
    query = urlencode({"container": container, "command": command} | streams, doseq=True)
    target = f"/api/v1/namespaces/{quote(namespace, safe='')}/pods/{quote(pod, safe='')}/exec?{query}"
    channels = {_OUTPUT: bytearray(), _ERRORS: bytearray(), _RESULT: bytearray()}
    try:
        async with asyncio.timeout(client.timeout), client.websocket(target, _PROTOCOL) as socket:
            for start in range(0, len(given), _FRAME_BYTES):
                await socket.send_bytes(bytes([_INPUT]) + given[start : start + _FRAME_BYTES])
            async for message in socket:
                if isinstance(message.data, bytes) and message.data and message.data[0] in channels:
                    channels[message.data[0]] += message.data[1:]
                if sum(map(len, channels.values())) > _MOST_BYTES:
                    raise ApiError(0, f"the command prints more than {_MOST_BYTES // 2**20} MiB")
    except TimeoutError:
        raise ApiError(0, "the command did not end in time") from None
    except ConnectionError:
        raise ApiError(0, "the command ended before its input did") from None
    result = json.loads(channels[_RESULT] or "{}")
    if result.get("status") != "Success":
        said = channels[_ERRORS][-300:].decode(errors="replace").strip()
        raise ApiError(0, f"{result.get('message', 'the connection closed early')}: {said}".rstrip(": "))
    return bytes(channels[_OUTPUT])
