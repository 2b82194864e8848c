"""A relay on loopback that records what is sent through it, and can answer 503 in the server's place."""

import socket
import threading
from collections import Counter
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

BUSY = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), RelayedConnection)
        self.target, self.port = ("127.0.0.1", port), self.server_address[1]
        # Called with each piece that a client sends. True refuses it.
        self.refuses = lambda data: False
        # How often each request has come while the server was away.
        self.unanswered = Counter()
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def request_line(data):
    return data.partition(b"\r\n")[0]


class RelayedConnection(BaseRequestHandler):
    def handle(self):
        try:
            upstream = socket.create_connection(self.server.target)
        except OSError:
            with suppress(OSError):
                self.server.unanswered[request_line(self.request.recv(1 << 20))] += 1
            return
        with suppress(OSError), upstream:
            for end in (upstream, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._answer, args=(upstream,), daemon=True).start()
            while data := self.request.recv(1 << 20):
                if self.server.refuses(data):
                    self.request.sendall(BUSY)
                    break
                upstream.sendall(data)
            upstream.shutdown(socket.SHUT_RDWR)

    def _answer(self, upstream):
        with suppress(OSError):
            while data := upstream.recv(1 << 20):
                self.request.sendall(data)
        with suppress(OSError):
            self.request.shutdown(socket.SHUT_RDWR)
