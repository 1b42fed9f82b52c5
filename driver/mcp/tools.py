"""The two tools that need no approval."""

from driver.mcp.approvals import Approvals
from driver.tools.presenter import Presenter


class ApprovalTools:
    def __init__(self, approvals: Approvals, show: Presenter) -> None:
        pass
