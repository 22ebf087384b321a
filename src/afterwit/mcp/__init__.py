"""The MCP server. Everything that it writes has the origin `agent`."""
