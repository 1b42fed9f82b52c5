"""How many connections a listener takes, so that no one machine can shut the others out."""

MAX_CONNECTIONS = 2_000


def crowding(address: str, connected: list[str], most_each: int) -> str:
    """Why there is no room for one more from this address, or empty."""
    if len(connected) >= MAX_CONNECTIONS:
        return f"{MAX_CONNECTIONS} clients are connected already"
    if connected.count(address) >= most_each:
        return f"{address} has {most_each} connections already (limits.connections)"
    return ""
