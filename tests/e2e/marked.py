"""A grey scene with a magenta marker where the mask goes, and a witness that looks for the marker.

The colour outlasts scaling, cropping and H.264. Each frame also has a comment, which a mask strips,
so a copy of the camera's own bytes shows in a file of any kind.
"""

import collections
import contextlib
import hashlib
import random
import re
import subprocess
import time

import servers

MASK = "mask.neighbours.region=0,0 25%x50%"
COMMENT = b"straight from the camera"
WHITE = b"\xf0" * 3
STEPS = 6  # of the visitor, each way


def draw(width, height, grain):
    """JPEGs: the scene alone; with a change under the mask, which is no motion but keeps the camera
    from seeming frozen; and with a white visitor at each of its places."""
    chance = random.Random(1)
    cell = width // 20
    noise = chance.randbytes(2 * width)
    shades = [noise.translate(bytes(level + byte * grain // 256 for byte in range(256)))
              for level in range(60, 130, 10)]
    grey = bytearray()
    for y in range(height):
        if y % cell == 0:
            wall = chance.choices(shades, k=20)
        start = chance.randrange(width)
        grey += b"".join(shade[start + cell * x:][:cell] for x, shade in enumerate(wall))
    scene = bytearray(3 * len(grey))
    scene[0::3] = scene[1::3] = scene[2::3] = grey

    def painted(pixels, colour, left, columns, rows):
        pixels = pixels.copy()
        for y in rows:
            pixels[3 * (y * width + left):3 * (y * width + left + columns)] = colour * columns
        return pixels

    def encoded(pixels):
        return subprocess.run(["cjpeg", "-quality", "85"], check=True, stdout=subprocess.PIPE,
                              input=b"P6 %d %d 255\n" % (width, height) + pixels).stdout

    scene = painted(scene, b"\xff\0\xff", 0, width // 4, range(height // 2))
    path = range(height * 5 // 8, height * 7 // 8)
    return [encoded(scene), encoded(painted(scene, WHITE, cell, cell, range(3, height // 4))),
            *(encoded(painted(scene, WHITE, 2 * cell * (step + 1), 3 * cell, path))
              for step in range(STEPS))]


class Camera(servers.Peer):
    """A snapshot URL, or with a `period` an MJPEG stream. It keeps no frame."""

    def __init__(self, width, height, grain=0, period=None):
        self.empty, self.stirred, *places = draw(width, height, grain)
        self.walk = collections.deque(places + places[-2:0:-1])
        self.period = period
        self.has_visitor = False
        self.stepped = 0
        self.count = 0
        super().__init__()
        self.requests = collections.deque(maxlen=1)

    def frame(self):
        if time.monotonic() > self.stepped + 0.1:
            self.stepped = time.monotonic()
            self.walk.rotate(-1)
        self.count += 1
        jpeg = self.walk[0] if self.has_visitor else (self.empty, self.stirred)[self.count % 2]
        return jpeg[:2] + servers.segment(0xFE, COMMENT) + jpeg[2:]

    def serve(self, request):
        if not self._pass_gate(request):
            return
        if not self.period:
            request.answer(200, self.frame(), {"Content-Type": "image/jpeg"})
            return
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        request.close_connection = True
        with contextlib.suppress(OSError):
            while True:
                frame = self.frame()
                request.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n"
                                    b"Content-Length: %d\r\n\r\n%s\r\n" % (len(frame), frame))
                time.sleep(self.period)


def has_marker(rgb):
    """Whether any pixel is clearly more red than green, in the dark, the middle or the light."""
    def where(values, levels):
        return int.from_bytes(values.translate(bytes(byte in levels for byte in range(256))))

    return any(where(rgb[0::3], range(level + 20, 256)) & where(rgb[1::3], range(level - 20))
               for level in (40, 120, 200))


Sight = collections.namedtuple("Sight", "frames has_marker")  # no frames if it is damaged


def decode_picture(jpeg):
    done = subprocess.run(["djpeg", "-rgb", "-scale", "1/8"], input=jpeg, capture_output=True)
    return Sight(int(done.returncode == 0), has_marker(done.stdout.split(b"\n", 3)[-1]))


def decode_film(film):
    done = subprocess.run(
        ["ffmpeg", "-v", "error", "-i", "-", "-vf", "scale=80:60:flags=area", "-f", "rawvideo",
         "-pix_fmt", "rgb24", "-"], input=film, capture_output=True)
    is_whole = done.returncode == 0 and not done.stderr
    return Sight(len(done.stdout) // (80 * 60 * 3) * is_whole, has_marker(done.stdout))


class Witness:
    """Counts for each place what it has `seen`, and what of that was `unmasked` or `damaged`."""

    def __init__(self):
        self.seen, self.unmasked, self.damaged = (collections.Counter() for _ in range(3))
        self._sights = {}  # But for their tags, most pictures are alike.

    def _decode(self, data):
        is_film = data[4:8] == b"ftyp"
        key = hashlib.sha1(servers.Picture(data)).digest()
        if key not in self._sights:
            self._sights[key] = (decode_film if is_film else decode_picture)(data)
        return self._sights[key]

    def _note(self, place, is_unmasked):
        self.seen[place] += 1
        if is_unmasked:
            self.unmasked[place] += 1

    def look(self, place, data):
        """At a picture or a film, which must be whole. Returns its number of frames."""
        sight = self._decode(data)
        self._note(place, sight.has_marker or COMMENT in data)
        if not sight.frames:
            self.damaged[place] += 1
        return sight.frames

    def search(self, place, data):
        """Through any bytes. The marker is at the top, so the beginning of a JPEG is enough."""
        heads = (data[found.start():][:4096] for found in re.finditer(b"\xff\xd8\xff", data))
        self._note(place, COMMENT in data or any(self._decode(head).has_marker for head in heads))
