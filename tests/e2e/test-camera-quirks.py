"""HTTP cameras that are stale, frozen, sleepy or careless with their headers."""

import email.utils
import select
import threading
import time

import harness
import servers
from harness import until


def answer(body, *headers, length="true", status="200 OK", kind="image/jpeg"):
    length = len(body) if length == "true" else length
    lines = [f"HTTP/1.1 {status}", f"Content-Type: {kind}", *headers,
             *([] if length is None else [f"Content-Length: {length}"])]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


class Raw(servers.Peer):
    """Sends what `make` gives for each request's number, and never hangs up unless told to."""

    def __init__(self, make, hangs_up=False):
        self.make, self.hangs_up = make, hangs_up
        super().__init__()

    def serve(self, request):
        self.requests.append(time.monotonic())
        request.wfile.write(self.make(len(self.requests)))
        request.close_connection = self.hangs_up
        if not self.hangs_up:
            select.select([request.connection], [], [])


def frame(number):
    return servers.jpeg(f"frame {number}")


class Test(harness.Test):
    def use(self, make, *settings, hangs_up=False):
        if self.camd:
            self.stop()
        self.camera = self.peer(Raw(make, hangs_up))
        self.start(*settings, uplink=False)

    def picture(self):
        return harness.picture(self.snap()[0])[:]

    def complaint(self):
        return self.camctl("snap", status=1).stderr

    def photo(self):
        """A picture with something on it, and restart markers."""
        self.start("camera.source=pattern", "camera.resolution=320x240", uplink=False)
        return self.picture()


class Freshness(Test):
    def test_the_first_answer_after_a_pause_is_thrown_away(self):
        self.use(lambda n: answer(frame(n)), "camera.warmup=1s")
        self.assertEqual(self.picture(), frame(2))
        until(lambda: time.monotonic() - self.camera.requests[-1] > 3.5)
        self.assertEqual(self.picture(), frame(4))

    def test_a_long_warmup_is_waited_for(self):
        self.use(lambda n: answer(frame(n)), "camera.warmup=1500ms")
        self.assertEqual(self.picture(), frame(2))
        self.assertGreaterEqual(self.camera.requests[1] - self.camera.requests[0], 0.5)

    def test_a_stream_of_any_type_gives_its_second_frame_on_one_connection(self):
        for kind, gap in (("multipart/x-mixed-replace", b"\r\n--a\r\n\r\n"),
                          ("application/octet-stream", b"\r\n--a\r\n\r\n"), ("video/x-mjpeg", b"")):
            self.use(lambda n: answer(gap + frame(n) + gap + frame(-n), length=None, kind=kind),
                     "camera.warmup=1s")
            self.assertEqual(self.picture(), frame(-1))

    def test_a_second_image_within_a_picture_is_no_second_frame(self):
        self.use(lambda n: answer(frame(n) + frame(-n), length=None, kind="text/plain"),
                 "camera.warmup=1s")
        self.assertEqual(self.picture(), frame(2))

    def test_the_answer_that_is_thrown_away_takes_none_of_the_timeout(self):
        self.use(lambda n: time.sleep(2.1) or answer(frame(n)), "camera.warmup=1s",
                 "camera.timeout=4s")
        self.assertEqual(self.picture(), frame(2))

    def test_a_stream_that_has_no_second_frame_is_joined_again(self):
        self.use(lambda n: answer(frame(n), length=None, kind="multipart/x"), "camera.warmup=1s")
        self.assertEqual(self.picture(), frame(2))

    def test_an_answer_that_is_old_or_a_placeholder_is_no_picture(self):
        now, then = (email.utils.formatdate(time.time() - age, usegmt=True) for age in (0, 9000))
        offline = "X-UStreamer-Online: false"
        photo = self.photo()
        for reply, words in (
                (answer(frame(0), "Age: 60"), "a cache answers"),
                (answer(frame(0), 'Warning: 110 - "Response is Stale"'), "a cache answers"),
                (answer(photo, f"Date: {now}", f"Last-Modified: {then}"), "is old"),
                (answer(frame(0), offline), "placeholder"),
                (answer(f"--a\r\n{offline}\r\n\r\n".encode() + frame(0), length=None,
                        kind="multipart/x"), "placeholder")):
            with self.subTest(reply=reply[:90]):
                self.use(lambda n: reply, "camera.timeout=500ms", "camera.warmup=1s")
                self.assertIn(words, self.complaint())
                self.assertIn(words, self.problems())
        self.assertEqual(len(self.stored()), 1)

        # One date for all frames, with padding behind them or with a night's flat ones.
        other = photo[:-2].replace(b"\xff\xd0", b"\xff\xff\xd0") + b"\xff\xff\xd9"
        for make in (lambda n: (photo, other)[n % 2] + bytes(5000), lambda n: frame(0)):
            self.use(lambda n: answer(make(n), "Age: 1", f"Date: {now}", f"Last-Modified: {then}"))
            self.snap(2)
            self.assertEqual(len(self.camera.requests), 2)

    def test_ten_identical_frames_are_a_problem_until_another_comes(self):
        photo = self.photo()
        self.use(lambda n: answer(photo if n <= 11 else frame(0)))
        self.snap(9)
        self.assertEqual(self.problems(), "")
        self.snap(2)
        self.assertIn("10 frames are identical", self.problems())
        self.assertEqual(self.log.count("identical"), 1)
        self.snap(12)
        self.assertEqual((self.problems(), len(self.stored())), ("", 24))

    def test_damage_that_only_a_turn_shows_gets_another_frame(self):
        photo = self.photo()
        at = photo.index(b"\xff\xd3")
        self.use(lambda n: answer(photo if n > 1 else photo[:at - 40] + photo[at:]),
                 "camera.rotate=180")
        self.snap()
        status = self.ask("status")
        self.assertEqual(len(self.camera.requests), 2)
        self.assertEqual((status["camera"]["damaged"], status["healthy"]), (1, True))


class Patience(Test):
    def test_a_whole_picture_is_taken_whatever_is_around_it(self):
        picture = servers.jpeg("whole", 120000)
        for reply in (answer(picture, length=len(picture) + 48), answer(picture, length=1000),
                      answer(picture, length=0), answer(picture, length="many"),
                      answer(picture, length=None), answer(picture, kind="text/html"),
                      answer(picture, status="206 Partial"), answer(picture + b"\r\n--end"),
                      answer(b"\xef\xbb\xbf" + picture), answer(b"<b>Notice</b> " + picture)):
            for hangs_up in False, True:
                with self.subTest(reply=reply[:90], hangs_up=hangs_up):
                    self.use(lambda n: reply, hangs_up=hangs_up)
                    self.assertTrue([self.picture(), self.picture()] == [picture] * 2)
                    self.assertLessEqual(len(self.camera.requests), 3)

    def test_so_it_is_behind_a_redirect_on_a_connection_that_is_kept(self):
        class Redirecting(Raw):
            def serve(self, request):
                request.wfile.write(answer(b"", "Location: /a", status="302 Found")
                                    if request.path == "/" else answer(frame(1), length=50))
                request.close_connection = request.headers["Connection"] == "close"

        self.camera = self.peer(Redirecting(None))
        self.start("camera.timeout=10s", uplink=False)
        self.assertEqual(self.picture(), frame(1))

    def test_it_asks_again_after_any_answer_that_may_pass(self):
        replies = [answer(b""), answer(b"", status="204 None"), answer(b"", status="503 Busy"),
                   answer(b"wait", kind="text/plain"), b"", answer(frame(0)[:-9]), answer(frame(1))]
        self.use(lambda n: replies[n - 1], hangs_up=True)
        self.assertEqual(self.picture(), frame(1))

    def test_so_it_does_for_a_moment_where_the_connection_is_refused(self):
        self.start("camera.timeout=1h", uplink=False)
        self.camera.stop()
        timer = threading.Timer(0.1, self.camera.start)
        timer.start()
        self.snap()
        timer.join()

    def test_the_pauses_grow_and_the_error_names_the_cause(self):
        for reply, words in ((answer(b""), "its answer is empty"),
                             (answer(b"Sensor is off", status="503 No", kind="text/plain"),
                              '503 Service Unavailable.*"Sensor is off"'),
                             (answer(frame(0)[:-9]), "only damaged frames.*network")):
            self.use(lambda n: reply, "camera.timeout=1s", hangs_up=True)
            self.assertRegex(self.complaint(), words)
            self.assertLessEqual(len(self.camera.requests), 8)

    def test_a_camera_that_behaves_keeps_its_connection(self):
        self.start(uplink=False)
        self.snap(3)
        self.assertEqual(len(self.camera.connections), 1)


harness.main()
