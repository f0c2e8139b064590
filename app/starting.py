"""What answers while a home is still being downloaded, imported and trained."""

from fastapi import FastAPI, Request, Response

from app.api.prefix import AcceptPrefix
from app.api.responses import failure
from app.web import pages


class Starting:
    """An application that knows only the stage. It tells anyone, so no stage may name a path."""

    def __init__(self, root_path: str) -> None:
        self.stage, self.done = "Opening the home", 0.0
        self.app = FastAPI(openapi_url=None, redirect_slashes=False)
        self.app.get("/health")(lambda: {"status": "ok"})
        self.app.include_router(pages.router)
        self.app.exception_handler(404)(self._not_yet)
        if root_path:
            self.app.add_middleware(AcceptPrefix, root_path)

    async def _not_yet(self, request: Request, error: Exception) -> Response:
        share = f" ({self.done:.0%})" if self.done else ""
        response = failure(503, f"Matinee is starting: {self.stage}{share}.")
        response.headers["Retry-After"] = "5"
        return response
