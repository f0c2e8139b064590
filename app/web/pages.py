"""Serve the pages and their files. They hold no data, so they need no key."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse

from app.web import STATIC

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # An upgrade must not leave old scripts beside a new API.
}
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# FastAPI's own /docs loads Swagger UI from another host. This package carries a copy.
_SWAGGER_UI = Path(str(files("fastapi_offline") / "static"))
_FILES = {path.name: path for path in (*STATIC.iterdir(), *_SWAGGER_UI.glob("swagger-ui*"))}

router = APIRouter(include_in_schema=False)


@router.get("/static/{name}")
async def static_file(name: str) -> FileResponse:
    if name not in _FILES:
        raise HTTPException(404)
    path = _FILES[name]
    return FileResponse(path, headers=_HEADERS, media_type=_MEDIA_TYPES.get(path.suffix))


@router.get("/")
@router.get("/report")
@router.get("/docs")
async def page(request: Request) -> FileResponse:
    return await static_file(f"{request.scope['route'].path.strip('/') or 'home'}.html")
