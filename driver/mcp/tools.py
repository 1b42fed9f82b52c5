"""The two tools that are about approval, and need none."""

from pydantic import Field

from driver.mcp.approvals import Approvals
from driver.mcp.standing import Applicant
from driver.tools.policy import Caller
from driver.tools.presenter import Presenter
from driver.tools.tool import Arguments, ToolError, tool

_REASON_LENGTH = 200


class Request(Arguments):
    reason: str = Field("", description="What you want to do, in one sentence for the person who decides")


class ApprovalTools:
    def __init__(self, approvals: Approvals, show: Presenter) -> None:
        self._approvals, self._show = approvals, show

    @tool
    async def approval_request(self, request: Request, caller: Caller) -> str:
        """Ask the Manager to approve this session, with a popup. Protected tools also ask by themselves."""
        applicant = _applicant(caller)
        reason = plain(self._show.mask(request.reason), _REASON_LENGTH)
        self._approvals.standings[applicant.client].ask(applicant, reason=reason)
        return self._approvals.explain(applicant)

    @tool
    async def approval_status(self, _: Arguments, caller: Caller) -> str:
        """Tell whether this session's approval is pending, approved, denied or none. Asks for nothing."""
        return self._approvals.explain(_applicant(caller))


def plain(text: str, length: int) -> str:
    """A client's own words, short and without the characters that could rearrange the text around them."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:length]).split()) + "…" * (len(text) > length)


def _applicant(caller: Caller) -> Applicant:
    if not isinstance(caller, Applicant):
        raise ToolError("only an MCP client has an approval")
    return caller
