"""Forks of conversations: who speaks for the user after the fork point, and when it ends."""
