"""Serves the current folder on loopback, with the faults of a real site. Writes its port to a file.

Every path is redirected once. A name with "flaky" in it is cut off the first time, and one with
"cut" always.
"""

from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

requested: set[str] = set()


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if not self.path.startswith("/site/"):
            self.send_response(302)
            self.send_header("Location", "/site" + self.path)
            self.end_headers()
        elif "cut" in self.path or ("flaky" in self.path and self.path not in requested):
            requested.add(self.path)
            content = Path(self.path[1:]).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2])
        else:
            super().do_GET()


server = HTTPServer(("127.0.0.1", 0), Handler)
Path("port").write_text(str(server.server_port))
server.serve_forever()
