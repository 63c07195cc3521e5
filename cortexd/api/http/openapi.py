"""The OpenAPI description of the routes."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from cortex_client import __version__
from cortexd.api.http.routes import Route

Json = dict[str, Any]


class Refusal(Struct):
    error: str
    code: str


def describe(routes: list[Route], name: str, with_token: bool) -> Json:
    types = [Refusal, *(route.gives for route in routes), *(field.type for route in routes for field in route.fields())]
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    refusal, replies, arguments = schemas[0], schemas[1 : len(routes) + 1], iter(schemas[len(routes) + 1 :])
    paths: dict[str, Json] = {}
    for route, reply in zip(routes, replies, strict=True):
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": re.sub(r"\W+", "_", route.line.lower()).strip("_"),
            "summary": route.summary,
            "tags": ["cortex" if route.path.startswith("/api/") else "engram"],
            **_input(route, [(field, next(arguments)) for field in route.fields()]),
            "responses": {str(route.status): _body(reply, "Done"), "default": _body(refusal, "Refused or failed")},
            "security": [{"token": []}] if with_token and route.path != "/health" else [],
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": name, "version": __version__},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _input(route: Route, fields: list[tuple[msgspec.structs.FieldInfo, Json]]) -> Json:
    parameters = []
    if "{id}" in route.path:
        (_, schema), *fields = fields
        parameters.append({"name": "id", "in": "path", "required": True, "schema": schema})
    if route.method in ("GET", "DELETE"):
        queried = [{"name": f.encode_name, "in": "query", "required": f.required, "schema": s} for f, s in fields]
        return {"parameters": parameters + queried}
    required = [field.encode_name for field, _ in fields if field.required]
    body = {"type": "object", "properties": {field.encode_name: s for field, s in fields}, "required": required}
    needed = bool(required) or route.takes is bytes
    return {"parameters": parameters, "requestBody": _body(body, "The arguments") | {"required": needed}}


def _body(schema: Json, description: str) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
