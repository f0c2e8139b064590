"""The OpenAPI document, with examples that fit the home and the caller."""

from copy import deepcopy
from typing import Any

from fastapi import Response

from app.api.call import Call
from app.api.examples import EXAMPLE_USER, Examples
from app.api.routing import OPEN, guarded_router
from app.api.runtime import Cost

router = guarded_router("status")

_ABOUT = f"""The examples use this home's own movies and users. Those that write either restate a
movie as it is stored, or go to the user `{EXAMPLE_USER}`. Storing a rating or an event creates that
user, and the example of `DELETE /users/{{user_id}}` removes it with all that it stored. So the
example of `POST /users` answers 409 while that user exists, and those that delete answer 404
while it does not."""
_NO_MOVIES = """**The examples name no movie yet.** If this home is private, press Authorize and
give its key. If it is empty, add movies first."""
_NO_LIKES = """**This home answers 503 here**, since it has too few ratings, likes and dislikes to
predict from. Recommendations work without them."""


@router.get("/openapi.json", include_in_schema=False, **OPEN)
async def openapi(call: Call) -> Response:
    def document() -> dict[str, Any]:
        described = _with_examples(call.app.openapi(), Examples.of(call.service, call.access))
        prefix = call.service.settings.root_path or call.scope["root_path"].rstrip("/")
        return described | ({"servers": [{"url": prefix}]} if prefix else {})

    response = await call.answer(document, Cost.MODEST)
    response.headers["Cache-Control"] = "no-store"  # With the key, it can name a private user.
    return response


def _with_examples(shared: dict[str, Any], examples: Examples) -> dict[str, Any]:
    paths, bodies = deepcopy(shared["paths"]), examples.bodies()
    for operation in (one for methods in paths.values() for one in methods.values()):
        values = examples.parameters(writes={} not in operation.get("security", [{}]))
        for parameter in operation.get("parameters", ()):
            if parameter["name"] in values:
                parameter["example"] = values[parameter["name"]]
        content = operation.get("requestBody", {}).get("content", {})
        if named := bodies.get(operation["operationId"]):
            content["application/json"]["examples"] = _as_examples(named)
        if "text/csv" in content:
            content["text/csv"]["examples"] = _as_examples({"ratings.csv": examples.export()})
        if examples.lacks_likes and "predictions" in operation["tags"]:
            operation["description"] += f"\n\n{_NO_LIKES}"
    about = _ABOUT if examples.movies else f"{_NO_MOVIES}\n\n{_ABOUT}"
    return shared | {"paths": paths, "info": shared["info"] | {"description": about}}


def _as_examples(named: dict[str, Any]) -> dict[str, Any]:
    return {name: {"value": value} for name, value in named.items()}
