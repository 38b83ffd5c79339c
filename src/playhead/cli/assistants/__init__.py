"""Playhead for coding assistants: a skill that teaches the commands, and an MCP server."""
