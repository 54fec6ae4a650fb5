"""How a route is declared, so that none can go without a token, a checked query string or documented errors."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.http import HttpRequest
from ninja import Router

from apps.api import queries
from apps.api.access import Bearer
from apps.api.problems import MEDIA_TYPE, Problem
from apps.api.shapes import Shape
from apps.tenants.models import Role, Token

View = Callable[..., Any]

READING_ERRORS = {
    400: "A query parameter is unknown or has a bad value, or the body is not JSON",
    401: "No token, or one that has expired or been revoked",
    404: "No such thing in the token's tenant",
    429: "Too many requests: wait for as many seconds as `Retry-After` says",
}
WRITING_ERRORS = READING_ERRORS | {
    403: "The token is a viewer's",
    409: "It cannot be done as things stand",
    413: "The body is too large",
    422: "The body is not what this route takes",
}


class Call(HttpRequest):
    """A request as a route gets it."""

    auth: Token
    query: Any  # the route's form, valid


class Routes(Router):
    def route(
        self,
        method: str,
        path: str,
        reply: type[Shape],
        *,
        status: int = 200,
        query: type[forms.Form] = forms.Form,
        **openapi: Any,
    ) -> Callable[[View], View]:
        """A viewer may read, and all else needs an operator. The view's name is the public operation id."""
        role, errors = (Role.VIEWER, READING_ERRORS) if method == "GET" else (Role.OPERATOR, WRITING_ERRORS)
        content = {MEDIA_TYPE: {"schema": {"$ref": f"#/components/schemas/{Problem.__name__}"}}}
        openapi["responses"] = {code: {"description": errors[code], "content": content} for code in sorted(errors)}
        openapi["parameters"] = queries.parameters(query)

        def register(view: View) -> View:
            @wraps(view)
            def with_query(request: Call, **arguments: Any) -> Any:
                request.query = queries.checked(query, request.GET)
                return view(request, **arguments)

            self.add_api_operation(
                path,
                [method],
                with_query,
                auth=Bearer(role),
                response={status: reply},
                operation_id=view.__name__,
                summary=view.__name__.replace("_", " ").capitalize(),
                by_alias=True,
                openapi_extra=openapi,
            )
            return view

        return register
