"""How to reach the broker, and what to tell the installer when that fails."""

import hashlib
import socket
import ssl
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from driver.config.mqtt import MqttSettings
from driver.transports.reconnecting import Down, describe

# A broker declares a silent client dead after one and a half times this.
KEEPALIVE = 20
# A broker drops what overfills a client's queue, which in Mosquitto holds 1,000 messages.
MAY_BE_CUT = 1_000
QUEUE_ADVICE = "raise its queue limit (max_queued_messages in Mosquitto)"


class Broker:
    def __init__(self, settings: MqttSettings, home: Path, max_payload: int = 2**20) -> None:
        self.settings, self.address, self._home = settings, settings.address, home
        self.max_payload = max_payload

    def server_id(self, ioserver: str) -> str:
        """The same at each start, so that a dead connection's will comes before the new one's `online`."""
        return f"aigen-{ioserver}-{_digest(self.settings.prefix)}"

    def reader_id(self, purpose: str, own_topics: tuple[str, ...] = ()) -> str:
        """Machines made from one image have the same name and home, but their drivers' topics differ."""
        return f"aigen-{purpose}-{_digest(f'{socket.gethostname()} {self._home} {own_topics}')}"

    def dial(self, client: Client, keepalive: int) -> None:
        """Blocks for the name look-up and the handshakes."""
        user, password = self.settings.login
        if user:
            client.username_pw_set(user, password or None)
        if self.settings.is_secure:
            client.tls_set_context(self._tls())
        try:
            client.connect(*self.address, keepalive)
        except ssl.SSLCertVerificationError as error:
            raise Down(
                f"the certificate of {self.address} is not trusted ({error.verify_message}); "
                "give its authority's in mqtt.certificate, and use the name in it in mqtt.url"
            ) from None
        except (OSError, UnicodeError) as error:
            hint = "; does that port speak TLS?" if self.settings.is_secure and _is_mid_handshake(error) else ""
            raise Down(f"cannot connect to {self.address}: {describe(error)}{hint}") from None

    def refusal(self, reason: ReasonCode) -> str:
        about_login = reason in ("Not authorized", "Bad user name or password")
        hint = "; check mqtt.user and mqtt.password" if about_login else ""
        return f"the broker at {self.address} refused the connection: {str(reason).lower()}{hint}"

    def silence(self, *, may_be_cut: bool = False) -> str:
        hint = f"; it may have dropped retained topics, so {QUEUE_ADVICE}"
        return f"the broker at {self.address} does not answer{hint if may_be_cut else ''}"

    def closed(self, *, was_accepted: bool) -> str:
        if was_accepted:
            hint = "it stopped, went silent, or another driver has an I/O server of the same name and mqtt.prefix"
        elif self.settings.is_secure:
            hint = "it may want a login, or a certificate in mqtt.client.certificate"
        else:
            hint = "it may want a login, or mqtts://"
        return f"the connection to the broker at {self.address} ended: {hint}"

    def _tls(self) -> ssl.SSLContext:
        """Read at each connection, so that renewed certificates are picked up."""
        settings, option = self.settings, "mqtt.certificate"
        try:
            context = ssl.create_default_context(cafile=self._path(settings.certificate))
            if settings.client_certificate:
                option = "mqtt.client.certificate or mqtt.client.key"
                # With no password given, OpenSSL would ask for one on the terminal.
                context.load_cert_chain(self._home / settings.client_certificate, self._path(settings.client_key), "")
        except ssl.SSLError:
            raise Down(f"{option}: expected a PEM file, with no passphrase") from None
        except OSError as error:
            raise Down(f"{option}: {describe(error)}") from None
        return context

    def _path(self, path: Path | None) -> Path | None:
        return path and self._home / path


def _is_mid_handshake(error: Exception) -> bool:
    return isinstance(error, ssl.SSLError | ConnectionResetError)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]
