"""What waits for a restart, and whether the driver would come back from one."""

import ssl
from dataclasses import fields

from driver.config.load import Config
from driver.config.profiles import BUDGET_FIELDS, Profile
from driver.config.properties import ConfigError
from driver.web.listener import listening_socket, tls_context

_COMPARED_APART = ("ioservers", "profiles", "secrets", "warnings")


def waiting(running: Config, adopted: dict[str, Profile], saved: Config) -> list[str]:
    """The parts that run on other settings than the saved ones. `adopted` are the Assistant's profiles."""
    old, new = _servers(running), _servers(saved)
    parts = [f"the I/O server {name}" for name in old | new if old.get(name) != new.get(name)]
    if any(_budget(adopted[name]) != _budget(saved.profiles[name]) for name in adopted.keys() & saved.profiles.keys()):
        parts.append("the budgets")
    if _for_chat(adopted) != _for_chat(saved.profiles):
        parts.append("the Assistant's profiles")
    rest = [field.name for field in fields(Config) if field.name not in _COMPARED_APART]
    if any(getattr(running, name) != getattr(saved, name) for name in rest):
        parts.append("other settings in aigen.ini")
    return parts


def check_start(running: Config, saved: Config) -> None:
    """Raises ConfigError for what would stop the start although the files load."""
    if saved.http_address and saved.http.certificate:
        tls_context(saved)
    for camera in saved.cameras:
        if camera.url and camera.certificate and camera.certificate.lower() != "any":
            try:
                ssl.create_default_context(cafile=saved.home / camera.certificate)
            except OSError as error:
                raise ConfigError(f"camera.{camera.name}.certificate: it is missing, or not in PEM form") from error
    # This process still holds its own ports, so for those only the host can be tried.
    held = {address.port for address in (running.http_address, running.line.address) if address}
    wanted = {"http.listen": saved.http_address, "line.listen": saved.line.address}
    if saved.http_address and saved.http_address == saved.line.address:
        raise ConfigError("http.listen and line.listen are the same address")
    for key, address in wanted.items():
        if address and address not in (running.http_address, running.line.address):
            listening_socket(key, address._replace(port=0) if address.port in held else address).close()


def _servers(config: Config) -> dict[str, object]:
    # Caps and prices hold as soon as they are saved here.
    unread = dict.fromkeys(["manager", "client", *BUDGET_FIELDS])
    return {s.name: (s, config.profiles[s.profile].model_copy(update=unread)) for s in config.ioservers}


def _budget(profile: Profile) -> list[object]:
    return [getattr(profile, name) for name in BUDGET_FIELDS]


def _for_chat(profiles: dict[str, Profile]) -> list[Profile]:
    return [profile for profile in profiles.values() if profile.manager or profile.client]
