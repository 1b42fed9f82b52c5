"""A home's whole configuration, checked across both files."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from itertools import product
from pathlib import Path

import tzlocal
from pydantic import SecretStr

from driver.config import profiles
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
from driver.config.settings_file import SettingsFile
from driver.config.tasks import check_task
from driver.config.values import Address
from driver.config.web import ClientUserSettings, HttpSettings, ManagerSettings
from resolvers.guard import FileGuard


@dataclass(frozen=True, slots=True, kw_only=True)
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
    file = SettingsFile(home, settings_data)
    site = file.section(SiteSettings)
    config = Config(
        home=home,
        site=site,
        line=file.section(LineSettings),
        ioservers=file.ioservers(),
        cameras=file.cameras(),
        hsyco=file.section(HsycoSettings),
        mqtt=file.section(MqttSettings),
        mirrors=file.mirrors(),
        limits=file.section(LimitSettings),
        timeline=file.section(TimelineSettings),
        dataloggers=file.family(DataloggerSettings),
        datasources=file.family(DatasourceSettings),
        http=file.section(HttpSettings),
        manager=file.section(ManagerSettings),
        assistant=file.section(AssistantSettings),
        client_users=[user for user in file.family(ClientUserSettings) if user.password.get_secret_value()],
        mcp=file.section(McpSettings),
        mcp_clients=[client for client in file.family(McpClientSettings) if client.token.get_secret_value()],
        audit=file.section(AuditSettings),
        metrics=file.section(MetricsSettings),
        profiles=profiles.read_profiles(home / profiles.FILE, file.warnings, profiles_data),
        zone=site.timezone or machine_zone(file.path),
        secrets=Secrets(()),
        warnings=file.warnings,
    )
    check_fallbacks(config.profiles, home / profiles.FILE, config.warnings)
    _check_across(config, file)
    config.warnings.extend(f"{file.path}: {warning}" for warning in _access_warnings(config, file))
    secrets = _secrets(config)
    config.secrets.add(secret for _, secret in secrets)
    config.warnings.extend(
        f"{key} has a secret of under {DISTINCTIVE_LENGTH} characters, which cannot be masked in prompts, files or "
        "tool results; choose a longer one"
        for key in _short(secrets)
    )
    return config


def _check_across(config: Config, file: SettingsFile) -> None:
    """What no one section can tell."""
    for ioserver in config.ioservers:
        _check_profile(config, ioserver.profile, file.families[IOServerSettings][ioserver.name]["profile"])
    if not os.path.isdir(config.root):  # noqa: PTH112 - Path.is_dir raises where access is denied
        raise ConfigError(file.sections[SiteSettings]["hsyco.root"].problem("expected a folder that exists"))
    guard = FileGuard(config.home, config.root)
    for ioserver in config.ioservers:
        for task in ioserver.tasks:
            entries = file.tasks[ioserver.name][task.name]
            if task.pool and not config.mqtt.url:
                raise ConfigError(entries["pool"].problem("needs mqtt.url"))
            check_task(task, entries, config.profiles[ioserver.profile], config.cameras, guard)
    if len({client.token for client in config.mcp_clients}) < len(config.mcp_clients):
        raise ConfigError(f"{file.path}: two MCP clients have the same token; give each its own")


def _access_warnings(config: Config, file: SettingsFile) -> Iterator[str]:
    if config.line.listen and not config.line.address:
        yield "the line protocol is off, because line.password is not set"
    for name in sorted(file.families[ClientUserSettings].keys() - {user.name for user in config.client_users}):
        yield f"the occupant {name} is off, because client.user.{name}.password is not set"
    for name in sorted(file.families[McpClientSettings].keys() - {client.name for client in config.mcp_clients}):
        yield f"the MCP client {name} is off, because mcp.client.{name}.token is not set"
    for (key, secret), (other, same) in product(_limited(config).items(), _trusted(config).items()):
        if secret.get_secret_value() and secret == same:
            yield f"{key} is the same as {other}, and so opens more than it should"


def _trusted(config: Config) -> dict[str, SecretStr]:
    """The passwords that open the whole driver, by key."""
    return {"line.password": config.line.password, "manager.password": config.manager.password}


def _limited(config: Config) -> dict[str, SecretStr]:
    """Those that open only a part."""
    users = {f"client.user.{user.name}.password": user.password for user in config.client_users}
    clients = {f"{client.prefix}.token": client.token for client in config.mcp_clients}
    return users | clients | {"metrics.token": config.metrics.token}


def _secrets(config: Config) -> list[tuple[str, str]]:
    """Each with its key, those within addresses too."""
    known, cameras = config.profiles.values(), config.cameras
    keys = _trusted(config) | _limited(config)
    keys |= {"hsyco.password": config.hsyco.password, "mqtt.password": config.mqtt.password}
    keys |= {f"{profile.name}.api_key": profile.api_key for profile in known}
    keys |= {f"camera.{camera.name}.password": camera.password for camera in cameras}
    urls = [("mqtt.url", config.mqtt.url), *((f"{profile.name}.base_url", profile.url) for profile in known)]
    urls += [(f"camera.{camera.name}.url", url) for camera in cameras for url in (camera.url, camera.url_with_login)]
    secrets = [(key, secret.get_secret_value()) for key, secret in keys.items()]
    return secrets + [(key, secret) for key, url in urls for secret in secrets_in_url(url or "")]


def _short(secrets: list[tuple[str, str]]) -> list[str]:
    """The first key of each, since a camera's password is in its address too."""
    first_keys = {secret: key for key, secret in reversed(secrets)}
    return sorted({key for secret, key in first_keys.items() if 0 < len(secret) < DISTINCTIVE_LENGTH})


def machine_zone(path: Path) -> tzinfo:
    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError) as error:
        raise ConfigError(f"{path}: timezone is missing, and this machine's own is unclear: {error}") from error


def _check_profile(config: Config, name: str, entry: Entry) -> None:
    path, known = config.home / profiles.FILE, config.profiles
    if (profile := known.get(name)) is None:
        raise ConfigError(entry.problem(f"{path} has no profile {name}; it has: {', '.join(known) or 'none'}"))
    if not profile.ioserver:
        raise ConfigError(entry.problem(f"the profile is not enabled; set {name}.ioserver = true in {path}"))
    if profile.lacks_key:
        raise ConfigError(f"{path}: {name}.api_key is missing; give the key, or its variable in {name}.api_key_env")
