"""The tools that work, and each caller's share of them."""

import asyncio
import difflib
import logging
import time
from collections.abc import Iterable
from dataclasses import replace

from pydantic import ValidationError

from datapoints.refusal import Refused, excerpt
from driver.config.bundles import RULES
from driver.config.load import Config
from driver.config.profiles import Profile
from driver.config.secrets import Secrets
from driver.site.cameras.locality import Locality
from driver.site.privacy import masked_for
from driver.tools.policy import ON_OWN_THINGS, Caller
from driver.tools.specs import spec_of
from driver.tools.tool import Arguments, Result, Tool, ToolError
from driver.tools.trail import ToolUse, current_trail
from providers.messages import ToolCall, ToolResult
from providers.toolset import to_json
from resolvers.errors import Unavailable

log = logging.getLogger(__name__)

_CUT = "\n[cut here; ask for less]"
_UNAVAILABLE = "that is not available now; whoever looks after the building's system can see why"


class Catalog:
    def __init__(self, tools: Iterable[Tool], config: Config) -> None:
        self._config = config
        # In the policy's order, so that a provider's cached prefix outlasts a restart.
        order = list(RULES)
        self._tools = {tool.name: tool for tool in sorted(tools, key=lambda tool: order.index(tool.name))}

    def toolbox(self, caller: Caller) -> "Toolbox":
        return Toolbox(
            {name: tool for name, tool in self._tools.items() if caller.may_call(name)}, caller, self._config
        )


class Toolbox:
    def __init__(self, tools: dict[str, Tool], caller: Caller, config: Config) -> None:
        self._tools, self._caller, self._limits, self._config = tools, caller, config.limits, config
        self._locality = Locality(config.cameras)
        self.specs = [spec_of(tool, tool.arguments.withheld_from(caller)) for tool in tools.values()]

    def within(self, profile: Profile) -> "Toolbox":
        caller = replace(
            self._caller,
            selected=self._caller.selected & profile.tools,
            local=self._caller.local and profile.local,
            also_writable=(*self._caller.also_writable, (profile.name, profile.writable)),
        )
        tools = {name: tool for name, tool in self._tools.items() if caller.may_call(name)}
        return Toolbox(tools, caller, self._config)

    async def call(self, call: ToolCall) -> ToolResult:
        """Raises only when cancelled."""
        current_trail().tools.append(use := ToolUse(call))
        began = time.monotonic()
        try:
            use.result = await self._result(call)
        finally:
            use.seconds = time.monotonic() - began
        return use.result

    async def _result(self, call: ToolCall) -> ToolResult:
        secrets = self._secrets_in_result_of(call)
        try:
            async with asyncio.timeout(self._limits.tool_seconds):
                text, images = await self._run(call)
            return ToolResult(call, self._bounded(secrets.mask_content(text)), list(images))
        except (ToolError, Refused, Unavailable) as error:
            reason = secrets.mask(_plainly(error) if self._caller.is_occupant else str(error))
        except TimeoutError:
            reason = f"it did not finish in {self._limits.tool_seconds:g} s; a change may have been made all the same"
        except Exception as error:
            log.exception("%s: the tool %s failed", self._caller.origin, call.name)
            reason = f"the tool failed with an internal {type(error).__name__}; do not call it again"
        return ToolResult(call, self._bounded(f"Error: {reason}"), failed=True)

    def _secrets_in_result_of(self, call: ToolCall) -> Secrets:
        """A mask must not tell an occupant that something which they wrote is a secret."""
        caller, secrets = self._caller, self._config.secrets
        if not caller.is_occupant:
            return secrets
        if caller.workspace and call.name in ON_OWN_THINGS:
            return masked_for(caller.workspace.owner, self._config)
        return secrets.apart_from(f"{call.name} {call.arguments} {to_json(call.arguments)}")

    async def _run(self, call: ToolCall) -> Result:
        if (tool := self._tools.get(call.name)) is None:
            nearest = difflib.get_close_matches(call.name[:100], self._tools, n=1, cutoff=0.8)
            hint = f"; did you mean {nearest[0]}?" if nearest and call.name not in RULES else ""
            raise ToolError(f"there is no tool {excerpt(call.name)} here{hint}")
        log.debug("%s calls %s", self._caller.origin, tool.name)
        result = await tool.run(_parsed(tool, call, self._caller), self._caller)
        return Result(result) if isinstance(result, str) else self._cleared(result)

    def _cleared(self, result: Result) -> Result:
        """Whichever tool found them, a local-only camera's pictures go only to a local model or MCP client."""
        trail, stamps = current_trail(), self._locality.stamps(result.images)
        if not self._caller.local and (confined := self._locality.confined(stamps)):
            trail.withheld += confined
            remedy = "" if self._caller.is_occupant else f". It needs {self._caller.settings}.local = true"
            raise ToolError(
                f"camera {', '.join(confined)} is local-only, and you may not see it. Tell the user so, and do not "
                f"guess what it shows{remedy}"
            )
        trail.cameras |= stamps
        return result

    def _bounded(self, text: str) -> str:
        data, most = text.encode(errors="replace"), self._limits.tool_result_bytes
        return data.decode() if len(data) <= most else data[: most - len(_CUT)].decode(errors="ignore") + _CUT


def _plainly(error: Exception) -> str:
    if isinstance(error, ToolError):
        return error.plain
    return _UNAVAILABLE if isinstance(error, Unavailable) else str(error)


def _parsed(tool: Tool, call: ToolCall, caller: Caller) -> Arguments:
    withheld = tool.arguments.withheld_from(caller)

    def takes() -> str:
        return f"{tool.name} takes {', '.join(spec_of(tool, withheld).parameters['properties']) or 'no arguments'}"

    if isinstance(call.arguments, str):
        raise ToolError(f"the arguments are not a JSON object. {takes()}")
    try:
        arguments = tool.arguments.model_validate(call.arguments)
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors()[:5]:
            text = "no such argument" if error["type"] == "extra_forbidden" else error["msg"]
            place = ".".join(map(str, error["loc"]))[:64]
            problems.append(f"{place}: " * bool(place) + text.removeprefix("Value error, "))
        raise ToolError(f"{'; '.join(problems)}. {takes()}. Call it again") from None
    if reasons := [f"{name}: {reason}" for name, reason in withheld.items() if getattr(arguments, name)]:
        raise ToolError(f"{'; '.join(reasons)}. {takes()}")
    return arguments
