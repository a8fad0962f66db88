"""Stands in for rpicam-still, with some of its options and the same refusals.

Like the real one it takes no option twice, shows a preview unless told not to, runs for ever with
a timeout of 0, and prints a picture only for `--output -`. The file `fault` beside the program
makes it fail, and it leaves its options in `options.json` there.
"""

import argparse
import json
import os
import pathlib
import sys
import time

import servers

HOME = pathlib.Path(os.environ["PATH"])


def fail(message):
    print(f"ERROR: *** {message} ***", file=sys.stderr)
    sys.exit(255)


class Once(argparse.Action):
    seen = set()

    def __call__(self, parser, options, value, name=None):
        if self.dest in self.seen:
            fail(f"option '--{self.dest}' cannot be specified more than once")
        self.seen.add(self.dest)
        setattr(options, self.dest, True if self.nargs == 0 else value)


def unsigned(text):
    return int(text) if text.isdigit() else fail(f"the argument ('{text}') is invalid")


def parse():
    parser = argparse.ArgumentParser(add_help=False)
    parser.error = fail
    for names, kind, default in [
            ("--timeout -t", unsigned, 5000), ("--quality -q", int, 93), ("--width", unsigned, 0),
            ("--height", unsigned, 0), ("--camera", unsigned, 0), ("--thumb", str, "320:240:70"),
            ("--encoding -e", str, "jpg"), ("--output -o", str, ""), ("--ev", float, 0),
            ("--lens-position", float, 0)]:
        parser.add_argument(*names.split(), action=Once, type=kind, default=default)
    for names in "--nopreview -n", "--autofocus-on-capture", "--list-cameras":
        parser.add_argument(*names.split(), action=Once, nargs=0, default=False)
    parser.add_argument("--exif", "-x", action="append")
    return parser.parse_args()


def main():
    options = parse()
    if options.list_cameras:
        sensor = (HOME / "sensor").read_text() if (HOME / "sensor").exists() else "imx219"
        print(f"Available cameras\n-----------------\n0 : {sensor} [3280x2464] (/base/soc)")
        return
    fault = (HOME / "fault").read_text() if (HOME / "fault").exists() else ""
    (HOME / "options.json").write_text(json.dumps(vars(options)))
    print("[0:00:01.0] [1] INFO Camera camera_manager.cpp:1 libcamera v0", file=sys.stderr)

    if not options.nopreview:
        fail("there is no screen")
    if fault == "hang":
        print("ERROR: Device timeout detected, attempting a restart!!!", file=sys.stderr)
    while fault == "hang" or options.timeout == 0:
        time.sleep(1)
    if fault:
        fail(fault)
    print("Still capture image received", file=sys.stderr)
    if options.output == "-" and options.encoding == "jpg":
        sys.stdout.buffer.write(servers.jpeg("ribbon"))


main()
