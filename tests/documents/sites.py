"""A help centre on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TYPES = {".pdf": "application/pdf", ".htm": "text/html"}


def page(title, body, links=()):
    menu = "".join(f'<a href="{link}">More</a>' for link in links)
    return f"<title>{title} | Help</title><nav>{menu}</nav><main><h1>{title}</h1>{body}</main><footer>Imprint</footer>"


@contextmanager
def serving(pages):
    """Maps a path to HTML, bytes, a status or (status, location), and may change meanwhile. Yields the address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            found = pages.get(self.path, 404)
            status, location = found if isinstance(found, tuple) else (found if isinstance(found, int) else 200, "")
            self.send_response(status)
            self.send_header("Content-Type", TYPES.get(self.path[-4:], "text/html; charset=utf-8"))
            if location:
                self.send_header("Location", location)
            self.end_headers()
            if status == 200:
                self.wfile.write(found if isinstance(found, bytes) else found.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
