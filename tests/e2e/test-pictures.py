"""EXIF data, turning and captions, with ExifTool as an independent reader."""

import datetime
import json
import os
import re
import shutil
import struct
import subprocess
import unittest

import harness
import servers

BUILD_INFO = (harness.BUILD / "buildinfo.h").read_text()
FONT = re.search(r'DEFAULT_FONT "(.*)"', BUILD_INFO)[1]
HAS_CAPTIONS = "#define HAVE_CAPTIONS" in BUILD_INFO

needs_exiftool = unittest.skipUnless(shutil.which("exiftool"), "needs exiftool")


def tags(path):
    done = subprocess.run(["exiftool", "-json", "-n", "-b", "-validate", "-all", path],
                          capture_output=True, check=True, timeout=harness.PATIENCE)
    return json.loads(done.stdout)[0]


def with_exif(frame):
    """With a maker note whose one value is at an offset from the start of all the EXIF data."""
    def directory(*entries, link=0):
        packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
        return struct.pack("<H", len(entries)) + packed + struct.pack("<I", link)

    thumbnail = servers.jpeg("thumbnail")
    parts = [
        b"II*\0" + struct.pack("<I", 8)
        + directory((0x10F, 2, 10, 100), (0x112, 3, 1, 6), (0x8769, 4, 1, 200), link=400),
        b"Panasonic\0",
        directory((0x927C, 7, 60, 300)),
        (b"Panasonic\0\0\0" + directory((0x51, 2, 9, 340))).ljust(40, b"\0") + b"Pancake!\0",
        directory((0x201, 4, 1, 500), (0x202, 4, 1, len(thumbnail))),
    ]
    tiff = b"".join(part.ljust(100, b"\0") for part in parts) + thumbnail
    return frame[:2] + servers.segment(0xE1, b"Exif\0\0" + tiff) + frame[2:]


@needs_exiftool
class Exif(harness.Test):
    def test_it_has_the_time_of_the_name_with_the_camera_and_the_note(self):
        self.start("daemon.name=Café 100%d", environment={"TZ": "NST3:30"})
        note = 'Schnee ❄ 雪 😀 "%s"'
        picture = self.ask("commit", "--note", note)
        found = tags(picture["path"])
        time = datetime.datetime.strptime(found["SubSecDateTimeOriginal"], "%Y:%m:%d %H:%M:%S.%f%z")

        self.assertEqual(time.isoformat(timespec="milliseconds"), picture["time"])
        self.assertIn(f"_{time:%Y%m%d-%H%M%S}_", picture["path"])
        self.assertEqual((found["ImageDescription"], found["UserComment"]), ("Café 100%d", note))
        self.assertEqual(found["Validate"], "0 0 0", found.get("Warning"))
        self.assertEqual([harness.picture(picture["path"])], self.camera.frames)
        self.assertEqual(list(self.server.files.values()), [harness.picture(picture["path"])])

    def test_a_cameras_own_is_kept(self):
        frame = self.folder / "frame.jpg"
        frame.write_bytes(with_exif(servers.jpeg("own")))
        self.camera.script = [(200, frame.read_bytes())]
        self.start()
        before, after = tags(frame), tags(self.snap()[0])
        self.assertEqual((before["LensType"], before["Orientation"]), ("Pancake!", 6))
        for tag in ("Make", "LensType", "Orientation", "ThumbnailImage"):
            self.assertEqual(after[tag], before[tag])
        self.assertEqual(after["ImageDescription"], "test")
        self.assertEqual(list(self.stored().values()), [servers.jpeg("own")])

    def test_that_of_rpicam_still_is_made_valid_and_has_one_time(self):
        def directory(*entries):
            return struct.pack(f"<H{'HHII' * len(entries)}I", len(entries), *sum(entries, ()), 0)

        tiff = ((b"II*\0\x08\0\0\0" + directory((0x8769, 4, 1, 26))
                 + directory((0x10F, 2, 14, 100), (0x132, 2, 20, 114))).ljust(100, b"\0")
                + b"Raspberry Pi \0" + b"1999:01:01 00:00:00\0")
        frame = servers.jpeg("ribbon")
        frame = frame[:2] + servers.segment(0xE1, b"Exif\0\0" + tiff) + frame[2:]
        self.camera.script = [(200, frame)]
        self.start()
        found = tags(self.snap()[0])
        self.assertEqual(found["Validate"], "0 0 0", found.get("Warning"))
        self.assertEqual((found["Make"], found["ModifyDate"]),
                         ("Raspberry Pi", found["DateTimeOriginal"]))

    def test_status_and_the_file_have_the_size_after_the_turn(self):
        self.start("camera.source=pattern", "camera.resolution=320x244", "camera.rotate=90")
        found = tags(self.snap()[0])
        camera = self.ask("status")["camera"]
        self.assertEqual((camera["width"], camera["height"]), (240, 320))
        self.assertEqual((found["ImageWidth"], found["ImageHeight"]), (240, 320))
        self.assertEqual((found["ExifImageWidth"], found["ExifImageHeight"]), (240, 320))
        self.assertIn("240x320", self.camctl("status").stdout)


class Checked(harness.Test):
    def assert_mistake(self, text, words):
        self.config.write_text(text)
        done = harness.run("camd", "-c", self.config, "--check")
        self.assertEqual(done.returncode, 78, done)
        self.assertIn(words, done.stderr)


class Settings(Checked):
    def test_a_mistake_names_what_is_allowed(self):
        self.assert_mistake("[camera]\nrotate = -90", "it must be 0, 90, 180 or 270")
        self.assert_mistake("[camera]\nflip = both", "it must be none, horizontal or vertical")
        self.assert_mistake("[overlay]\ntext = Hive #2", "put the value in double quotes")
        self.assert_mistake("[overlay]\nfont = Arial", "font: cannot read")
        for size in ("5", "1001px", "12pt", "0%", "51%", "large"):
            self.assert_mistake(f"[overlay]\nsize = {size}", "from 6px to 1000px")

    def test_sizes_as_people_type_them(self):
        self.start(*(f"overlay.size={size}" for size in ("Auto", "24", "24 PX", "2.5 %")))

    @unittest.skipIf(HAS_CAPTIONS, "built with captions")
    def test_a_caption_needs_freetype(self):
        self.assert_mistake("[overlay]\ntext = %F", "built without captions")


@unittest.skipUnless(HAS_CAPTIONS, "built without captions")
class Captions(Checked):
    def test_a_missing_glyph_stops_the_start(self):
        self.assert_mistake("[overlay]\ntext = {camera}\n[daemon]\nname = roof 屋",
                            f'camd.conf:2: text: the font {FONT} has no "屋" (U+5C4B)')

    def test_pictures_go_on_while_the_font_is_away(self):
        font = self.folder / "font.ttf"
        shutil.copy(FONT, font)
        self.start("overlay.text=%T", f"overlay.font={font}")

        font.rename(self.folder / "away")
        self.assertEqual(list(map(harness.picture, self.snap(2))), self.camera.frames)
        self.assertIn(f"Pictures lack their caption: cannot read the font {font}", self.problems())
        self.assertEqual(self.log.count("lack their caption"), 1)

        (self.folder / "away").rename(font)
        self.assertNotEqual(harness.picture(self.snap()[0]), self.camera.frames[-1])
        self.assertEqual(self.problems(), "")

    def test_a_font_that_hangs_holds_up_no_cancel(self):
        font = self.folder / "font.ttf"
        shutil.copy(FONT, font)
        self.start("overlay.text=%T", f"overlay.font={font}")
        font.unlink()
        os.mkfifo(font)

        client = self.begin("snap")
        harness.until(lambda: self.tasks().get("snap:1", {}).get("waiting_on")
                      == "the picture's edits")
        self.camctl("cancel", "snap:1")
        self.finish(client, 5)
        with open(font, "r+b", buffering=0):
            font.unlink()
        self.snap()
        self.assertEqual(self.stored_ids(), [2])


if __name__ == "__main__":
    harness.main()
