"""Who may see the local-only cameras."""

from collections.abc import Iterator

from driver.check.finding import Finding
from driver.config.load import Config


def local_only_findings(config: Config) -> Iterator[Finding]:
    viewers = [f"profile {name}" for name, profile in config.profiles.items() if profile.local]
    viewers += (f"MCP client {client.name}" for client in config.mcp_clients if client.local)
    for camera in config.cameras:
        subject = f"camera {camera.name}, local-only"
        if camera.local_only and viewers:
            yield Finding("ok", subject, f"shown only to {', '.join(viewers)}")
        elif camera.local_only:
            yield Finding("warning", subject, "no model may see it; set <profile>.local = true for one on site")
