"""A home's whole configuration, checked across both files."""

import os
from dataclasses import dataclass
from datetime import tzinfo
from itertools import product
from pathlib import Path

import tzlocal

from driver.config import profiles, settings
from driver.config.assistant import AssistantSettings
from driver.config.audit import AuditSettings, MetricsSettings
from driver.config.cameras import CameraSettings
from driver.config.fallback import check_fallbacks
from driver.config.history import DataloggerSettings, DatasourceSettings, TimelineSettings
from driver.config.hsyco import HsycoSettings
from driver.config.mcp import McpClientSettings, McpSettings
from driver.config.mqtt import MirrorSettings, MqttSettings
from driver.config.profiles import Profile
from driver.config.properties import ConfigError, Entry
from driver.config.secrets import DISTINCTIVE_LENGTH, Secrets, secrets_in_url
from driver.config.settings import IOServerSettings, LimitSettings, LineSettings, SiteSettings
from driver.config.tasks import check_task
from driver.config.values import Address
from driver.config.web import ClientUserSettings, HttpSettings, ManagerSettings
from resolvers.guard import FileGuard


@dataclass(frozen=True, slots=True)
class Config:
    home: Path
    zone: tzinfo
    line: LineSettings
    limits: LimitSettings
    hsyco: HsycoSettings
    mqtt: MqttSettings
    mirrors: list[MirrorSettings]
    site: SiteSettings
    timeline: TimelineSettings
    dataloggers: list[DataloggerSettings]
    datasources: list[DatasourceSettings]
    ioservers: list[IOServerSettings]
    cameras: list[CameraSettings]
    http: HttpSettings
    manager: ManagerSettings
    assistant: AssistantSettings
    client_users: list[ClientUserSettings]
    mcp: McpSettings
    mcp_clients: list[McpClientSettings]
    audit: AuditSettings
    metrics: MetricsSettings
    profiles: dict[str, Profile]
    secrets: Secrets
    warnings: list[str]

    @property
    def root(self) -> Path:
        return self.home / self.site.root

    @property
    def http_address(self) -> Address | None:
        """The default port is not taken when nobody could sign in there."""
        has_secret = self.manager.password.get_secret_value() or self.metrics.token.get_secret_value()
        is_wanted = has_secret or self.client_users or self.mcp_clients
        return self.http.listen if is_wanted or "listen" in self.http.model_fields_set else None


def load(home: Path, settings_data: bytes | None = None, profiles_data: bytes | None = None) -> Config:
    """The data, where given, stands for a file's content."""
    home = home.absolute()
    warnings: list[str] = []
    file = settings.read_settings(home / settings.FILE, warnings, settings_data)
    site, line, ioservers, cameras = file.site(), file.line(), file.ioservers(), file.cameras()
    hsyco, mqtt = file.hsyco(), file.mqtt()
    known = profiles.read_profiles(home / profiles.FILE, warnings, profiles_data)
    check_fallbacks(known, home / profiles.FILE, warnings)
    for ioserver in ioservers:
        _check_profile(known, ioserver.profile, file.ioserver_sections[ioserver.name]["profile"], home)
    if not os.path.isdir(home / site.root):  # noqa: PTH112 - Path.is_dir raises where access is denied
        raise ConfigError(file.sections[""]["hsyco.root"].problem("expected a folder that exists"))
    guard = FileGuard(home, home / site.root)
    for ioserver in ioservers:
        for task in ioserver.tasks:
            if task.pool and not mqtt.url:
                raise ConfigError(file.task_sections[ioserver.name][task.name]["pool"].problem("needs mqtt.url"))
            check_task(task, file.task_sections[ioserver.name][task.name], known[ioserver.profile], cameras, guard)
    if line.listen and not line.password.get_secret_value():
        warnings.append(f"{file.path}: the line protocol is off, because line.password is not set")

    manager, metrics = file.manager(), file.metrics()
    users = [user for user in file.client_users() if user.password.get_secret_value()]
    mcp_clients = [client for client in file.mcp_clients() if client.token.get_secret_value()]
    for name in sorted(file.client_user_sections.keys() - {user.name for user in users}):
        warnings.append(f"{file.path}: the occupant {name} is off, because client.user.{name}.password is not set")
    for name in sorted(file.mcp_client_sections.keys() - {client.name for client in mcp_clients}):
        warnings.append(f"{file.path}: the MCP client {name} is off, because mcp.client.{name}.token is not set")
    if len({client.token for client in mcp_clients}) < len(mcp_clients):
        raise ConfigError(f"{file.path}: two MCP clients have the same token; give each its own")

    trusted = {"line.password": line.password, "manager.password": manager.password}
    limited = {f"client.user.{user.name}.password": user.password for user in users}
    limited |= {f"{client.prefix}.token": client.token for client in mcp_clients} | {"metrics.token": metrics.token}
    for (key, secret), (other, same) in product(limited.items(), trusted.items()):
        if secret.get_secret_value() and secret == same:
            warnings.append(f"{file.path}: {key} is the same as {other}, and so opens more than it should")

    keys = trusted | limited | {"hsyco.password": hsyco.password, "mqtt.password": mqtt.password}
    keys |= {f"{profile.name}.api_key": profile.api_key for profile in known.values()}
    keys |= {f"camera.{camera.name}.password": camera.password for camera in cameras}
    urls = [("mqtt.url", mqtt.url), *((f"{profile.name}.base_url", profile.url) for profile in known.values())]
    urls += [(f"camera.{camera.name}.url", url) for camera in cameras for url in (camera.url, camera.url_with_login)]
    secrets = [(key, secret.get_secret_value()) for key, secret in keys.items()]
    secrets += [(key, secret) for key, url in urls for secret in secrets_in_url(url or "")]
    warnings += (
        f"{key} has a secret of under {DISTINCTIVE_LENGTH} characters, which cannot be masked in prompts, files or "
        "tool results; choose a longer one"
        for key in _short(secrets)
    )
    zone = site.timezone or machine_zone(file.path)
    return Config(
        home,
        zone,
        line,
        file.limits(),
        hsyco,
        mqtt,
        file.mirrors(),
        site,
        file.timeline(),
        file.dataloggers(),
        file.datasources(),
        ioservers,
        cameras,
        file.http(),
        manager,
        file.assistant(),
        users,
        file.mcp(),
        mcp_clients,
        file.audit(),
        metrics,
        known,
        Secrets(secret for _, secret in secrets),
        warnings,
    )


def _short(secrets: list[tuple[str, str]]) -> list[str]:
    """The first key of each, since a camera's password is in its address too."""
    first_keys = {secret: key for key, secret in reversed(secrets)}
    return sorted({key for secret, key in first_keys.items() if 0 < len(secret) < DISTINCTIVE_LENGTH})


def machine_zone(path: Path) -> tzinfo:
    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError) as error:
        raise ConfigError(f"{path}: timezone is missing, and this machine's own is unclear: {error}") from error


def _check_profile(known: dict[str, Profile], name: str, entry: Entry, home: Path) -> None:
    path = home / profiles.FILE
    if (profile := known.get(name)) is None:
        raise ConfigError(entry.problem(f"{path} has no profile {name}; it has: {', '.join(known) or 'none'}"))
    if not profile.ioserver:
        raise ConfigError(entry.problem(f"the profile is not enabled; set {name}.ioserver = true in {path}"))
    if profile.lacks_key:
        raise ConfigError(f"{path}: {name}.api_key is missing; give the key, or its variable in {name}.api_key_env")
