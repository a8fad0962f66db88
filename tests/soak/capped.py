"""camd and its children in a memory cgroup of 400 MB, with 12 MP pictures and everything on. A film
is made while a backlog drains, an event is recorded and the stream is viewed. It needs root.
"""

import contextlib
import http.client
import os
import pathlib
import subprocess
import threading

import everything
import harness
import marked
from harness import until

CAP = 400 * 1000 * 1000
BACKLOG = 30
ROUNDS = 3

harness.PATIENCE = 180


class Cgroup:
    """Of either version, and without swap."""

    def __init__(self, test):
        root = pathlib.Path("/sys/fs/cgroup")
        rows = [row.split(":") for row in pathlib.Path("/proc/self/cgroup").read_text().split()]
        own = [path for _, controllers, path in rows if controllers == "memory"]
        self.is_first_version = bool(own)
        # In the second version, a group that has processes can give its children no limit.
        self.path = (root / f"memory{own[0]}" if own else root) / f"camd-test-{os.getpid()}"
        try:
            self.path.mkdir()
        except OSError as error:
            harness.missing(f"cannot make a memory cgroup: {error}")
        test.addCleanup(self.remove)
        limit, swap = (("limit_in_bytes", "swappiness") if own else ("max", "swap.max"))
        (self.path / f"memory.{limit}").write_text(str(CAP))
        (self.path / f"memory.{swap}").write_text("0")

    def remove(self):
        until(lambda: not self.processes())
        self.path.rmdir()

    def processes(self):
        return (self.path / "cgroup.procs").read_text().split()

    def figures(self, name):
        words = (self.path / f"memory.{name}").read_text().split()
        return dict(zip(words[::2], map(int, words[1::2])))

    def kills(self):
        return self.figures("oom_control" if self.is_first_version else "events")["oom_kill"]

    def usage(self):
        """What the kernel cannot take back; and the files that the programs have mapped, which the
        group does not pay for if another has read them first."""
        stat = self.figures("stat")
        mapped = 0
        for pid in self.processes():
            with contextlib.suppress(OSError, IndexError):  # it has ended
                status = pathlib.Path(f"/proc/{pid}/status").read_text()
                mapped += 1024 * int(status.split("RssFile:")[1].split()[0])
        return stat["rss" if self.is_first_version else "anon"] + stat["shmem"], mapped


class Capped(everything.Test):
    def setUp(self):
        self.cgroup = Cgroup(self)
        super().setUp()
        self.camera = self.peer(marked.Camera(4000, 3000, grain=56, period=0.2))
        self.usages = []
        self.is_over = threading.Event()
        self.addCleanup(self.is_over.set)

    def launch(self, *settings, environment=None):
        with open(self.log_path, "wb") as log:
            self.camd = subprocess.Popen(
                ["/bin/sh", "-c", 'echo $$ >"$0" && exec "$@"', self.cgroup.path / "cgroup.procs",
                 harness.BUILD / "camd", *self.arguments(*settings)],
                stdout=log, stderr=log, env=environment)

    def beside(self, target, *arguments):
        threading.Thread(target=target, args=arguments, daemon=True).start()

    def measure(self):
        while not self.is_over.wait(0.02):
            self.usages.append(self.cgroup.usage())

    def view(self, query):
        """Comes back whenever the web task has been cancelled."""
        while not self.is_over.wait(0.1):
            with self.web() as web, contextlib.suppress(
                    OSError, AssertionError, TypeError, http.client.HTTPException):
                web.begin("/stream.mjpg" + query)
                while not self.is_over.is_set() and (frame := web.frame()):
                    self.witness.look("the stream", frame.whole)

    def await_all_at_once(self):
        """Returns once a viewer has got a frame in the midst of a film, an event and a backlog."""
        def is_busy():
            status = self.status()
            making = status["film_request"]["making"]
            if status["film_request"]["state"] != "running":
                self.call("film", series="print", no_wait=True)
            return making and making["done"] and status["motion"]["moving"]

        self.call("resend", uplink="nas")
        self.call("film", series="print", no_wait=True)
        frames = self.witness.seen["the stream"]
        until(lambda: is_busy() and self.witness.seen["the stream"] > frames)
        self.assertGreater(self.nas()["pending"], 0)

    def test_nothing_is_killed_lost_or_unmasked(self):
        # The moments before reach their limit of 48 MiB.
        self.start("motion.before=20s", "snapshot.interval=5s", "uplink.nas.rate=10MB/s",
                   "uplink.site.width=1280", "uplink.phone.width=1920",
                   "overlay.text={camera} {series}")
        self.beside(self.measure)
        self.await_web()
        self.server.stop()
        self.call("series", action="start", series="print")
        for _ in range(BACKLOG):
            self.call("snap")

        self.beside(self.view, "")
        self.beside(self.view, "?width=640")
        self.server.start()
        self.camera.has_visitor = True
        until(lambda: self.status()["motion"]["moving"])
        self.call("series", action="stop")
        self.look_at_page(320)
        self.await_copy("hooks", until(lambda: self.films_of("prints"))[0]["id"])

        for number in range(ROUNDS):
            self.call("profile", profile="night" if number % 2 else "none")
            self.await_all_at_once()
            for task in sorted(everything.TASKS, key=lambda task: task == "motion"):
                self.cancel_and_start(task)
            if self.status()["film_request"]["state"] == "running":
                self.cancel("film:request")

        until(lambda: self.status()["motion"]["moving"])
        count = len(self.events["motion_end"])
        self.camera.has_visitor = False
        self.await_copy("hooks", until(lambda: self.events["motion_end"][count:])[-1]["best"])
        self.await_web()
        self.assertGreaterEqual(self.await_film("prints", 1)["frames"], BACKLOG)
        self.is_over.set()
        status = self.finish_and_judge()

        print(f"A frame has {len(self.camera.empty) / 1e6:.1f} MB. camd and its children had at "
              f"most {max(own for own, _ in self.usages) / 1e6:.0f} MB of their own, and "
              f"{max(map(sum, self.usages)) / 1e6:.0f} MB with the files that they had mapped. "
              f"{status['motion']['skipped']} pictures of motion were left out, and "
              f"{status['snapshot']['missed']} scheduled ones missed.")
        self.assertEqual(self.cgroup.kills(), 0)
        self.assertEqual(status["failed"], 0)


if __name__ == "__main__":
    harness.main()
