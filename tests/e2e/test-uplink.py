"""Owed means delivered."""

import base64
import random

import harness
import servers
from harness import until


class Queue(harness.Test):
    def test_cancel_in_mid_transfer_keeps_the_picture_owed_and_start_delivers_it(self):
        self.camera.size = 60000
        self.server.hang()
        self.start()
        self.snap(1)
        until(lambda: self.server.held)

        self.camctl("cancel", "uplink")
        until(lambda: self.server.abandoned)
        self.server.resume()
        self.assertEqual(self.pending(), {"nas": 1})
        self.assertIn("camctl start uplink", self.problems())
        self.assertIn("is cancelled", self.camctl("flush", status=1).stderr)
        self.assertEqual(self.server.uploads, [])

        self.camctl("start", "uplink")
        until(lambda: self.pending() == {"nas": 0})
        self.assertEqual(list(self.server.files.values()), self.camera.frames)
        self.assertTrue(self.ask("status")["healthy"])

    def test_one_uplink_can_be_cancelled_alone(self):
        other = self.peer(servers.Server())
        self.start(f"uplink.other.url={other.url}")
        self.camctl("cancel", "uplink:nas")
        self.snap(2)
        self.camctl("flush", "other")
        self.assertEqual(self.pending(), {"nas": 2, "other": 0})
        self.camctl("start", "uplink:nas")
        self.camctl("flush")
        self.assertEqual(self.server.files, other.files)

    def test_an_archive_gets_all_in_order_on_one_connection(self):
        self.start()
        self.camctl("cancel", "uplink")
        self.snap(10)
        self.camctl("start", "uplink")
        self.camctl("flush")
        self.assertEqual([body for _, body in self.server.uploads], self.camera.frames)
        self.assertEqual(len(self.server.connections), 1)
        self.assertEqual(self.server.requests[0]["Content-Type"], "image/jpeg")

    def test_a_stop_in_mid_backlog_sends_no_picture_twice(self):
        def judge(path):
            if len(self.server.uploads) == 39:
                self.server.hang()
            return 201

        self.server.judge = judge
        self.start()
        self.camctl("cancel", "uplink")
        self.snap(45)
        self.camctl("start", "uplink")
        until(lambda: self.server.held)
        self.stop()
        until(lambda: self.server.abandoned)

        self.server.resume()
        self.start()
        self.camctl("flush")
        self.assertEqual([body for _, body in self.server.uploads], self.camera.frames)

    def test_latest_gets_only_the_newest(self):
        self.start("uplink.nas.mode=latest", f"uplink.nas.url={self.server.url}now.jpg")
        self.camctl("cancel", "uplink")
        self.snap(5)
        self.assertEqual(self.pending(), {"nas": 1})
        self.camctl("start", "uplink")
        self.camctl("flush")
        self.assertEqual(self.server.uploads,
                         [("/now.jpg", servers.published(self.camera.frames[-1]))])

    def test_a_hung_uplink_holds_up_no_other(self):
        other = self.peer(servers.Server())
        self.server.hang()
        self.start(f"uplink.other.url={other.url}")
        self.snap(5)
        until(lambda: self.pending() == {"nas": 5, "other": 0})
        self.assertEqual(other.files, self.stored())

    def test_a_new_uplink_is_owed_only_what_comes_after(self):
        self.start(uplink=False)
        self.snap(2)
        self.stop()
        self.start()
        self.snap(1)
        self.camctl("flush")
        self.assertEqual(list(self.server.files.values()), self.camera.frames[2:])

    def test_an_uplink_that_leaves_the_configuration_keeps_its_debts(self):
        self.server.stop()
        self.start()
        self.snap(2)
        self.stop()
        self.start(uplink=False)
        self.assertIn("nas has left the configuration, but is owed 2", self.problems())
        self.stop()

        self.server.start()
        self.start()
        self.camctl("flush")
        self.assertEqual(self.server.files, self.stored())

    def test_a_picture_that_was_deleted_by_hand_is_skipped(self):
        self.start()
        self.camctl("cancel", "uplink")
        first, _ = self.snap(2)
        first.unlink()
        self.camctl("start", "uplink")
        self.camctl("flush")
        self.assertEqual(list(self.server.files.values()), self.camera.frames[1:])
        self.assertIn(f"{first.name} is gone", self.log)

    def test_an_outage_with_kills_in_it_loses_and_damages_nothing(self):
        chance = random.Random(1)
        acknowledged = set()
        self.camera.size = 200000
        for life in range(12):
            if life == 3:
                self.server.stop()
            if life == 9:
                self.server.start()
            self.start("snapshot.interval=5ms")
            acknowledged |= {path.name for path in self.snap(2)}
            frames = len(self.camera.frames) + chance.randrange(1, 4)
            until(lambda: len(self.camera.frames) >= frames)
            self.kill()

        self.start()
        self.camctl("flush")
        stored = self.stored()
        self.assertLessEqual(acknowledged, set(stored))
        self.assertEqual(self.ask("status")["store"]["pictures"], len(stored))
        self.assertTrue(self.server.files == stored)
        self.assertTrue({body for _, body in self.server.uploads} <= set(self.camera.frames))
        self.assert_store_is_tidy()


class Refusals(harness.Test):
    def test_a_failure_is_named_once_and_retried_by_itself(self):
        self.server.judge = lambda path: 401 if len(self.server.requests) <= 2 else 201
        self.start()
        self.camctl("snap")
        until(lambda: "is delivering again" in self.log)
        self.assertEqual(self.server.files, self.stored())
        self.assertEqual(self.log.count("Uplink nas: 401 Unauthorized"), 1)

    def test_retry_after_is_honoured_until_a_flush(self):
        self.server.judge = lambda path: (503, {"Retry-After": "3600"})
        self.start()
        self.camctl("snap")
        until(lambda: "503" in self.problems())
        # camd's own first pause is a second at most.
        until(lambda: (self.tasks()["uplink:nas"]["waiting_ms"] or 0) > 1200)
        self.assertEqual(len(self.server.requests), 1)

        self.assertIn("503", self.camctl("flush", status=1).stderr)
        self.server.judge = lambda path: 201
        self.camctl("flush")
        self.assertEqual(self.server.files, self.stored())

    def test_flush_with_retry_sits_a_failure_out(self):
        self.start()
        self.camctl("cancel", "uplink")
        self.camctl("snap")
        self.server.judge = lambda path: 500
        self.camctl("start", "uplink")
        self.assertIn("1 picture is still pending",
                      self.camctl("flush", "--retry", "--timeout=200ms", status=4).stderr)

        requests = len(self.server.requests)
        self.server.judge = lambda path: 500 if len(self.server.requests) == requests + 1 else 201
        self.camctl("flush", "--retry")
        self.assertEqual(self.server.files, self.stored())

    def test_a_redirect_is_no_delivery(self):
        self.server.judge = lambda path: (302, {"Location": "/login"})
        self.start()
        self.assertIn("redirect", self.ask("commit", status=6)["causes"][0])

    def test_a_rejected_picture_is_set_aside_until_a_flush(self):
        self.server.judge = lambda path: 413 if "001_" in path else 201
        self.start()
        self.camctl("snap")
        self.camctl("snap")
        until(lambda: self.pending() == {"nas": 0})
        self.assertEqual(self.ask("status")["uplinks"][0]["rejected"], 1)
        self.assertEqual(list(self.server.files.values()), self.camera.frames[1:])
        self.assertIn("413", self.camctl("flush", status=1).stderr)

        self.server.judge = lambda path: 201
        self.camctl("flush")
        self.assertEqual(self.server.files, self.stored())
        self.assertTrue(self.ask("status")["healthy"])

    def test_several_refusals_in_a_row_are_the_fault_of_the_uplink(self):
        self.server.judge = lambda path: 415
        self.start()
        for _ in range(6):
            self.camctl("snap")
        until(lambda: self.ask("status")["uplinks"][0]["failing"])
        uplink = self.ask("status")["uplinks"][0]
        self.assertEqual((uplink["rejected"], uplink["pending"]), (3, 3))


class Requests(harness.Test):
    def test_the_url_is_filled_in(self):
        template = "{camera}/{date}/{time}-{id}-{trigger}/{file}?id={id}"
        self.start(f"uplink.nas.url={self.server.url}{template}", "daemon.name=North roof?")
        outcome = self.ask("commit")
        date, time = outcome["time"][:10], outcome["time"][11:19].replace(":", "")
        name = f"000000001_{date.replace('-', '')}-{time}_North-roof.jpg"
        self.assertEqual(outcome["path"], f"{self.store}/pictures/{date}/{name}")
        self.assertEqual(self.server.uploads[0][0],
                         f"/North-roof/{date}/{time}-1-request/{name}?id=1")

    def test_credentials_are_sent_and_never_shown(self):
        other = self.peer(servers.Server())
        self.server.judge = other.judge = lambda path: 401
        (self.folder / "token").write_text("hush-token\n")
        settings = ["uplink.nas.user=me", "uplink.nas.password=hush word",
                    f"uplink.other.url={other.url}?key=hush",
                    f"uplink.other.token_file={self.folder}/token"]
        self.start(*settings)
        shown = self.camctl("commit", status=6).stdout + self.camctl("--json", "status").stdout
        shown += harness.run("camd", *self.arguments(*settings), "--check").stdout

        self.assertEqual(self.server.requests[0]["Authorization"],
                         "Basic " + base64.b64encode(b"me:hush word").decode())
        self.assertEqual(other.requests[0]["Authorization"], "Bearer hush-token")
        self.assertNotIn("hush", shown + self.log)


if __name__ == "__main__":
    harness.main()
