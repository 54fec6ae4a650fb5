"""Ninja's routes, with or without a trailing slash, and problem documents in place of pages of HTML."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import URLPattern, include, path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from apps.api.api import api
from apps.api.problems import ProblemError

View = Callable[..., HttpResponse]


def without_session(view: View) -> View:
    """A token is the only credential here, so there is no sign-in page to go to and no cookie to protect."""

    @csrf_exempt
    @login_not_required
    def answer(request: HttpRequest, **arguments: Any) -> HttpResponse:
        response = view(request, **arguments)
        if isinstance(response, HttpResponseNotAllowed):
            allowed = response["Allow"]
            return ProblemError(405, f"This route takes {allowed}.", headers={"Allow": allowed}).response()
        return response

    return answer


def no_such_route(request: HttpRequest) -> HttpResponse:
    return ProblemError(404, f"There is no such route. {api.get_root_path({})}docs lists them.").response()


def spellings(pattern: URLPattern) -> list[URLPattern]:
    route, view = str(pattern.pattern), pattern.callback
    if not route:
        return [path(route, without_session(no_such_route), name=pattern.name)]
    view = without_session(view if route.startswith("tenants") else require_safe(view))
    verb = [route.removesuffix("s")] if route.endswith("/comments") else []  # as the other triage routes are named
    others = [*verb, *(f"{one}/" for one in (route, *verb))]
    return [path(route, view, name=pattern.name), *(path(other, view) for other in others)]


patterns, app_name_of_ninja, namespace = api.urls
routes = [spelt for pattern in patterns if isinstance(pattern, URLPattern) for spelt in spellings(pattern)]
urlpatterns = [
    path("", include((routes, app_name_of_ninja), namespace)),
    re_path("", without_session(no_such_route)),
]
