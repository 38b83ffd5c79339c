"""A conversation with the user's own program, in which a fork is another reply."""
