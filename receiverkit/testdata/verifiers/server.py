"""Serves the Python verifier of docs/receiving.md, which the test saves beside this file."""

import json
import os
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

from verify import verify


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        genuine = verify(os.environ["WEBHOOK_SECRET"], self.headers["X-Signature"], body)
        if genuine:
            print("verified", json.loads(body)["id"], flush=True)
        self.send_response(200 if genuine else 401)
        self.end_headers()


TCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
