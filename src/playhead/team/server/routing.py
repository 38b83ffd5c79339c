"""Routers for `/v1`, which `push`, `pull` and workers of any release speak."""

from fastapi import APIRouter

from playhead.server import routing


def router() -> APIRouter:
    """Return a router for `/v1`. Each of its routes needs a token, even if it asks for none."""
    return routing.router("/v1")
