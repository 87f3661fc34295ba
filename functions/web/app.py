"""Routes each request to its view, and turns the view's result or error into a response."""

import json
from collections.abc import Iterable
from urllib.parse import urlencode

from flask import Request, Response
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from functions.web import guard, templating, wording
from functions.web.shell import LayoutData
from functions.web.view import Done, Screen, View, Visit
from shared.domain.models import BODY_LENGTH
from shared.errors import Unauthorized, VoidError
from shared.rest import as_void_error

# A character takes up to twelve bytes in a form.
_FORM_BYTES = 12 * BODY_LENGTH + 1024**2
_PUBLIC_FORM_BYTES = 64 * 1024


class App:
    def __init__(self, views: Iterable[View]) -> None:
        self._views = list(views)
        rules = [Rule(view.path, methods=[view.method], endpoint=n) for n, view in enumerate(self._views)]
        self._map = Map(rules, strict_slashes=False, merge_slashes=False).bind("")

    def __call__(self, request: Request) -> Response:
        visit = guard.anonymous_visit(request)
        try:
            try:
                number, path_args = self._map.match(request.path, request.method)
            except HTTPException:
                visit = guard.authenticate_visit(request, None)
                raise
            view = self._views[number]
            visit = guard.authenticate_visit(request, view)
            limit = _PUBLIC_FORM_BYTES if view.public else _FORM_BYTES
            request.max_content_length = request.max_form_memory_size = limit
            if view.method != "GET" and not view.public:
                guard.require_write_access(visit)
            return guard.add_security_headers(_build_response(visit, view.handler(visit, **path_args)))
        except Exception as error:
            return guard.add_security_headers(_error_response(visit, as_void_error(error)))


def _build_response(visit: Visit, answer: Screen | Done | Response) -> Response:
    if isinstance(answer, Response):
        return answer
    if isinstance(answer, Screen):
        html = templating.render(answer.template, visit=visit, shell=LayoutData(visit), **answer.values)
        response = Response(html, answer.status)
    elif _is_htmx_request(visit.request):
        say = answer.say and answer.say[:300]
        detail = {"say": say, "to": answer.to, "undo": answer.undo, "show": answer.show}
        response = Response(status=204, headers={"HX-Trigger": json.dumps({"void:done": detail})})
    else:
        response = Response(status=303, headers={"Location": answer.to or "/"})
    guard.set_cookies(visit.request, response, answer.cookies)
    return response


def _error_response(visit: Visit, error: VoidError) -> Response:
    request = visit.request
    if _is_htmx_request(request):
        return Response(wording.remove_ids(error.message), error.status, mimetype="text/plain")
    if isinstance(error, Unauthorized):
        back = request.full_path.removesuffix("?") if request.method == "GET" else "/"
        sign_in = "/login" if back == "/" else f"/login?{urlencode({'next': back})}"
        return _build_response(visit, Done(to=sign_in))
    # The shell reads the database, which may be what failed.
    frame = "layout.html" if visit.session and error.status < 500 else "bare.html"
    return _build_response(visit, Screen("error.html", error=error, frame=frame).with_status(error.status))


def _is_htmx_request(request: Request) -> bool:
    return "HX-Request" in request.headers
