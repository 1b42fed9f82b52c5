"""The audit trail's files."""
