"""JSON in and out."""

import json
import re
from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser
from ninja.renderers import BaseRenderer
from ninja.responses import NinjaJSONEncoder

from driftboard.core.documents import parse_json

LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def to_json(data: Any) -> str:
    """A lone surrogate is spelt out as text: jq and other strict parsers refuse a whole reply for its escape."""
    text = json.dumps(data, cls=NinjaJSONEncoder, ensure_ascii=False)
    return LONE_SURROGATE.sub(lambda found: rf"\\u{ord(found[0]):04x}", text)


class Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> str:
        return to_json(data)


class BodyParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return parse_json(request.body)
