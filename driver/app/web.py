"""Builds what is served over HTTP. A part without its secret is not loaded."""

from collections.abc import Callable
from contextlib import AsyncExitStack

from driver.app.parts import Parts
from driver.assistant.assistant import Assistant
from driver.config.values import Address
from driver.site.visitors import Role
from driver.web.approvals import ApprovalsApi
from driver.web.audit import AuditApi
from driver.web.chat import chat_api
from driver.web.code import CodeApi
from driver.web.downloads import Downloads
from driver.web.editor import EditorApi
from driver.web.entrance import Entrance
from driver.web.listener import listening
from driver.web.pages import application
from driver.web.pictures import picture_routes
from driver.web.project import project_api
from driver.web.project_data import project_data_api
from driver.web.settings import Settings
from driver.web.sign_ins import SignIns
from driver.web.status import status_api
from driver.web.status.budgets import BudgetsApi
from driver.web.tabs import TabsApi


async def serve_http(address: Address, parts: Parts, restart: Callable[[], None], stack: AsyncExitStack) -> None:
    config = parts.config
    routes = picture_routes(parts.pictures)
    if config.metrics.token.get_secret_value():
        from driver.web.metrics import metrics_routes

        routes += metrics_routes(config, parts.table, parts.audit)
    if config.mcp_clients:
        from driver.mcp.server import mcp_routes

        mcp = mcp_routes(
            config, parts.table, parts.catalog, parts.approvals, parts.cache, parts.visitors, parts.audit, parts.clock
        )
        routes += await stack.enter_async_context(mcp)
    assert parts.editors
    sign_ins = parts.editors.sign_ins
    for role, groups in (await _groups(parts, sign_ins, restart, stack)).items():
        routes += Entrance(role, groups, config, sign_ins, parts.visitors).routes()
    await stack.enter_async_context(listening(application(routes, config.http), address, config))


async def _groups(
    parts: Parts, sign_ins: SignIns, restart: Callable[[], None], stack: AsyncExitStack
) -> dict[Role, list[object]]:
    if not sign_ins.is_on("manager") and not sign_ins.is_on("client"):
        return {"manager": [], "client": []}
    config, table, clock = parts.config, parts.table, parts.clock
    await parts.providers.adopt(config.profiles)
    assistant = Assistant(config, table, parts.engine, parts.providers, parts.catalog, parts.skills, parts.cache, clock)
    await stack.enter_async_context(assistant.running())
    editors = parts.editors
    assert editors
    shared = [
        *chat_api(config, assistant, parts.cache),
        Downloads(parts.cache),
        TabsApi(editors.tabs),
        *project_api(config, table, editors.projects, editors.access, parts.cameras, parts.guard, clock),
        *project_data_api(config, table, editors.access, parts.directory, parts.timeline, parts.dataloggers, clock),
    ]
    managers_own = [
        EditorApi(editors.projects, editors.drafts),
        CodeApi(editors.buffers),
        *status_api(config, table, parts.directory, parts.timeline, parts.dataloggers, parts.cameras, clock),
        BudgetsApi(parts.ledger, table),
        AuditApi(config, parts.audit, clock),
        Settings(config, parts.providers, restart),
        ApprovalsApi(config, table, parts.approvals),
    ]
    return {"manager": [*shared, *managers_own], "client": shared}
