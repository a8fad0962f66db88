"""What is published of a picture, and what is printed of a URL."""

import pathlib
import signal
import subprocess

import harness
import servers
from harness import until

NOTE = "away until March \N{CLOUD WITH RAIN} é"
PRIVATE = ("GPSLatitude", "SerialNumber", "Creator", "Comment", "ThumbnailLength", "UserComment")


class Metadata(harness.Test):
    def setUp(self):
        super().setUp()
        frame, thumbnail = self.folder / "frame.jpg", self.folder / "thumbnail.jpg"
        frame.write_bytes(servers.jpeg("SN123 in a comment"))
        thumbnail.write_bytes(servers.jpeg("thumbnail"))
        subprocess.run(
            [harness.find("exiftool"), "-q", "-overwrite_original", "-GPSLatitude=48.1",
             "-SerialNumber=SN123", "-XMP:Creator=SN123", "-Orientation#=6",
             f"-ThumbnailImage<={thumbnail}", frame], check=True)
        self.camera.script = [(200, frame.read_bytes())] * 9

    def commit(self, *keys):
        """Returns what the uplink got, and what was stored."""
        self.start(*(f"uplink.nas.{key}" for key in keys))
        path = pathlib.Path(self.ask("commit", f"--note={NOTE}")["path"])
        self.stop()
        return self.server.uploads[-1][1].whole, path.read_bytes()

    def assert_minimal(self, sent, stored):
        self.assertCountEqual(harness.tags(stored, *PRIVATE), PRIVATE)
        self.assertEqual(harness.tags(sent, *PRIVATE), {})
        self.assertNotIn(b"SN123", sent)
        public = ("SubSecDateTimeOriginal", "Orientation", "ImageDescription", "ImageSize")
        self.assertEqual(harness.tags(sent, *public), harness.tags(stored, *public))

    def test_a_published_copy_has_nothing_private(self):
        for keys in (["mode=latest"], ["type=prusa", "token=t"], ["metadata=minimal"]):
            with self.subTest(keys=keys):
                self.assert_minimal(*self.commit(*keys))
                self.assertNotIn("X-Camd-Note", self.server.requests[-1])

    def test_an_archive_gets_everything_and_so_may_any_other(self):
        for keys in ([], ["mode=latest", "metadata=all"]):
            with self.subTest(keys=keys):
                self.assertEqual(*self.commit(*keys))
                self.assertIn("X-Camd-Note", self.server.requests[-1])

    def test_a_command_that_publishes_gets_a_copy_under_the_same_name(self):
        out = self.folder / "out"
        out.mkdir()
        self.start("uplink.site.mode=latest",
                   f'uplink.site.command=[ -z "$CAMD_NOTE" ] && cp "$CAMD_PATH" {out}/')
        path = pathlib.Path(self.ask("commit", f"--note={NOTE}")["path"])
        self.assert_minimal((out / path.name).read_bytes(), path.read_bytes())


class Rebuild(harness.Test):
    def lose_index(self, *settings):
        self.kill()
        for path in (*self.store.glob("index.db*"), self.store / "checkpoint"):
            path.unlink()
        self.start(*settings)
        self.camctl("flush")

    def test_the_file_tells_its_trigger_and_note(self):
        self.server.stop()
        only = ("uplink.nas.only=request", "uplink.nas.expire=1h", "snapshot.interval=1d")
        self.start(*only)
        until(self.stored)
        self.camctl("commit", f"--note={NOTE}", status=6)
        self.camd.send_signal(signal.SIGUSR1)
        until(lambda: self.ask("status")["taken"] == 3)
        before = [{**each, "pending": []} for each in self.ask("list")["pictures"]]
        self.camctl("cancel", "uplink")
        self.server.start()

        self.lose_index(*only[:2])
        self.assertEqual(self.ask("list")["pictures"], before)
        self.assertEqual([int(name[:9]) for name in self.server.files], [2, 3])
        self.assertEqual(self.ask("wait", "commit:2")["note"], NOTE)

    def test_a_file_that_does_not_tell_is_owed_only_where_all_are(self):
        self.start(uplink=False)
        [path] = self.snap()
        path.write_bytes(self.camera.frames[0])
        picky = self.peer(servers.Server())
        self.lose_index(f"uplink.picky.url={picky.url}", "uplink.picky.only=schedule,request")
        self.camctl("resend", "picky")
        self.camctl("flush")
        self.assertEqual((len(self.server.files), picky.files), (1, {}))
        self.assertEqual(self.ask("get", "1")["trigger"], "unknown")


class Urls(harness.Test):
    def shown(self, *settings):
        self.configure()
        return "".join(harness.run("camd", *self.arguments(*settings), option, check=True).stdout
                       for option in ("--check", "--print-config"))

    def test_a_token_in_the_path_is_not_printed(self):
        for path, token in (
                ("bot123456:%s/sendPhoto", "ABC-DEF1234ghIkl"),
                ("api/webhooks/1/%s", "kXq9-Tz_w3RbN7vLm"),
                ("api/webhook/%s", "frontdoor"),
                ("%s/up", "3f2504e0-4f89-11d3-9a0c-0305e82c3301"),
                ("upload/%s/{file}", "abcdefghijklmnopqrst"),
                ("public-files/%s/{file}", "xKqpwzmnRtabcde"),
                ("s/%s/{file}", "kQzpw-xrtLm_vbnqe"),
                ("dav/%s/{file}", "8f3a-11ec-b909"),
                ("user=admin_password=%s_channel=1", "hush")):
            with self.subTest(path=path):
                url = self.server.url + path % token
                shown = self.shown(f"uplink.nas.url={url}", "uplink.nas.mode=latest",
                                   f"camera.source={url.replace('{file}', '')}")
                self.assertIn(self.server.url, shown)
                self.assertNotIn(token, shown)

    def test_folders_are(self):
        url = self.server.url + "remote.php/dav/My%20Pictures/building-site_2027/cam01/"
        self.assertEqual(self.shown(f"uplink.nas.url={url}{{camera}}/").count(url), 2)

    def test_nor_is_it_in_status_or_the_log(self):
        self.camera.script = [(404,)]
        self.start(f"camera.source={self.camera.url}live/a1b2c3d4e5/snap.jpg",
                   "uplink.far.command=echo https://h/x/f6a7b8c9d0: refused >&2; false")
        said = self.camctl("snap", status=1).stderr + self.camctl("commit", status=6).stdout
        said += self.camctl("status").stdout + self.log
        self.assertIn("https://h/x/...: refused", said)
        self.assertNotRegex(said, "a1b2c3d4e5|f6a7b8c9d0")


harness.main()
