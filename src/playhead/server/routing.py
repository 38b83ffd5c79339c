"""Routes that return the project's `TypedDict` documents, as they are."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import wraps
from typing import Any, get_type_hints

from fastapi import APIRouter, Depends, Response
from fastapi.routing import APIRoute

from playhead.server.access import Refused, gate
from playhead.service.rights import NotPermitted


def router(prefix: str = "/api") -> APIRouter:
    """Return a router whose routes pass the gate, whether or not they ask for the result."""
    return APIRouter(prefix=prefix, route_class=_DocumentRoute, dependencies=[Depends(gate)])


def json_response(document: object, status: int = 200) -> Response:
    """Return a document as a response of compact JSON."""
    # As ASCII, because recorded text may hold lone surrogates.
    return Response(json.dumps(document, separators=(",", ":")), status, None, "application/json")


class _DocumentRoute(APIRoute):
    """A route that sends its document as it is.

    The return type goes into the schema. Checking it again would cost more than the route.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        plain = getattr(endpoint, "__wrapped__", endpoint)

        @wraps(plain)
        def send(**arguments: Any) -> Response:
            try:
                made = plain(**arguments)
            except NotPermitted as error:
                raise Refused(403, error.message, error.hint) from None
            return made if isinstance(made, Response) else json_response(made)

        shape = get_type_hints(plain)["return"]
        options["response_model"] = None if shape is Response else shape
        super().__init__(path, send, **options)
