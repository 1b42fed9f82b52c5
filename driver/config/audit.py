"""The audit trail, and the Prometheus metrics."""

from pydantic import NonNegativeInt, SecretStr

from driver.config.properties import Section
from driver.config.values import NO_SECRET


class AuditSettings(Section):
    days: NonNegativeInt = 90


class MetricsSettings(Section):
    token: SecretStr = NO_SECRET
