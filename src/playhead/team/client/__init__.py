"""Talks to a team's server: pushes runs, pulls them, and ships them as they are recorded."""
