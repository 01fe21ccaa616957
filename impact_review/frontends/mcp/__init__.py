"""An MCP server through which a coding agent reads reviews and checks a draft."""
