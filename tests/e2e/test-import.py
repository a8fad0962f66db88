"""camctl import, from a folder of old files to the store."""

import os
import pathlib
import shutil
import signal
import subprocess
import unittest

import harness
import servers
from harness import until

BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
LEFT = "mask.garden.region=0,0 50%x100%"


def convert(program, data):
    return subprocess.run([harness.find(program)], input=data, capture_output=True,
                          check=True).stdout


def white(width, height):
    return convert("cjpeg", b"P5 %d %d 255\n" % (width, height) + b"\xff" * width * height)


def rows_of(path):
    _, size, _, pixels = convert("djpeg", pathlib.Path(path).read_bytes()).split(b"\n", 3)
    width = int(size.split()[0])
    return [pixels[at:at + width] for at in range(0, len(pixels), width)]


class Importing(harness.Test):
    def setUp(self):
        super().setUp()
        self.old = self.folder / "old"
        self.old.mkdir()

    def write(self, name, content=None, modified=1600000000):
        path = self.old / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(servers.jpeg(ascii(name)) if content is None else content)
        os.utime(path, (modified, modified))
        return path

    def write_many(self, count, size=0):
        for number in range(count):
            self.write(f"{1700000000 + 60 * number}.jpg", servers.jpeg(str(number), size))

    def counts(self, *arguments, folder=None, status=0):
        report = self.ask("import", folder or self.old, *arguments, status=status)
        return report["imported"], report["duplicates"], report["failed"]

    def pictures(self, *arguments):
        return self.ask("list", *arguments)["pictures"]


class Import(Importing):
    def test_each_is_dated_by_its_best_evidence_and_listed_by_that(self):
        tagged = self.write("IMG_20200101_000000.JPG")
        subprocess.run([harness.find("exiftool"), "-q", "-overwrite_original", "-Model=Old",
                        "-DateTimeOriginal=2024:03:31 23:30:00", "-OffsetTimeOriginal=+05:30",
                        tagged], check=True)
        self.write("2024/04/01/000000.jpeg")
        self.write("a/01-20240131123456-00.jpg")
        self.write(os.fsdecode(b"z\xff.jpg"))
        before = {path: path.read_bytes() for path in self.old.rglob("*") if path.is_file()}
        self.start(environment=BERLIN)

        self.assertEqual(self.ask("import", self.old)["dated_by"],
                         {"exif": 1, "name": 2, "file": 1})
        self.assertEqual([each["time"] for each in self.pictures("--until", "2024-04-01")],
                         ["2020-09-13T14:26:40.000+02:00", "2024-01-31T12:34:56.000+01:00",
                          "2024-03-31T23:30:00.000+05:30", "2024-04-01T00:00:00.000+02:00"])
        march, = self.pictures("--since", "2024-03-01", "--until", "2024-03-31")
        self.assertEqual(march["trigger"], "import")
        self.assertEqual(harness.tags(pathlib.Path(march["path"]).read_bytes(), "Model"),
                         {"Model": "Old"})
        self.assertEqual(before, {path: path.read_bytes() for path in before})

    def test_without_imports_a_span_is_in_the_order_taken_though_the_clock_went_back(self):
        for number, hour in (1, 12), (2, 11):
            path = self.store / f"pictures/2021-03-01/{number:09}_20210301-{hour}0000_test.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(servers.jpeg("x"))
        self.start(uplink=False)
        self.assertEqual([each["id"] for each in self.pictures("--since", "2021-01-01")], [1, 2])

    def test_a_counter_is_not_taken_for_a_time_of_day(self):
        for number in 59, 60, 99, 100:
            self.write(f"2020-01-30/{number:04}.jpg")
        self.write("2020-01-31/0059.jpg")
        self.write("2020-01-31/0100.jpg")
        self.start(uplink=False)
        self.camctl("import", self.old)
        self.assertEqual([(each["id"], each["time"][11:16])
                          for each in self.pictures("--since", "2020-01-01")],
                         [*enumerate(["12:00"] * 4 + ["00:59", "01:00"], 1)])

    def test_imports_are_not_the_newest_and_are_owed_only_after_a_resend(self):
        self.write_many(3)
        self.start(f"uplink.web.url={self.server.url}now.jpg", "uplink.web.mode=latest",
                   "hook.a.on=stored", "hook.a.command=true")
        self.camctl("import", self.old)
        self.assertIn("only imported", self.camctl("get", "latest", status=1).stderr)
        own = self.ask("commit")
        self.write("later.jpg")
        self.camctl("import", self.old)
        status = until(lambda: (status := self.ask("status"))["hooks"][0]["runs"] and status)
        self.assertEqual((status["hooks"][0]["runs"], status["hooks"][0]["queued"]), (1, 0))
        self.assertEqual(status["store"]["newest"]["id"], own["id"])
        self.assertEqual((self.store / "latest.jpg").resolve(), pathlib.Path(own["path"]))

        self.stop()
        (self.store / "index.db").unlink()
        self.start(f"uplink.web.url={self.server.url}now.jpg", "uplink.web.mode=latest")
        self.camctl("flush")
        self.assertEqual(len(self.server.uploads), 2)
        self.assertEqual(self.ask("get", "latest")["id"], own["id"])
        self.assertEqual(self.ask("resend", "web")["queued"], 1)
        self.assertEqual(self.ask("resend", "nas")["queued"], 5)
        self.camctl("flush")
        self.assertEqual({sent.whole for path, sent in self.server.uploads if "now" not in path},
                         {picture.whole for picture in self.stored().values()})

    def test_a_rebuild_knows_an_import_whose_exif_data_comes_late(self):
        jpeg = servers.jpeg("late")
        self.write("a.jpg", jpeg[:2] + servers.segment(0xe2, b"x" * 60000) * 20 +
                   servers.segment(0xe1, b"Exif\0\0II*\0\x08" + bytes(9)) + jpeg[2:])
        self.start(uplink=False)
        self.assertEqual(self.counts(), (1, 0, 0))
        self.stop()
        (self.store / "index.db").unlink()
        self.start(uplink=False)
        self.assertEqual(self.counts(), (0, 1, 0))
        self.camctl("get", "latest", status=1)

    def test_nothing_comes_twice(self):
        self.write("a.jpg")
        for name in "20240131_120000.jpg", "20240131_120100.jpg":
            self.write(name, servers.jpeg("a scene that stands still"))
        (self.old / "0-latest.jpg").symlink_to("20240131_120100.jpg")
        self.start(uplink=False)
        self.snap()
        self.assertEqual(self.counts(), (3, 1, 0))
        self.assertEqual(self.counts(), (0, 4, 0))

        self.stop()
        (self.store / "index.db").unlink()
        self.start(uplink=False, environment=BERLIN)
        moved = shutil.copytree(self.old, self.folder / "moved", copy_function=shutil.copy,
                                symlinks=True)
        self.assertEqual(self.counts(folder=moved), (0, 4, 0))
        backup = shutil.copytree(self.store / "pictures", self.folder / "backup")
        self.assertEqual(self.counts(folder=backup), (0, 4, 0))

        pathlib.Path(self.pictures("--trigger", "import")[0]["path"]).unlink()
        self.assertEqual(self.counts(), (1, 3, 0))

    def test_it_is_resumed_after_ctrl_c_and_after_a_kill(self):
        self.write_many(300)
        self.start(uplink=False)
        for ending in "interrupt", "kill":
            count = len(self.stored())
            client = self.begin("import", self.old)
            until(lambda: len(self.stored()) > count)
            if ending == "kill":
                self.kill()
            else:
                client.send_signal(signal.SIGINT)
            client.communicate(timeout=harness.PATIENCE)
            self.assertIn(client.returncode, (0, 3) if ending == "kill" else (0, 5, -signal.SIGINT))
            self.write(f"{ending}.jpg")
        self.start(uplink=False)
        self.assertEqual(sum(self.counts()), 302)
        self.assertEqual(len(self.stored()), 302)
        times = [each["time"] for each in self.pictures("--since", "2023-01-01")]
        self.assertEqual((len(times), times), (300, sorted(set(times))))
        self.assert_store_is_tidy()

    def test_what_is_skipped_is_named_with_its_cause(self):
        self.store = self.old / "store"
        self.write("good.jpg")
        self.write("notes.txt")
        self.write("._good.jpg", b"\0\5\26\7")
        self.write("@eaDir/thumb.jpg")
        (self.old / "loop").symlink_to(".")
        os.mkfifo(self.old / "pipe.jpg")
        self.start(uplink=False)
        self.snap()
        self.assertRegex(self.camctl("import", self.old).stdout,
                         r"(?s)Imported +1 picture\n.*Skipped +5.*Ignored +1 file")

        self.write("cut.jpg", servers.jpeg("cut")[:-8])
        self.write("empty.jpg", b"")
        self.write("undated.jpg", modified=0)
        os.truncate(self.write("huge.jpg"), 64 * 1024 * 1024 + 1)
        (self.old / "broken.jpg").symlink_to("nowhere")
        causes = {os.path.basename(each["path"]): each["cause"]
                  for each in self.ask("import", self.old, status=1)["skipped"]}
        for name, words in {
                "._good.jpg": "AppleDouble", "@eaDir": "thumbnails", "loop": "link to a folder",
                "pipe.jpg": "not a regular file", "store": "own store", "cut.jpg": "picture",
                "empty.jpg": "empty|JPEG", "undated.jpg": "date", "huge.jpg": "64 MiB",
                "broken.jpg": "No such file"}.items():
            self.assertRegex(causes.pop(name), words)
        self.assertEqual((causes, len(self.stored()), self.problems()), ({}, 2, ""))
        self.assertIn("part of camd's store",
                      self.camctl("import", self.store / "pictures", status=1).stderr)
        self.assertIn("No such file", self.camctl("import", self.old / "x", status=1).stderr)

    @unittest.skipIf(os.geteuid() == 0, "root can read everything")
    def test_what_cannot_be_read_is_named(self):
        self.write("secret.jpg").chmod(0)
        self.write("locked/a.jpg").parent.chmod(0)
        self.addCleanup((self.old / "locked").chmod, 0o700)
        self.start(uplink=False)
        self.assertEqual(self.camctl("import", self.old, status=1).stderr.count("denied"), 2)

    def test_it_stops_before_the_store_is_full_and_deletes_nothing(self):
        self.write_many(20, 60000)
        self.start("store.max_size=600kB", "store.max_age=30d", uplink=False)
        own = self.snap()
        done = self.camctl("import", self.old, status=1)
        self.assertRegex(done.stderr, "Imported 7 pictures so far.\n.*no room for more imports")
        self.assertEqual((len(self.stored()), self.problems()), (8, ""))

        self.camera.script = [(200, servers.jpeg(str(number), 60000)) for number in range(4)]
        own += self.snap(4)
        self.assertLess(len(self.pictures("--trigger", "import")), 7)
        self.assertTrue(all(path.exists() for path in own))

    def test_a_terminal_shows_its_progress(self):
        self.write_many(2)
        self.start(uplink=False)
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([harness.BUILD / "camctl", "-s", self.socket, "import", self.old],
                       stdout=subprocess.DEVNULL, stderr=theirs, env=harness.ENVIRONMENT,
                       timeout=harness.PATIENCE, check=True)
        os.write(theirs, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(ours, 4096)
        self.assertIn(b"] 1 of 2 files", shown)

    def test_max_age_counts_from_the_import_and_camctl_says_so(self):
        self.write_many(1)
        self.start("store.max_age=1h", uplink=False)
        self.assertRegex(self.camctl("import", self.old).stdout, "Kept +for 1h from now")
        self.snap()
        self.assertEqual(len(self.stored()), 2)

    def test_a_path_that_would_lose_its_end_is_refused(self):
        self.start(uplink=False)
        answer = self.connect().call("import", path="a" * 4096, modified_ms=0, bytes=9)
        self.assertIn("up to 4095 bytes", answer["error"]["message"])

    def test_bytes_that_are_cut_off_are_never_read_as_requests(self):
        self.start(uplink=False)
        client = self.connect()
        request = {"path": "a.jpg", "modified_ms": 1600000000000}
        self.assertEqual(client.call("import", **request, bytes=1 << 40)["result"]["outcome"],
                         "skipped")
        self.assertEqual(client.call("import", **request, bytes=9, timeout_ms=200)["method"],
                         "send")
        self.assertEqual(client.receive()["error"]["code"], 4)
        self.assertIsNone(client.receive())
        self.write("a.jpg")
        self.assertEqual(self.counts(), (1, 0, 0))


class Masks(Importing):
    def start(self, *settings):
        self.camera.script = [(200, white(64, 32))] * 9
        super().start(*settings, uplink=False)

    def imported_rows(self):
        return [rows_of(each["path"]) for each in self.pictures()]

    def test_old_pictures_are_masked_or_skipped_and_get_no_caption(self):
        self.write("same.jpg", b"\xff\xd8" + servers.segment(0xfe, b"M-AB") + white(128, 64)[2:])
        self.write("upended.jpg", white(32, 64))
        self.start(LEFT, "overlay.text=%T")
        self.assertRegex(self.camctl("import", self.old, status=1).stderr,
                         "upended.jpg: it cannot be masked: it is 32x64.*64x32")
        self.assertEqual(self.imported_rows(), [[b"\0" * 64 + b"\xff" * 64] * 64])
        self.assertNotIn(b"M-AB", list(self.stored().values())[0].whole)
        self.assertEqual(self.counts("--masks", "upright"), (1, 1, 0))
        self.assertEqual(self.imported_rows()[1], [b"\0" * 16 + b"\xff" * 16] * 64)

    def test_masks_in_pixels_fit_only_the_cameras_size(self):
        self.write("same.jpg", white(64, 32))
        self.write("larger.jpg", white(128, 64))
        self.start("mask.garden.region=0,0 32x32")
        self.assertEqual(self.counts("--masks", "upright", status=1), (1, 0, 1))
        self.assertEqual(self.imported_rows(), [[b"\0" * 32 + b"\xff" * 32] * 32])

    def test_where_camd_turns_or_crops_the_user_has_to_say_what_they_show(self):
        self.start(LEFT, "camera.rotate=90", "camera.crop=0,0 100%x16")
        for how, size, rows in [("raw", (64, 32), [b"\0" * 16 + b"\xff" * 16] * 16),
                                ("upright", (32, 64), [b"\0" * 16 + b"\xff" * 16] * 64),
                                ("none", (32, 16), [b"\xff" * 32] * 16)]:
            path = self.write(f"{how}.jpg", white(*size))
            self.assertIn("--masks raw", self.camctl("import", path, status=1).stderr)
            self.assertEqual(self.counts("--masks", how, folder=path), (1, 0, 0))
            self.assertEqual(self.imported_rows()[-1], rows)
        self.assertIn("raw, upright or none",
                      self.camctl("import", self.old, "--masks", "off", status=2).stderr)

    def test_what_a_crop_alone_hides_is_not_imported_unasked(self):
        self.write("a.jpg", white(64, 32))
        self.start("camera.crop=0,0 32x16")
        self.assertIn("--masks raw", self.camctl("import", self.old, status=1).stderr)
        self.assertEqual(self.counts("--masks", "raw"), (1, 0, 0))
        self.assertEqual(self.imported_rows(), [[b"\xff" * 32] * 16])

    def test_a_crop_in_pixels_fits_only_the_cameras_size(self):
        self.write("larger.jpg", white(128, 64))
        self.start("camera.crop=0,0 32x16")
        self.assertIn("the crop is for 64x32",
                      self.camctl("import", self.old, "--masks", "raw", status=1).stderr)
        self.assertEqual(self.counts("--masks", "upright"), (1, 0, 0))

    def test_without_the_camera_their_size_is_unknown(self):
        self.write("a.jpg", white(64, 32))
        self.start(LEFT)
        self.camera.script = [(404, b"")] * 9
        self.assertIn("size of the camera's", self.camctl("import", self.old, status=1).stderr)
        self.assertEqual(self.stored(), {})


harness.main()
