"""The audit trail in the Manager."""

from driver.config.load import Config
from driver.engine.audit import Audit


def audit_api(config: Config, audit: Audit) -> list[object]:
    return []
