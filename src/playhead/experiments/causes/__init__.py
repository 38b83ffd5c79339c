"""Narrows a failure down to the smallest part of what the model was given that decides it."""
