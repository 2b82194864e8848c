"""A library's web site with a IIIF image service, and manifests in both versions."""

import json
import re
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

from tests.catalogue.files import encoded


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, started = self.server, time.monotonic()
        site.requests.append(self.path)
        reply = site.answer(self.path)
        time.sleep(reply.delay)
        site.spans.append((started, time.monotonic()))
        if not reply.status:
            return  # Hangs up without a word.
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.spans, self._replies, self._services = [], [], {}, {}

    def put(self, path, *replies):
        """Bytes, JSON or a Reply for each request in turn; the last is repeated."""
        replies = [json.dumps(each).encode() if isinstance(each, dict) else each for each in replies]
        self._replies[path] = [Reply(each) if isinstance(each, bytes) else each for each in replies]
        return self.url + path

    def service(self, path, version, width, height, level=2, **facts):
        """It refuses any size that its facts (maxWidth, maxHeight, maxArea, sizes) do not allow."""
        info = {
            "@context": f"http://iiif.io/api/image/{version}/context.json",
            "width": width,
            "height": height,
        }
        if version == 2:
            limits = {key: value for key, value in facts.items() if key != "sizes"}
            info |= {"profile": [f"http://iiif.io/api/image/2/level{level}.json", limits]}
            info |= {"sizes": facts.get("sizes", [])}
        else:
            info |= {"type": "ImageService3", "profile": f"level{level}", **facts}
        self.put(f"{path}/info.json", info)
        self._services[path] = (version, width, height, level, facts)
        return self.url + path

    def answer(self, path):
        if replies := self._replies.get(path):
            return replies.pop(0) if len(replies) > 1 else replies[0]
        asked = re.fullmatch(r"(.+)/full/([^/]+)/0/default\.jpg", path)
        if not asked or asked[1] not in self._services:
            return Reply(status=404)
        return scaled(asked[2], *self._services[asked[1]])

    def most_at_once(self):
        return max(sum(start <= moment < end for start, end in self.spans) for moment, _ in self.spans)


def scaled(size, version, full_width, full_height, level, facts):
    if size == {2: "full", 3: "max"}[version]:
        width, height = full_width, full_height
    elif numbers := re.fullmatch(r"(\d+),(\d*)", size):
        width = int(numbers[1])
        height = int(numbers[2] or -(-width * full_height // full_width))
    else:
        return Reply(status=400)
    allowed = (
        width <= facts.get("maxWidth", full_width)
        and height <= facts.get("maxHeight", facts.get("maxWidth", full_height))
        and width * height <= facts.get("maxArea", width * height)
        and (level > 0 or width in [full_width, *(each["width"] for each in facts.get("sizes", []))])
    )
    return Reply(encoded(Image.new("L", (width, height), 90), "JPEG")) if allowed else Reply(status=400)


def manifest(version, label, images, **more):
    """`images` maps a canvas's label to an address: of a file if it has a suffix, else of a service."""
    canvases = [canvas(version, *each) for each in images.items()]
    if version == 2:
        return {"@type": "sc:Manifest", "label": label, "sequences": [{"canvases": canvases}], **more}
    return {"type": "Manifest", "label": {"en": [label]}, "items": canvases, **more}


def canvas(version, label, address):
    is_file = address.endswith((".png", ".jpg"))
    own = address if is_file else f"{address}/full/100,/0/default.jpg"
    if version == 2:
        image = {"@id": own, "@type": "dctypes:Image"}
        service = {"@id": address, "profile": "http://iiif.io/api/image/2/level2.json"}
        image |= {} if is_file else {"service": service}
        return {"label": label, "images": [{"motivation": "sc:painting", "resource": image}]}
    image = {"id": own, "type": "Image"}
    image |= {} if is_file else {"service": [{"id": address, "type": "ImageService3", "profile": "level2"}]}
    return {"label": {"none": [label]}, "items": [{"items": [{"motivation": "painting", "body": image}]}]}


def collection(version, *members, **more):
    if version == 2:
        listed = [{"@id": each, "@type": "sc:Manifest"} for each in members]
        return {"@type": "sc:Collection", "manifests": listed, **more}
    return {"type": "Collection", "items": [{"id": each, "type": "Manifest"} for each in members], **more}
