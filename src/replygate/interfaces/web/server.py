"""The web app and a worker in one process."""

from socket import socket
from typing import Any

import uvicorn
from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from replygate.interfaces.mcp.server import with_mcp
from replygate.interfaces.worker.worker import Worker

THREADS = 10
GRACE_SECONDS = 5
MOST_REQUEST_BYTES = 110 * 1024 * 1024  # Django would write uploads of any size to disk, even a stranger's


def asgi_application() -> Any:
    """Django runs as WSGI in threads, which costs less per request. An ASGI app is mounted by wrapping this one."""
    django: Any = get_wsgi_application()
    pages: Any = WSGIMiddleware(django, workers=THREADS)
    return RequestBodyLimitMiddleware(_with_liveness(with_mcp(pages)), MOST_REQUEST_BYTES)


def _with_liveness(others: ASGIApp) -> ASGIApp:
    """Ahead of Django, whose threads may all be waiting for the database. Its outage must restart no process."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        is_probe = scope["type"] == "http" and scope["path"] == "/livez"
        await (PlainTextResponse("ok\n") if is_probe else others)(scope, receive, send)

    return application


def run_server(listener: socket) -> None:
    """Until the process is told to stop."""
    config = uvicorn.Config(
        asgi_application(),
        log_config=None,
        access_log=False,  # addresses hold search words and one-time keys
        proxy_headers=False,  # Django's settings decide which proxy is trusted
        server_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    worker = Worker()
    try:
        if not worker.try_start():
            worker.start()
        uvicorn.Server(config).run(sockets=[listener])
    finally:
        worker.stop()
