"""A broker sends its retained topics faster than they can be parsed, and drops what a client leaves waiting."""

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

MAX_UNREAD = 64 * 2**20
# Larger than a TLS record, so that none is left half read where the event loop would not see it.
_READ_SIZE = 2**16
_MOST_READS = 10_000
_LONGEST_HEAD = 2**16 + 4  # a topic, its length and a message's number


class ReadAheadClient(Client):
    """Parses from memory, which `read_ahead` fills. A payload past `max_payload` is cut, somewhat beyond it."""

    def __init__(self, client_id: str, max_payload: int) -> None:
        super().__init__(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        self._unread = bytearray()
        self._has_ended = False
        self._longest_packet = _LONGEST_HEAD + max_payload

    @property
    def has_unread(self) -> bool:
        return bool(self._unread) or self._has_ended

    def read_ahead(self) -> None:
        for _ in range(_MOST_READS):
            if self._has_ended or len(self._unread) >= MAX_UNREAD:
                return
            try:
                data = super()._sock_recv(_READ_SIZE)
            except BlockingIOError:
                return
            except OSError:
                data = b""
            self._unread += data
            self._has_ended = not data

    def _sock_recv(self, bufsize: int) -> bytes:
        if not self.has_unread:
            raise BlockingIOError
        # MQTT 3 cannot tell the broker of a limit, and paho would gather up to 256 MB and copy that twice.
        del self._in_packet["packet"][self._longest_packet :]
        data = bytes(self._unread[: min(bufsize, _READ_SIZE)])
        del self._unread[: len(data)]
        return data
