"""A faulty way to a real MLflow server."""

import http.client
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy(ThreadingHTTPServer):
    """`fault(path)` may return "403", "500", "drop" (the reply), "hold" (the request, until `release`) or "slow"."""

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.uri = server.removeprefix("http://"), f"http://127.0.0.1:{self.server_port}"
        self.fault = lambda path: None
        self.release, self.landed = threading.Event(), threading.Event()
        self.authorizations = set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        proxy, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.authorizations.add(self.headers.get("Authorization"))
        fault = proxy.fault(self.path)
        if fault in ("403", "500"):
            return self.send_error(int(fault))
        if fault == "slow":
            time.sleep(1.5)
        if fault == "hold":
            proxy.release.wait()
        with closing(http.client.HTTPConnection(proxy.target)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            content = reply.read()
        if fault == "hold":
            proxy.landed.set()
        if fault in (None, "slow"):
            with suppress(OSError):
                self.send_response(reply.status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)
        return None

    do_GET = do_POST = do_PUT = do_PATCH = forward

    def log_message(self, *_):
        pass
