"""The MCP server, and the Manager's approval of its clients."""
