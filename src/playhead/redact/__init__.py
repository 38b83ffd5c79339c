"""Keeps credentials off the disk, and puts placeholders in place of other sensitive values."""
