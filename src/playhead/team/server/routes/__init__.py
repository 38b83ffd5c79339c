"""The routes that only a team server has."""
