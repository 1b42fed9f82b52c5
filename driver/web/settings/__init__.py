"""The Manager's Settings."""

import asyncio
import hmac
import logging
import secrets
from collections.abc import Callable, Iterable
from typing import Annotated

from pydantic import Field

from datapoints.refusal import Refused
from driver.config.files import FAMILIES, ChangedError, Files
from driver.config.load import Config
from driver.config.profiles import Profile
from driver.config.properties import ConfigError
from driver.engine.providers import Providers
from driver.web.api import Call, Given, route
from driver.web.settings import models, restart
from driver.web.settings.edits import Edit, Edits, Problem, forbidden, invalid, located, steps
from driver.web.settings.forms import all_forms
from driver.web.settings.shown import hiding_secrets, shown_items
from providers.messages import Json

log = logging.getLogger(__name__)

MOST_OF_A_KIND = 200


class Saving(Given):
    version: str
    profiles: Annotated[list[Edit], Field(max_length=MOST_OF_A_KIND)]
    ioservers: Annotated[list[Edit], Field(max_length=MOST_OF_A_KIND)]


class Settings:
    """Mistakes in a form are answered as `problems`, each with its field."""

    def __init__(self, config: Config, providers: Providers, restart: Callable[[], None]) -> None:
        self._config, self._providers, self._restart = config, providers, restart
        self._run = secrets.token_hex(8)
        # A plain hash of the files would let a guess at a password be checked.
        self._version_key = secrets.token_bytes()
        # Also keeps the files from being loaded while an SDK's import hides environment variables.
        self._one_at_a_time = asyncio.Lock()

    @route("GET", "/settings")
    async def read(self, call: Call) -> Json:
        async with self._one_at_a_time:
            return await asyncio.to_thread(self._state)

    @route("PUT", "/settings")
    async def save(self, call: Call, given: Saving) -> Json:
        async with self._one_at_a_time:
            try:
                saved = await asyncio.to_thread(self._save, given)
            except ChangedError as error:
                raise Refused("busy", str(error)) from None
            except ConfigError as error:
                raise Refused("invalid", self._config.secrets.mask_content(str(error))) from None
            if isinstance(saved, list):
                return _as_answer(saved)
            log.info("%s saved the settings", call.who)
            await self._providers.adopt(saved.profiles)
            return await asyncio.to_thread(self._state)

    @route("POST", "/settings/models")
    async def list_models(self, call: Call, given: Edit) -> Json:
        async with self._one_at_a_time:
            profile = await asyncio.to_thread(self._unsaved_profile, given)
            if isinstance(profile, list):
                return _as_answer(profile)
            if profile.facts.curated:
                return models.catalog(profile)
            await self._providers.import_sdk(profile)
        return await models.discovered(profile, self._config.secrets)

    @route("POST", "/settings/restart")
    async def start_again(self, call: Call) -> Json:
        async with self._one_at_a_time:
            try:
                saved = await asyncio.to_thread(self._startable)
            except ConfigError as error:
                reason = self._config.secrets.mask_content(str(error))
                raise Refused("invalid", f"the driver would not start again, so it keeps running: {reason}") from None
            log.info("%s asked for a restart", call.who)
            self._restart()  # the listener finishes its answers before it stops
        moves = (saved.http_address, saved.http.public_url) != (self._config.http_address, self._config.http.public_url)
        return {"run": self._run, "moves": moves, "url": saved.http.public_url if saved.http_address else None}

    def _state(self) -> Json:
        state: Json = {"run": self._run, "forms": all_forms(), "fault": None, "waiting": []}
        try:
            files = Files.read(self._config.home)
            state |= {kind: shown_items(files, kind) for kind in FAMILIES}
        except ConfigError as error:
            return state | {"unreadable": self._config.secrets.mask_content(str(error))}
        try:
            saved = files.load()
            state["waiting"] = restart.waiting(self._config, self._providers.profiles, saved)
        except ConfigError as error:
            state["fault"] = located(error, files)._asdict() | {"whole": hiding_secrets(files).mask_content(str(error))}
        return state | {"version": self._version(files), "read_only": {k: files.obstacle(k) for k in FAMILIES}}

    def _save(self, given: Saving) -> Config | list[Problem]:
        files = Files.read(self._config.home)
        if given.version != self._version(files):
            raise ChangedError
        edits: Edits = {"profiles": given.profiles, "ioservers": given.ioservers}
        refused = [problem for kind in FAMILIES for problem in forbidden(files, kind, edits[kind])]
        if problems := refused or invalid(files, edits):
            return problems
        way = steps(files, edits)
        saved = way[-1].load()
        self._config.secrets.add(saved.secrets.values)
        files.save(way)
        return saved

    def _unsaved_profile(self, edit: Edit) -> Profile | list[Problem]:
        files = None
        try:
            files = Files.read(self._config.home)
            refused = [problem for problem in forbidden(files, "profiles", [edit]) if problem.option != "tools"]
            return refused or models.unsaved_profile(files, edit)
        except ConfigError as error:
            return [located(error, files) if files else Problem(str(error))]

    def _startable(self) -> Config:
        saved = Files.read(self._config.home).load()
        restart.check_start(self._config, saved)
        return saved

    def _version(self, files: Files) -> str:
        return hmac.new(self._version_key, b"\0".join(files.data.values()), "sha256").hexdigest()


def _as_answer(problems: Iterable[Problem]) -> Json:
    return {"problems": [problem._asdict() for problem in problems]}
