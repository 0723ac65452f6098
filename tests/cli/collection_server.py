"""Serves the current folder on loopback, with the faults of a real site. Writes its port to a file.

Every path is redirected once. A name with "flaky" in it is cut off halfway the first time, and one
with "cut" always. Ranges are served unless there is a file named no-ranges. A file named busy
gives one answer of 429, with the file's text as Retry-After. The body of a comment that is posted
goes to the file named posted.
"""

from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs

requested: set[str] = set()


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if not self.path.startswith("/site/"):
            self.send_response(302)
            self.send_header("Location", "/site" + self.path)
            self.end_headers()
        elif Path("busy").exists():
            self.send_response(429)
            self.send_header("Retry-After", Path("busy").read_text().strip())
            self.end_headers()
            Path("busy").unlink()
        elif not Path(self.path[1:]).is_file():
            self.send_error(404)
        else:
            self.send_file(Path(self.path[1:]).read_bytes())

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        Path("posted").write_text(form["body"][0])
        self.send_response(201)
        self.end_headers()

    def send_file(self, content: bytes) -> None:
        wanted = None if Path("no-ranges").exists() else self.headers["Range"]
        start = int(wanted.removeprefix("bytes=").removesuffix("-")) if wanted else 0
        if start >= len(content):
            self.send_error(416)
            return
        self.send_response(206 if wanted else 200)
        if wanted:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        is_cut = "cut" in self.path or ("flaky" in self.path and self.path not in requested)
        requested.add(self.path)
        self.wfile.write(content[start : len(content) // 2 if is_cut else None])


server = HTTPServer(("127.0.0.1", 0), Handler)
Path("port").write_text(str(server.server_port))
server.serve_forever()
