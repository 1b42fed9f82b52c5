"""What each profile may spend, and has spent."""

from driver.engine.budget.ledger import Ledger

__all__ = ["Ledger"]
