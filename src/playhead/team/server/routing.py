"""Routers for `/v1`, which `push`, `pull` and workers of any release speak."""

from fastapi import APIRouter

from playhead.server import routing


def router() -> APIRouter:
    """Each of its routes needs a token, whether or not it asks whose that is."""
    return routing.router("/v1")
