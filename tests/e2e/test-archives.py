"""What counts as a delivery and as a second copy, and that no picture replaces another."""

import re
import shutil

import harness
import servers
from harness import until

PAGE = b"<!DOCTYPE html><html><form>Please log in</form></html>"
HTML = {"Content-Type": "text/html; charset=utf-8"}
S3 = ("uplink.nas.type=s3", "uplink.nas.user=a", "uplink.nas.password=b")


class Answering(servers.Peer):
    def __init__(self, *answer):
        self.answer = answer
        super().__init__()

    def show(self, request):
        request.answer(*self.answer)

    def serve(self, request):
        request.rfile.read(int(request.headers.get("Content-Length", 0)))
        request.answer(*self.answer)


class Evidence(harness.Test):
    def is_delivered(self, answer, *settings):
        far = self.peer(Answering(*answer))
        self.start(f"uplink.nas.url={far.url}bucket/", *settings)
        outcome = harness.run("camctl", "-s", self.socket, "commit")
        self.stop()
        shutil.rmtree(self.store)
        return {0: True, 6: False}[outcome.returncode]

    def test_a_page_is_no_answer_to_a_put(self):
        for settings in ((), ("uplink.nas.mode=latest",), ("uplink.nas.type=webdav",), S3):
            for answer in ((200, PAGE, HTML), (200, b"\n" + PAGE), (202, b"<p>Wait", HTML),
                           (200, b"", {"Refresh": "0; /portal"}), (200, b"Please log in", HTML),
                           (200, b"<title>Welcome</title>")):
                with self.subTest(settings=settings, answer=answer):
                    self.assertFalse(self.is_delivered(answer, *settings))
                    self.assertIn("is a web page", self.log)

    def test_the_answers_of_apache_php_and_a_form_are_deliveries(self):
        self.assertTrue(self.is_delivered((201, PAGE, HTML)))
        self.assertTrue(self.is_delivered((200, b"OK", HTML)))
        self.assertTrue(self.is_delivered((200, PAGE, HTML), "uplink.nas.form_field=f"))

    def test_webdav_and_s3_need_their_own_evidence(self):
        self.assertFalse(self.is_delivered((200, b"OK"), "uplink.nas.type=webdav"))
        self.assertFalse(self.is_delivered((200, b"OK"), *S3))
        self.assertTrue(self.is_delivered((201,), "uplink.nas.type=webdav"))
        self.assertTrue(self.is_delivered((200, b"OK", {"ETag": '"1"'}), *S3))


class Keeping(harness.Test):
    def test_only_a_server_that_is_known_to_keep_makes_a_second_copy(self):
        put = f"url={self.server.url}"
        for keys, keeps in (((put,), True), ((put, "keeps=no"), False),
                            ((put, "expire=1d"), False), ((put, "method=POST"), False),
                            ((put, "form_field=f"), False), (("command=true",), False),
                            ((put, "form_field=f", "keeps=yes"), True),
                            (("command=true", "keeps=yes"), True)):
            with self.subTest(keys=keys):
                self.start("store.max_size=1000B", *(f"uplink.far.{key}" for key in keys),
                           uplink=False)
                for _ in range(3):
                    self.camctl("commit")
                self.assertNotIn(1, self.stored_ids())
                self.assertEqual(self.ask("status")["store"]["only_copies_deleted"] == 0, keeps)
                self.stop()
                shutil.rmtree(self.store)

    def test_a_forecast_follows_keeps_and_a_put_does_not_vouch_for_earlier_posts(self):
        post = (f"uplink.far.url={self.server.url}", "uplink.far.method=POST")
        self.start(*post, uplink=False)
        self.camctl("commit")
        self.stop()
        for settings, is_only in ((post, True), ((*post, "uplink.far.keeps=yes"), False),
                                  (post[:1], True)):
            said = harness.run("camd", *self.arguments("store.max_size=1B", *settings), "--check")
            self.assertEqual("1 of them is the only copy" in said.stdout, is_only)
        self.start(post[0], "store.max_size=1B", uplink=False)
        until(lambda: self.ask("status")["store"]["only_copies_deleted"] == 1)


class Names(harness.Test):
    def setUp(self):
        super().setUp()
        self.server = self.peer(servers.Archive())

    def fill_two_cards(self, *settings, path="bucket/{id}.jpg"):
        pictures = []
        for card in range(2):
            shutil.rmtree(self.store, ignore_errors=True)
            self.start(f"uplink.nas.url={self.server.url}{path}", *settings)
            pictures += [each.read_bytes() for each in self.snap(2)]
            self.camctl("flush")
            if card == 0:
                self.stop()
        self.assertCountEqual(self.server.paths.values(), pictures)
        return sorted(re.sub("-[0-9a-f]{8}", "-TAG", name) for name in self.server.paths)

    def test_a_server_that_can_be_asked(self):
        self.server.conditions = "ignored"
        self.assertEqual(self.fill_two_cards(), [
            "/bucket/1-TAG.jpg", "/bucket/1.jpg", "/bucket/2-TAG.jpg", "/bucket/2.jpg"])
        self.assertEqual(self.ask("status")["uplinks"][0]["renamed"], 2)
        self.assertEqual(self.log.count("is taken on the server"), 1)

        self.camctl("resend", "nas")
        self.camctl("flush")
        self.assertEqual(len(self.server.paths), 4)

    def test_a_server_that_shows_only_that_a_name_is_taken(self):
        self.server.conditions = "ignored"
        for head, get in ((403, 403), (200, 403), (302, 302)):
            with self.subTest(head=head):
                self.server.uploads.clear()
                self.server.show = lambda request: request.answer(
                    {"HEAD": head, "GET": get}[request.command]
                    if request.path in self.server.paths else 404)
                self.assertIn("/bucket/1-TAG.jpg", self.fill_two_cards())
                self.stop()

    def test_an_s3_key_that_may_only_write(self):
        self.server.may_read = False
        self.assertIn("/bucket/1.jpg", self.fill_two_cards(*S3))

    def test_a_server_that_refuses_conditions(self):
        self.server.conditions = "refused"
        self.assertIn("/bucket/1.jpg", self.fill_two_cards(*S3))

    def test_a_server_that_takes_neither_gets_only_tagged_names(self):
        self.server.may_read, self.server.conditions = False, "refused"
        self.assertEqual([name for name in self.fill_two_cards(*S3) if "TAG" not in name], [])

    def test_a_name_in_the_query(self):
        self.assertIn("/up?name=1-TAG.jpg&a=b", self.fill_two_cards(path="up?name={id}.jpg&a=b"))

    def test_the_same_picture_is_not_sent_again_but_a_part_of_it_is_replaced(self):
        self.start()
        self.camctl("cancel", "uplink")
        whole, part = self.snap(2)
        self.server.uploads += [(f"/{whole.name}", harness.picture(whole)),
                                (f"/{part.name}", servers.Picture(part.read_bytes()[:-9]))]
        self.camctl("start", "uplink")
        self.camctl("flush")
        self.assertEqual((self.server.files, len(self.server.uploads)), (self.stored(), 3))

    def test_a_camera_that_meets_its_twin_races_it_no_more(self):
        self.server.conditions = "ignored"
        self.start()
        self.camctl("cancel", "uplink")
        first, second = self.snap(2)
        self.server.uploads.append((f"/{first.name}", servers.Picture(servers.jpeg("twin"))))
        self.camctl("start", "uplink")
        self.camctl("flush")
        self.assertEqual((len(self.server.files), second.name in self.server.files), (3, False))

    def test_no_picture_goes_while_the_server_cannot_say_what_it_has(self):
        self.server.show = lambda request: request.answer(503)
        self.start()
        self.assertIn("503", self.ask("commit", status=6)["causes"][0])
        self.assertEqual(self.server.uploads, [])


class Stalls(harness.Test):
    def test_a_flush_begins_a_stalled_transfer_anew(self):
        self.start("uplink.nas.stall_timeout=1h")
        for command in ("snap", "commit"):
            self.server.hang()
            client = self.begin(command)
            until(lambda: self.server.held)
            abandoned = len(self.server.abandoned)
            flusher = self.begin("flush")
            until(lambda: len(self.server.abandoned) > abandoned)
            self.server.resume()
            self.finish(flusher, 0)
            self.finish(client, 0)
        self.assertEqual(self.server.files, self.stored())


harness.main()
