"""Serving under a path prefix."""

from starlette.types import ASGIApp, Receive, Scope, Send


class AcceptPrefix:
    """Routes a path the same with this prefix as without, since not every proxy removes it."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self.app, self.prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["root_path"] = self.prefix
        await self.app(scope, receive, send)
