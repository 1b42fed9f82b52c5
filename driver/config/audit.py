"""The audit trail, and the Prometheus metrics."""

from typing import Annotated, Literal

from pydantic import NonNegativeInt, PositiveInt, SecretStr

from driver.config.properties import Section
from driver.config.values import NO_SECRET, CommaList

# There is no word for all of them, so that nobody keeps what occupants say without meaning to.
Surfaces = Annotated[frozenset[Literal["session", "task", "manager", "client", "mcp"]], CommaList]


class AuditSettings(Section):
    days: NonNegativeInt = 90
    max_mb: PositiveInt = 1024
    text: Surfaces = frozenset()
    pictures: Surfaces = frozenset()


class MetricsSettings(Section):
    token: SecretStr = NO_SECRET
