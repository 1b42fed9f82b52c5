"""The HTTP listener's certificate and exposure, and the profiles that the Assistant would use."""

import asyncio
from collections.abc import AsyncIterator
from datetime import timedelta

from driver.check.finding import Finding
from driver.clock import system_clock
from driver.config.load import Config
from driver.config.properties import ConfigError
from driver.config.values import is_loopback

_NOTICE = timedelta(days=14)


async def web_findings(config: Config) -> AsyncIterator[Finding]:
    if not (address := config.http_address):
        return
    has_manager = bool(config.manager.password.get_secret_value())
    served = {"the Manager": has_manager, "occupants": config.client_users, "MCP": config.mcp_clients}
    parts = ", ".join(name for name, is_on in served.items() if is_on) or "only /healthz"
    yield Finding("ok", "HTTP", f"{config.http.public_url} serves {parts}")
    if config.http.certificate:
        yield await asyncio.to_thread(_certificate, config)
    elif not is_loopback(address.host):
        yield Finding("warning", "HTTP", "passwords cross the network unencrypted; set http.tls.certificate")
    for role, is_on in ("manager", has_manager), ("client", config.client_users):
        if is_on and not any(getattr(profile, role) for profile in config.profiles.values()):
            yield Finding("warning", f"{role.title()} Assistant", f"it has no model; set <profile>.{role} = true")
    for client in config.mcp_clients:
        if not client.has_strong_token:
            yield Finding("warning", "MCP", f"{client.prefix}.token can be guessed; use `openssl rand -hex 24`")
    if config.mcp_clients and not has_manager:
        yield Finding("warning", "MCP", "with no manager.password, only a rule or a line client can approve a client")


def _certificate(config: Config) -> Finding:
    from cryptography import x509

    from driver.web.listener import tls_context

    assert config.http.certificate
    try:
        tls_context(config)
    except ConfigError as error:
        return Finding("failed", "TLS", str(error))
    end = x509.load_pem_x509_certificate((config.home / config.http.certificate).read_bytes()).not_valid_after_utc
    left, day = end - system_clock(), f"{end.astimezone(config.zone):%Y-%m-%d}"
    if left < timedelta():
        return Finding("failed", "TLS", f"the certificate ran out on {day}")
    return Finding("warning" if left < _NOTICE else "ok", "TLS", f"the certificate is valid until {day}")
