"""UI attributes: ui.<project>.<object>.<attribute>."""

from datapoints.refusal import Refused
from datapoints.table import Pending, Table


class UiAttributes:
    """They are kept for our own pages. Where there is an HSYCO, they go there first."""

    def __init__(self, table: Table) -> None:
        self._table = table
        table.own("ui", self)

    def command(self, name: str, value: str, origin: str) -> Pending | None:
        if name.count(".") < 3 or "" in name.split("."):
            raise Refused("unknown", f"no datapoint {name}; expected ui.<project>.<object>.<attribute>")
        self._table.require_room(name, value)
        hosts = self._table.hosts

        def keep(answer: Pending | None = None) -> None:
            if answer is None or not (answer.cancelled() or isinstance(answer.result(), Refused)):
                self._table.commit({name: value}, origin)

        if pending := hosts.host_of(name).command(name, value, origin) if hosts.expects_link else None:
            pending.add_done_callback(keep)
        else:
            keep()
        return pending
