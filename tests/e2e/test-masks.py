"""Masks and the crop, from the configuration to the store and an uplink."""

import pathlib
import subprocess

import harness

LEFT = "mask.garden.region=0,0 50%x100%"


def convert(program, data):
    return subprocess.run([harness.find(program)], input=data, capture_output=True,
                          check=True).stdout


def white(width, height):
    return convert("cjpeg", b"P5 %d %d 255\n" % (width, height) + b"\xff" * width * height)


def rows_of(jpeg):
    _, size, _, pixels = convert("djpeg", jpeg).split(b"\n", 3)
    width = int(size.split()[0])
    return [pixels[at:at + width] for at in range(0, len(pixels), width)]


class Masks(harness.Test):
    def show(self, frame):
        self.camera.script = [(200, frame)] * 9

    def test_nothing_masked_is_stored_or_sent(self):
        frame, thumbnail = self.folder / "frame.jpg", self.folder / "thumbnail.jpg"
        frame.write_bytes(white(32, 64))
        thumbnail.write_bytes(white(8, 16))
        subprocess.run(
            [harness.find("exiftool"), "-q", "-overwrite_original", "-Orientation#=6",
             "-ExposureTime=1/50", "-GPSLatitude=48.1", "-UserComment=M-AB 123",
             "-XMP:Subject=M-AB 123", f"-ThumbnailImage<={thumbnail}", frame], check=True)
        self.show(frame.read_bytes())
        self.start(LEFT, "camera.crop=25%,0 40x30")
        stored = pathlib.Path(self.ask("commit")["path"]).read_bytes()

        self.assertEqual(rows_of(stored), [b"\0" * 16 + b"\xff" * 24] * 30)
        self.assertEqual(self.server.uploads[-1][1].whole, stored)
        self.assertNotIn(b"M-AB", stored)
        self.assertEqual(
            harness.tags(stored, "ThumbnailLength", "ExposureTime", "GPSLatitude#", "Orientation#",
                         "ExifImageWidth"),
            {"ExposureTime": "1/50", "GPSLatitude": 48.1, "Orientation": 1, "ExifImageWidth": 40})

    def test_a_smaller_picture_is_refused_until_the_camera_is_right_again(self):
        self.show(white(32, 32))
        self.start("mask.garden.region=32,0 32x32")
        self.assertIn("[mask garden]", self.camctl("snap", status=1).stderr)
        self.assertEqual(self.problems().count("outside the picture of 32x32"), 1)
        self.assertEqual((self.stored(), self.server.uploads), ({}, []))

        self.show(white(64, 32))
        self.snap()
        self.assertEqual(self.problems(), "")

    def test_status_says_why_a_frame_that_was_not_to_be_stored_is_refused(self):
        self.start("mask.garden.region=32,0 32x32", uplink=False)
        self.assertIn("[mask garden]", harness.run("camctl", "-s", self.socket, "doctor").stdout)
        self.assertIn("[mask garden]", self.problems())

    def test_a_reload_brings_a_mask_and_a_mistake_takes_none_away(self):
        self.show(white(64, 32))
        self.start()
        plain = self.config.read_text()
        self.config.write_text(plain + "[mask garden]\nregion = 0, 0  50 % \u00d7 100 %\n")
        self.camctl("reload")
        self.config.write_text(plain + "[mask garden]\n")
        self.assertIn("has no region", harness.run("camctl", "-s", self.socket, "reload").stderr)
        self.assertRegex(self.problems(), "reload was refused.*has no region")
        self.assertEqual(rows_of(self.snap()[0].read_bytes()), [b"\0" * 32 + b"\xff" * 32] * 32)
        self.config.write_text(plain)
        self.camctl("reload")
        self.assertEqual(self.problems(), "")

    def test_a_picture_in_memory_is_not_sent_once_a_mask_has_come(self):
        self.show(white(64, 32))
        self.store.touch()
        self.server.stop()
        self.start("uplink.nas.mode=latest")
        self.camctl("snap", status=1)
        self.assertEqual(self.pending(), {"nas": 1})
        self.config.write_text(self.config.read_text() + "[mask garden]\nregion = 0,0 50%x100%\n")
        self.camctl("reload")
        self.assertEqual(self.pending(), {"nas": 0})

    def test_camd_does_not_start_with_a_mistake_in_a_mask(self):
        self.configure()
        for mistake in "mask.a.style=black", "mask.a.region=0,0 0x0", "masks.a.region=0,0 9x9":
            with self.subTest(mistake):
                self.assertNotEqual(harness.run("camd", *self.arguments(mistake)).returncode, 0)
        self.assertEqual(self.camera.frames, [])

    def test_check_lists_them(self):
        self.configure()
        shown = harness.run("camd", *self.arguments(LEFT, "camera.crop=0,0 9x9"), "--check").stdout
        self.assertIn("Mask      garden (black): 0,0 50%x100%\nCrop      0,0 9x9\n", shown)


harness.main()
