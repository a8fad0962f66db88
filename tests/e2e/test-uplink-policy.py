"""Which pictures an uplink gets, when and how large; and the shipped examples."""

import contextlib
import pathlib
import re
import sqlite3
import time

import harness
import servers
from harness import until


class Pace(harness.Test):
    def test_min_interval_holds_for_the_queue_and_for_a_commit(self):
        times = []
        self.server.judge = lambda path: times.append(time.monotonic()) or 201
        self.start("uplink.nas.min_interval=200ms")
        self.snap(3)
        self.camctl("commit")
        self.camctl("flush")
        self.assertEqual(self.server.files, self.stored())
        self.assertGreaterEqual(min(b - a for a, b in zip(times, times[1:])), 0.2)

    def test_a_commit_that_would_wait_too_long_leaves_its_picture_owed(self):
        self.start("uplink.nas.min_interval=1d")
        self.camctl("commit")
        self.assertIn("min_interval allows the next", self.ask("commit", status=6)["causes"][0])
        self.assertEqual(self.pending(), {"nas": 1})
        self.assertTrue(self.ask("status")["healthy"])

    def test_a_stall_ends_a_transfer_long_before_its_timeout(self):
        self.server.hang()
        self.start("uplink.nas.stall_timeout=1s")
        self.assertIn("does not answer", self.ask("commit", status=6)["causes"][0])
        self.server.resume()
        until(lambda: self.pending() == {"nas": 0})
        self.assertEqual(self.server.files, self.stored())


class Choice(harness.Test):
    def test_only_keeps_other_pictures_from_the_queue_and_from_a_commit(self):
        other = self.peer(servers.Server())
        self.start("snapshot.interval=1d", "uplink.nas.only=schedule",
                   f"uplink.other.url={other.url}", "uplink.other.only=button,request")
        until(self.stored)
        self.camctl("cancel", "snapshot")
        scheduled = self.stored()
        outcome = self.ask("commit")
        self.assertEqual((outcome["delivered"], outcome["pending"]), (["other"], []))
        self.camctl("flush")
        self.assertEqual(self.server.files, scheduled)
        self.assertEqual(list(other.files.values()), self.camera.frames[-1:])

    def test_pictures_expire_during_a_pause_and_stay_in_the_store(self):
        self.server.judge = lambda path: (503, {"Retry-After": "3600"})
        self.start("uplink.nas.expire=300ms")
        self.snap(2)
        until(lambda: self.pending() == {"nas": 0})
        self.assertEqual(self.log.count("expire, and are not sent"), 1)
        self.assertEqual(self.stored_ids(), [1, 2])

        self.server.judge = lambda path: 201
        self.camctl("commit")
        self.assertEqual(list(self.server.files.values()), self.camera.frames[2:])

    def test_shrink_to_scales_for_one_uplink_alone_and_only_what_is_too_large(self):
        small, roomy = self.peer(servers.Server()), self.peer(servers.Server())
        self.start("camera.source=pattern", f"uplink.small.url={small.url}",
                   "uplink.small.shrink_to=8kB", f"uplink.roomy.url={roomy.url}",
                   "uplink.roomy.shrink_to=10MB")
        self.snap()
        self.camctl("commit")
        self.camctl("flush")
        self.assertTrue(self.server.files == roomy.files == self.stored())
        self.assertEqual(small.files.keys(), self.stored().keys())
        for name, copy in small.files.items():
            self.assertTrue(len(copy.whole) <= 8000 < len(self.stored()[name].whole))
            self.assertIn(b"Exif\0", copy.whole)

    def test_a_picture_that_cannot_be_shrunk_is_set_aside(self):
        self.start("uplink.nas.shrink_to=8kB")
        self.camctl("cancel", "uplink")
        self.snap(2)[0].write_bytes(bytes(9000))
        self.camctl("start", "uplink")
        self.assertIn("cannot be shrunk", self.camctl("flush", status=1).stderr)
        self.assertEqual(list(self.server.files.values()), self.camera.frames[1:])

    def test_a_run_of_bad_pictures_does_not_hold_up_the_good_ones(self):
        self.server.judge = lambda path: 201 if "000000007_" in path else 422
        self.start()
        self.camctl("cancel", "uplink")
        self.snap(7)
        self.camctl("start", "uplink")
        until(lambda: self.pending() == {"nas": 0})
        self.assertEqual(list(self.server.files.values()), self.camera.frames[6:])
        self.assertEqual(self.ask("status")["uplinks"][0]["rejected"], 6)


class Width(harness.Test):
    CAMERA = "camera.source=pattern", "camera.resolution=640x480"

    def archived(self):
        with contextlib.closing(sqlite3.connect(f"file:{self.store}/index.db?mode=ro",
                                                uri=True)) as index:
            return [id for id, in index.execute("SELECT id FROM pictures WHERE archived")]

    def test_each_uplink_gets_its_own_width_and_none_is_enlarged(self):
        tight, wide = self.peer(servers.Server()), self.peer(servers.Server())
        self.start(*self.CAMERA, "uplink.nas.width=333", f"uplink.tight.url={tight.url}",
                   "uplink.tight.width=333", "uplink.tight.shrink_to=6kB",
                   f"uplink.wide.url={wide.url}", "uplink.wide.width=640",
                   'uplink.script.command=cp "$CAMD_PATH" ' + str(self.folder / "copy"),
                   "uplink.script.width=100")
        name = pathlib.Path(self.ask("commit")["path"]).name
        self.assertEqual(wide.files, self.stored())
        best, lower = self.server.files[name].whole, tight.files[name].whole
        self.assertEqual(
            [servers.size_of(each) for each in (best, lower, (self.folder / "copy").read_bytes())],
            [(333, 250), (333, 250), (100, 75)])
        self.assertTrue(len(lower) <= 6000 < len(best), (len(lower), len(best)))

    def test_a_copy_never_counts_as_archived_even_once_the_width_is_gone(self):
        self.start(*self.CAMERA, "uplink.nas.width=320")
        self.camctl("commit")
        self.stop()
        self.assertEqual(self.archived(), [])

        # A change of keeps has the store work out anew what is archived.
        self.start(*self.CAMERA, "uplink.nas.width=320", "uplink.nas.keeps=no")
        self.restart(*self.CAMERA)
        self.camctl("commit")
        self.stop()
        self.assertEqual(self.archived(), [2])


class Prusa(harness.Test):
    def setUp(self):
        super().setUp()
        self.prusa = self.peer(servers.Prusa())

    def start(self, token=servers.Prusa.TOKEN):
        super().start("uplink.prusa.type=prusa", f"uplink.prusa.url={self.prusa.url}v1/snapshot",
                      f"uplink.prusa.token={token}", uplink=False)

    def test_a_token_is_enough_to_keep_to_the_limits(self):
        self.camera.size = 1200000
        self.start()
        self.camctl("commit")
        self.snap(8)
        self.assertLessEqual(self.pending()["prusa"], 1)
        self.assertEqual(self.prusa.refusals, [])
        self.assertEqual([info["config"]["name"] for info in self.prusa.infos], ["test"])
        times = self.prusa.times
        self.assertTrue(all(b - a >= 10 for a, b in zip(times, times[1:])), times)

    def test_the_fingerprint_never_changes(self):
        self.start()
        self.camctl("commit")
        # The first half of the token's SHA-256.
        self.assertEqual(self.prusa.fingerprint, "6bc14bdc4517a7a682c6910de2e2946e")

    def test_a_wrong_token_is_named(self):
        for token, words in (("wrong", "has 5 characters, and must have 20"),
                             ("w" * 20, "not used within 15 minutes")):
            self.start(token=token)
            self.assertIn(words, self.ask("commit", status=6)["causes"][0])
            self.assertEqual(self.ask("status")["uplinks"][0]["rejected"], 0)
            self.stop()


class Examples(harness.Test):
    def test_each_is_sound_and_sets_no_limit_and_is_installed(self):
        examples = sorted((harness.SOURCE / "etc/examples").iterdir())
        listed = re.findall(r"etc/examples/(\S+)",
                            (harness.SOURCE / "src/uplink/sources.am").read_text())
        self.assertEqual([example.name for example in examples], listed)
        types = set()
        for example in examples:
            text = example.read_text().replace("/etc/camd/", "")
            for name in re.findall(r"_file = (\S+)", text):
                (self.folder / name).write_text("hush\n")
            self.config.write_text(text)
            options = self.arguments("camera.source=pattern", f"store.directory={self.store}",
                                     f"daemon.socket={self.socket}")
            done = harness.run("camd", *options, "--check")
            self.assertEqual((done.returncode, done.stderr), (0, ""), example)
            printed = harness.run("camd", *options, "--print-config").stdout
            self.assertRegex(printed, r"\nmax_age = none", example)
            types.add(re.search(r"\ntype = (\w+)", printed)[1])
        self.assertEqual(types, {"http", "webdav", "s3", "ftp", "sftp", "prusa", "command"})


if __name__ == "__main__":
    harness.main()
