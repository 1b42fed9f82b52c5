"""Who can see the cameras' pictures: which models the local-only ones, and whether a phone could open a link."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from driver.check.finding import Finding
from driver.config.load import Config
from driver.config.values import is_loopback

_SUBJECT = "picture links"


def local_only_findings(config: Config) -> Iterator[Finding]:
    viewers = [f"profile {name}" for name, profile in config.profiles.items() if profile.local]
    viewers += (f"MCP client {client.name}" for client in config.mcp_clients if client.local)
    for camera in config.cameras:
        subject = f"camera {camera.name}, local-only"
        if camera.local_only and viewers:
            yield Finding("ok", subject, f"shown only to {', '.join(viewers)}")
        elif camera.local_only:
            yield Finding("warning", subject, "no model may see it; set <profile>.local = true for one on site")


def picture_findings(config: Config) -> Iterator[Finding]:
    """A site that has not asked for links is told how to get them, and not warned."""
    if not config.cameras or not (linking := [server for server in config.ioservers if server.picture_minutes]):
        return
    is_wanted = config.http.url or any("picture_minutes" in server.model_fields_set for server in linking)
    verdict, url = "warning" if is_wanted else "ok", config.http.public_url
    remedy = "set http.listen = 0.0.0.0:7711, and http.url to the address at which a phone reaches this machine"
    if not config.http_address:
        yield Finding(verdict, _SUBJECT, f"there are none without an HTTP listener; {remedy}")
    elif is_loopback(urlsplit(url).hostname or ""):
        yield Finding(verdict, _SUBJECT, f"they start with {url}, which opens only on this machine; {remedy}")
    else:
        yield Finding("ok", _SUBJECT, f"they start with {url}")
