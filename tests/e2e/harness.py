"""Runs the real camd and camctl, from the current directory or from build/.

No test asserts on speed. "Without waiting" is shown against a peer that hangs for ever, under
timeouts that are far longer than the test's patience.
"""

import contextlib
import glob
import json
import os
import pathlib
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import unittest

import servers

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path.cwd() if os.path.isfile("camd") else SOURCE / "build"
PATIENCE = 30
PAUSE = 0.005
LONGEST_PAUSE = 0.1

# No proxy, socket or notification of the surroundings may reach the programs.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}


def until(condition):
    """Waits until `condition` gives something true, and returns that.

    It asks ever less often, since most conditions start a program, and other tests need the CPU.
    """
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        if waited > PATIENCE:
            raise AssertionError("the condition never came true")
        time.sleep(min(max(waited / 10, PAUSE), LONGEST_PAUSE))
    return value


def missing(why):
    """Skips a test, or fails it if CAMD_REQUIRE_SERVERS=1."""
    raise (AssertionError if os.environ.get("CAMD_REQUIRE_SERVERS") == "1"
           else unittest.SkipTest)(why)


def find(name):
    """A program's path."""
    path = os.environ.get("PATH", os.defpath) + ":/usr/sbin"
    return shutil.which(name, path=path) or missing(f"{name} is not installed")


def preloading(name, environment=None):
    """Adds one of this folder's libraries to an environment."""
    environment = environment or {}
    preloads = [environment.get("LD_PRELOAD", ""), str(BUILD / f"tests/e2e/{name}.so")]
    return {**environment, "LD_PRELOAD": " ".join(preloads),
            "ASAN_OPTIONS": ENVIRONMENT.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def at_full_priority(environment=None):
    """Adds to an environment what keeps camd from making its films at the lowest priority."""
    return preloading("keep-priority", environment)


def picture(path):
    return servers.Picture(pathlib.Path(path).read_bytes())


def tags(jpeg, *names):
    """What exiftool finds in a picture."""
    done = subprocess.run([find("exiftool"), "-json", *(f"-{name}" for name in names), "-"],
                          input=jpeg, capture_output=True, check=True)
    return {name: value for name, value in json.loads(done.stdout)[0].items()
            if name != "SourceFile"}


def run(program, *arguments, environment=None, **options):
    return subprocess.run(
        [BUILD / program, *arguments], env={**ENVIRONMENT, **(environment or {})},
        capture_output=True, timeout=PATIENCE, **{"text": True, **options})


class Connection:
    """A client that speaks the protocol itself."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(PATIENCE)
        self.lines = self.socket.makefile("rb")

    def close(self):
        self.lines.close()
        self.socket.close()

    def send(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def receive(self):
        line = self.lines.readline()
        return json.loads(line) if line else None

    def call(self, method, **params):
        self.send(method, **params)
        return self.receive()


class Test(unittest.TestCase):
    """A test with a folder, a camera and a server of its own, and a camd once it starts one."""

    maxDiff = None

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory(prefix="camd-")))
        self.socket = self.folder / "control.sock"
        self.store = self.folder / "store"
        self.config = self.folder / "camd.conf"
        self.log_path = self.folder / "log"
        self.camera = self.peer(servers.Camera())
        self.server = self.peer(servers.Server())
        self.camd = None
        self.addCleanup(self._end_camd)

    def peer(self, peer):
        self.addCleanup(peer.close)
        return peer

    def reserve_port(self):
        """Bound but not listening, this refuses connections and keeps the port for a server."""
        reservation = self.enterContext(socket.socket())
        reservation.bind(("127.0.0.1", 0))
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return reservation.getsockname()[1]

    def configure(self, uplink=True):
        self.config.write_text(f"""
            [daemon]
            name = test
            socket = {self.socket}
            grace = 1h
            [camera]
            source = {self.camera.url}
            timeout = 1h
            warmup = 0
            [snapshot]
            interval = off
            [store]
            directory = {self.store}
        """ + (f"""
            [uplink nas]
            url = {self.server.url}
            timeout = 1h
        """ if uplink else ""))

    def install_rpicam(self, *names):
        """Puts stand-ins into the folder, and returns the environment in which camd finds them."""
        for name in names:
            script = SOURCE / "tests/e2e/rpicam.py"
            (self.folder / name).write_text(
                f'#!/bin/sh\nexec "{sys.executable}" -B "{script}" {name} "$@"')
            (self.folder / name).chmod(0o700)
        return {"PATH": str(self.folder)}

    def arguments(self, *settings):
        return ["-c", self.config, *(f"--set={setting}" for setting in settings)]

    def launch(self, *settings, environment=None):
        with open(self.log_path, "wb") as log:
            self.camd = subprocess.Popen(
                [BUILD / "camd", *self.arguments(*settings)], stdout=log, stderr=log,
                env={**ENVIRONMENT, **(environment or {})})

    def start(self, *settings, uplink=True, environment=None):
        """Starts camd with `settings` for --set, and waits until it is ready."""
        self.configure(uplink)
        self.launch(*settings, environment=environment)
        until(lambda: "is ready" in self.log or self.camd.poll() is not None)
        self.assertIn("is ready", self.log)

    def fake_clock(self, setting, monotonic=False):
        """Sets the clock, in libfaketime's words, for a camd that has the environment returned."""
        libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
        if not libraries:
            missing("libfaketime is not installed")
        if b"__asan_init" in (BUILD / "camd").read_bytes():
            self.skipTest("AddressSanitizer and libfaketime both replace the clock")
        (self.folder / "next-clock").write_text(f"{setting}\n")
        (self.folder / "next-clock").rename(self.folder / "clock")
        return {"LD_PRELOAD": libraries[0], "FAKETIME_TIMESTAMP_FILE": self.folder / "clock",
                "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "0" if monotonic else "1",
                "NO_FAKE_STAT": "1", "FAKETIME_DISABLE_SHM": "1", "TZ": "UTC"}

    def stop(self, status=0):
        self.camd.terminate()
        self.assert_ends(status)

    def restart(self, *settings, **options):
        self.stop()
        self.start(*settings, **options)

    def kill(self):
        self.camd.kill()
        self.assert_ends(-9)

    def assert_ends(self, status):
        self.assertEqual(self.camd.wait(PATIENCE), status, self.log)
        self.camd = None

    def _end_camd(self):
        """Each test also shows that camd has survived it and, under a sanitizer, leaked nothing."""
        if not self.camd:
            return
        self.addCleanup(self.camd.wait)
        self.addCleanup(self.camd.kill)
        self.camera.resume()
        self.server.resume()
        self.assertIsNone(self.camd.poll(), self.log)
        self.stop()

    @property
    def log(self):
        return self.log_path.read_text()

    def camctl(self, *arguments, status=0, **options):
        done = run("camctl", "-s", self.socket, *arguments, **options)
        self.assertEqual(done.returncode, status, done)
        return done

    def ask(self, *arguments, status=0):
        return json.loads(self.camctl("--json", *arguments, status=status).stdout)

    def begin(self, *arguments):
        """Starts camctl without waiting for it."""
        client = self.enterContext(subprocess.Popen(
            [BUILD / "camctl", "-s", self.socket, *arguments], env=ENVIRONMENT, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(client.kill)
        return client

    def finish(self, client, status):
        output, complaint = client.communicate(timeout=PATIENCE)
        self.assertEqual(client.returncode, status, complaint)
        return subprocess.CompletedProcess(client.args, status, output, complaint)

    def connect(self):
        connection = Connection(self.socket)
        self.addCleanup(connection.close)
        return connection

    def call(self, method, **params):
        """Over `self.client`, which the test has connected. Returns the result."""
        answer = self.client.call(method, **params)
        self.assertIn("result", answer)
        return answer["result"]

    def snap(self, count=1):
        """Takes pictures, and returns their paths."""
        with contextlib.closing(Connection(self.socket)) as client:
            answers = [client.call("snap") for _ in range(count)]
        self.assertEqual([answer["error"] for answer in answers if "error" in answer], [])
        return [pathlib.Path(answer["result"]["path"]) for answer in answers]

    def tasks(self):
        return {task["name"]: task for task in self.ask("tasks")["tasks"]}

    def problems(self):
        return "\n".join(self.ask("status")["problems"])

    def pending(self):
        return {uplink["name"]: uplink["pending"] for uplink in self.ask("status")["uplinks"]}

    def stored(self):
        """The store's pictures by name."""
        pictures = {}
        # Not by folder: after a change of time zone, a later picture can be in an earlier day.
        for name in sorted(glob.glob(f"{self.store}/pictures/*/[0-9]*_test.jpg"),
                           key=os.path.basename):
            with contextlib.suppress(FileNotFoundError):  # camd may be deleting
                pictures[os.path.basename(name)] = picture(name)
        return pictures

    def stored_bytes(self):
        return sum(len(picture.whole) for picture in self.stored().values())

    def stored_ids(self):
        return [int(name[:9]) for name in sorted(self.stored())]

    def assert_store_is_tidy(self):
        files = [path for path in self.store.glob("pictures/**/*") if path.is_file()]
        self.assertEqual([path for path in files if path.suffix != ".jpg"], [])


def main():
    unittest.main(verbosity=2)
