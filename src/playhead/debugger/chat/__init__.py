"""A chat with the user's own program. A fork of a chat is an alternative reply."""
