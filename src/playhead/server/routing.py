"""Routes that return the project's `TypedDict` documents, as they are."""

from __future__ import annotations

import json
import operator
import typing
from collections.abc import Callable
from functools import cache, reduce, wraps
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import typing_extensions
from fastapi import APIRouter, Depends, Response
from fastapi.routing import APIRoute

from playhead.server.access import Refused, gate
from playhead.service.rights import NotPermitted


def router(prefix: str = "/api") -> APIRouter:
    """Return a router whose routes pass the gate, whether or not they ask for the result."""
    return APIRouter(prefix=prefix, route_class=_DocumentRoute, dependencies=[Depends(gate)])


def json_response(document: object, status: int = 200) -> Response:
    # As ASCII, because recorded text may hold lone surrogates.
    return Response(json.dumps(document, separators=(",", ":")), status, None, "application/json")


class _DocumentRoute(APIRoute):
    """The return type goes into the schema. Checking it again would cost more than the route."""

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
        options["response_model"] = None if shape is Response else _for_pydantic(shape)
        super().__init__(path, send, **options)


@cache
def _for_pydantic(shape: Any) -> Any:
    """Before Python 3.12, Pydantic takes only the `TypedDict` of `typing_extensions`."""
    backport: Any = typing_extensions
    if backport.is_typeddict(shape):
        hints = get_type_hints(shape)
        fields = {name: _for_pydantic(hint) for name, hint in hints.items()}
        if fields == hints and not typing.is_typeddict(shape):
            return shape
        optional = {name: backport.NotRequired[fields[name]] for name in shape.__optional_keys__}
        made = backport.TypedDict(shape.__name__, fields | optional)
        made.__module__ = shape.__module__
        return made
    origin = get_origin(shape)
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(_for_pydantic, get_args(shape)))
    if origin in (list, dict, tuple):
        return origin[tuple(map(_for_pydantic, get_args(shape)))]
    return shape
