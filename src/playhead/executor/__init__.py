"""Starts the user's program under a plan, to replay or fork it."""
