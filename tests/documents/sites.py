"""A help centre on loopback."""

from contextlib import contextmanager

from tests.support.loopback import LoopbackHandler, LoopbackServer

TYPES = {".pdf": "application/pdf", ".htm": "text/html"}


def page(title, body, links=()):
    menu = "".join(f'<a href="{link}">More</a>' for link in links)
    return f"<title>{title} | Help</title><nav>{menu}</nav><main><h1>{title}</h1>{body}</main><footer>Imprint</footer>"


@contextmanager
def serving(pages):
    """Maps a path to HTML, bytes, a status or (status, location), and may change meanwhile. Yields the address."""

    class Handler(LoopbackHandler):
        def do_GET(self):
            found = pages.get(self.path, 404)
            status, location = found if isinstance(found, tuple) else (found if isinstance(found, int) else 200, "")
            headers = {"Content-Type": TYPES.get(self.path[-4:], "text/html; charset=utf-8")}
            self.respond(
                status, found if status == 200 else "", **headers | ({"Location": location} if location else {})
            )

    with LoopbackServer(Handler) as server:
        yield server.url
