"""OAuth for MCP clients that cannot be given a token, such as a connector in claude.ai."""
