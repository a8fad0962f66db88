"""In the guest: the store on real file systems, on disks in trouble, and under a wrong clock."""

import calendar
import contextlib
import os
import pathlib
import re
import time

import drives
import harness
from drives import run
from harness import until

PICTURE = 60000
FULL = "the disk is full"
STUCK = "the disk is stuck"


class Test(drives.Test):
    def setUp(self):
        super().setUp()
        self.camera.size = PICTURE

    def answer_to(self, method, **params):
        """Under emulation, this is much quicker than starting camctl."""
        with contextlib.closing(harness.Connection(self.socket)) as client:
            return client.call(method, **params)

    def do(self, method, **params):
        answer = self.answer_to(method, **params)
        self.assertIn("result", answer, self.log)
        return answer["result"]

    def problems(self):
        return "\n".join(self.do("status")["problems"])

    def await_health(self):
        until(lambda: not self.problems())

    def take(self, count=1):
        """Takes pictures, and returns what each name should hold."""
        paths = self.snap(count)
        return dict(zip([path.name for path in paths], self.camera.frames[-count:]))

    def take_until_refused(self):
        pictures = {}
        while "result" in (answer := self.answer_to("snap")):
            pictures[os.path.basename(answer["result"]["path"])] = self.camera.frames[-1]
            self.assertLess(len(pictures), 100)
        return pictures

    def hold_uplink(self):
        self.do("cancel", tasks=["uplink"])

    def deliver(self):
        self.answer_to("start", tasks=["uplink"])
        # Status knows no debts until the store is open, and this waits for that.
        self.answer_to("list")
        until(lambda: self.do("status")["uplinks"][0]["pending"] == 0)

    def complaints(self):
        """The log without its everyday lines. On a busy host, any disk can seem stuck."""
        return [line for line in self.log.splitlines()
                if not re.search(f"is ready|cancel|{STUCK}|answers again", line)]

    def assert_refused(self, words):
        for method in "snap", "commit":
            self.assertIn(words, self.answer_to(method)["error"]["message"])
        self.assertIn(words, self.problems())
        self.assertEqual(self.log.count(words), 1, self.log)

    def assert_same(self, found, expected):
        self.assertEqual(sorted(found), sorted(expected), self.log)
        self.assertTrue(found == expected, "a picture differs")


class AnyFileSystem:
    has_links = True

    def setUp(self):
        super().setUp()
        self.add_disk(self.kind)

    def remount(self):
        """So that names and times come from the disk, and not from the kernel's cache."""
        if self.kind != "tmpfs":
            self.unmount()
            self.mount(self.device, f"-t{self.kind}")

    def test_a_stores_life(self):
        four_fit = "store.max_size=250 kB"
        self.start(four_fit)
        pictures = {}
        for _ in range(6):
            pictures |= self.take()
            self.deliver()
        self.hold_uplink()
        pictures |= self.take(2)
        self.assertEqual(self.stored_ids(), [5, 6, 7, 8])
        self.assertEqual(self.complaints(), [])
        self.kill()

        self.start(four_fit)
        self.deliver()
        self.assert_same(self.server.files, pictures)
        self.hold_uplink()
        pictures |= self.take(2)
        listed = self.do("list")["pictures"]
        self.stop()

        (self.store / "index.db").unlink()
        self.remount()
        self.start(four_fit)
        self.deliver()
        self.assertEqual([(each["path"], each["time"][:19]) for each in listed],
                         [(each["path"], each["time"][:19])
                          for each in self.do("list")["pictures"]])
        pictures |= self.take()
        self.deliver()
        self.assertEqual(list(pictures), sorted(pictures))
        self.assertEqual(len(self.server.uploads), len(pictures))
        self.assert_same(self.server.files, pictures)
        self.assert_same(self.stored(), dict(list(pictures.items())[-4:]))
        self.assertEqual(self.problems(), "")
        self.assertNotIn("latest", self.log)
        self.assertEqual([harness.picture(path) for path in self.store.glob("*latest*")],
                         self.camera.frames[-1:] if self.has_links else [])
        self.assert_store_is_tidy()

    def test_somebody_else_fills_the_disk(self):
        # With overwrite, too, camd must not give up its pictures for room that it cannot make.
        self.start("store.when_full=overwrite", "store.min_free=2M")
        self.camera.size = 0
        self.hold_uplink()
        pictures = self.take(3)
        filler = self.fill()
        self.assert_refused(FULL)
        self.assert_same(self.stored(), pictures)

        self.deliver()
        self.assert_same(self.server.files, pictures)
        self.assertEqual(self.log.count(FULL), 1, self.log)
        self.kill()
        self.fill()
        self.start("store.min_free=2M")
        self.assert_refused(FULL)
        self.assertEqual(self.do("status")["uplinks"][0]["pending"], 0)

        filler.unlink()
        self.await_health()
        pictures |= self.take()
        self.deliver()
        self.assertEqual(len(self.server.uploads), len(pictures))


class Ext4(AnyFileSystem, Test):
    kind = "ext4"


class Tmpfs(AnyFileSystem, Test):
    kind = "tmpfs"


class Fat(AnyFileSystem, Test):
    kind = "vfat"
    has_links = False


class ExFat(AnyFileSystem, Test):
    kind = "exfat"
    has_links = False


class Full(Test):
    def setUp(self):
        super().setUp()
        self.add_disk("ext4")
        self.camera.size = 8 * PICTURE

    def test_camd_fills_it_and_stops(self):
        self.start("store.min_free=3M")
        self.hold_uplink()
        pictures = self.take_until_refused()
        self.assert_refused(FULL)
        self.assertTrue(3 * drives.MIB <= self.free_bytes() < 4 * drives.MIB, self.free_bytes())
        self.assert_same(self.stored(), pictures)

        # Once they are archived, the oldest make room.
        self.deliver()
        self.await_health()
        self.assert_same(self.server.files, pictures)
        count = len(pictures)
        pictures |= self.take(2)
        self.assert_kept_newest(pictures, count)
        self.assertGreaterEqual(self.free_bytes(), 3 * drives.MIB)

    def test_camd_fills_it_to_the_brim_and_overwrites(self):
        self.start("store.min_free=none", "store.when_full=overwrite")
        self.hold_uplink()
        count = self.free_bytes() // self.camera.size
        pictures = self.take(count + 5)
        self.assert_kept_newest(pictures, count)
        self.assertEqual(self.do("status")["store"]["overwritten"],
                         len(pictures) - len(self.stored()))
        self.assertEqual(self.log.count("new pictures replace the oldest"), 1, self.log)
        self.deliver()
        self.assert_same(self.server.files, self.stored())

    def assert_kept_newest(self, pictures, most):
        kept = self.stored()
        self.assertIn(len(kept), range(most - 2, most + 1))
        self.assert_same(kept, dict(list(pictures.items())[-len(kept):]))

    def test_another_program_takes_whatever_comes_free(self):
        self.camera.size = 0
        self.start()
        self.hold_uplink()
        pictures = self.take(40)
        self.server.hang()

        # A clean stop leaves no log, so all of its room has to come from the reserve.
        for _ in range(2):
            self.stop()
            until(lambda: not self.server.held)
            self.fill()
            self.start()
            until(lambda: self.server.held)
            self.fill()
        self.server.resume()
        self.deliver()
        self.assert_same(self.server.files, pictures)
        self.assertEqual(len(self.server.uploads), len(pictures), self.log)


class Trouble(Test):
    def test_it_goes_read_only(self):
        self.add_disk("ext4", "-oerrors=remount-ro")
        self.start(f"store.require_mount={self.place}")
        self.hold_uplink()
        pictures = self.take(2)
        name = os.path.basename(self.device)
        pathlib.Path(f"/sys/fs/ext4/{name}/trigger_fs_error").write_text("a test")
        self.assert_refused("the disk is read-only")
        self.assertEqual(len(self.complaints()), 1, self.log)

        self.unmount()
        self.mount(self.device)
        self.deliver()
        self.await_health()
        self.assert_same(self.server.files, pictures)
        self.take()

    def test_it_is_read_only_at_the_start(self):
        self.add_disk("ext4", "-oro")
        self.start()
        self.assert_refused("the disk is read-only")
        run("mount", "-oremount,rw", self.place)
        self.await_health()
        self.take()

    def plug_in(self):
        """The kernel's simulated SCSI disk keeps its content while it is away, like a stick."""
        adapter = pathlib.Path("/sys/bus/pseudo/drivers/scsi_debug/adapter0")
        next(adapter.glob("host*/scsi_host/*/scan")).write_text("0 0 0")
        self.stick = until(lambda: next(adapter.glob("host*/target*/*/block/*"), None))
        until(lambda: os.path.exists(f"/dev/{self.stick.name}"))
        return f"/dev/{self.stick.name}"

    def test_it_is_missing_and_comes_and_is_pulled_and_returns(self):
        run("modprobe", "-a", "sd_mod")
        run("modprobe", "scsi_debug", "dev_size_mb=12", "delay=0")
        self.start(f"store.require_mount={self.place}")
        self.assert_refused("the disk is missing")
        self.assertEqual(os.listdir(self.place), [])

        device = self.plug_in()
        run(*drives.MAKE["ext4"], device)
        self.mount(device)
        self.await_health()
        self.hold_uplink()
        pictures = self.take(3)

        (self.stick / "device/delete").write_text("1")
        self.assertIn("error", self.answer_to("snap"))
        self.assertRegex(self.problems(), "the disk (fails|is read-only)")
        self.unmount()
        self.assertIn("the disk is missing", self.answer_to("snap")["error"]["message"])
        self.assertEqual(os.listdir(self.place), [])

        self.mount(self.plug_in())
        self.deliver()
        self.await_health()
        pictures |= self.take()
        self.deliver()
        self.assertEqual(list(pictures), sorted(pictures))
        self.assert_same(self.stored(), pictures)
        self.assert_same(self.server.files, pictures)
        self.assertNotIn("damaged", self.log)


class Frozen(Test):
    def setUp(self):
        super().setUp()
        self.add_disk("ext4")

    @contextlib.contextmanager
    def frozen(self):
        run("fsfreeze", "--freeze", self.place)
        try:
            yield
        finally:
            run("fsfreeze", "--unfreeze", self.place)

    def assert_answers(self):
        until(lambda: STUCK in self.problems())
        self.assertIn(STUCK, self.camctl("status").stdout)
        self.assertIn("the disk", [task["waiting_on"] for task in self.tasks().values()])
        self.camctl("cancel", "snapshot", "uplink")
        self.assertEqual(self.log.count(STUCK), 1, self.log)

    def test_at_the_start_and_at_the_end(self):
        with self.frozen():
            self.start("daemon.grace=1s", "snapshot.interval=1h")
            self.assert_answers()
        self.do("start", tasks=["snapshot", "uplink"])
        self.await_health()
        until(lambda: self.server.files)
        self.deliver()

        with self.frozen():
            self.do("commit", no_wait=True)
            until(lambda: self.log.count(STUCK) == 2)
            self.assertIn("the disk", self.camctl("tasks").stdout)
            self.camctl("cancel", "snapshot", "uplink")
            self.camd.terminate()
            # All that is left of camd is the thread that the kernel holds.
            threads = pathlib.Path(f"/proc/{self.camd.pid}/task")
            until(lambda: ") Z " in (threads / str(self.camd.pid) / "stat").read_text())
            self.assertIn("not waiting for the disk any longer", self.log)
            self.assertIsNone(self.camd.poll())
        self.assert_ends(3)

        self.start()
        self.deliver()
        self.assert_same(self.server.files, self.stored())
        self.assert_store_is_tidy()


class Clock(Test):
    def setUp(self):
        super().setUp()
        self.add_disk("tmpfs")
        ahead = time.time() - time.monotonic()
        self.addCleanup(lambda: time.clock_settime(time.CLOCK_REALTIME, ahead + time.monotonic()))

    def set_year(self, year):
        time.clock_settime(time.CLOCK_REALTIME, calendar.timegm((year, 1, 1, 12, 0, 0)))

    def await_all(self, pictures):
        """By their ids, since each setting of a clock that is not synchronized renames them."""
        until(lambda: sorted(name[:9] for _, _, names in os.walk(self.store / "pictures")
                             for name in names) == sorted(name[:9] for name in pictures))

    def test_no_jump_wipes_the_store_or_keeps_it_from_ageing(self):
        self.set_year(1970)
        self.start("store.max_age=1d", uplink=False)
        pictures = {}
        for year in 1970, 2026, 2076, 2026, 1970, 2076:
            self.set_year(year)
            pictures |= self.take()
        self.assertEqual([name[10:14] for name in sorted(pictures)],
                         ["1970", "2026", "2076", "2026", "1970", "2076"])
        self.await_all(pictures)
        self.kill()

        self.set_year(2100)
        self.start("store.max_age=1d", uplink=False)
        pictures |= self.take()
        self.await_all(pictures)
        self.stop()

        # By the wall clock, all of these will seem to lie in the future.
        self.start("store.max_age=2s", uplink=False)
        self.take()
        self.set_year(1970)
        until(lambda: not os.listdir(self.store / "pictures"))
        self.assertRegex(self.problems(), r"\AThe clock is wrong[^\n]*\Z")


if __name__ == "__main__":
    harness.main()
