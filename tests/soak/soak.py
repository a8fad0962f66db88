"""Pushes a picture for each two minutes of so many days through one camd with everything on, as
fast as it takes them, with seeded faults. Each must be delivered, none may show what is masked, and
camd must not grow.

  soak.py DAYS SEED
"""

import collections
import contextlib
import os
import pathlib
import random
import re
import signal
import sys
import time
import unittest

import everything
import harness
import marked
import servers
from harness import until

PER_DAY = 720
KEPT = 1000  # pictures that max_size has room for, beside those that are owed
REMEMBERED = 256  # commits whose outcome camd keeps
SPELL = 40  # pictures for which a fault lasts, at most
WIDTH, HEIGHT = 80, 64
TAGS = 300  # bytes that camd adds to a picture, about

# How much more than in its first half camd may have in the second. Idle connections and their
# buffers come and go, by some 600 KiB; over a year the heap's leeway is 8 bytes a picture. Memory
# also has what malloc keeps for later.
LEEWAY = {"KiB of heap": 1024, "KiB of memory": 3072, "descriptors": 1, "threads": 0,
          "KiB of index": 64, "KiB of its log": 64}


class Camera(marked.Camera):
    fault = None

    def serve(self, request):
        if not self._pass_gate(request):
            return
        frame = self.frame()
        if self.fault == "damage" and self.count % 2:
            frame = frame[:-3]
        request.answer(404 if self.fault == "error" else 200, frame, {"Content-Type": "image/jpeg"})


class Soak(everything.Test):
    def __init__(self, days, seed):
        super().__init__()
        self.days = days
        self.chance = random.Random(seed)
        self.samples = []
        self.tally = collections.Counter()
        self.prints = 0
        self.log_checked = 0

    def taken(self):
        return self.status()["taken"]

    def take_for_a_spell(self):
        goal = self.taken() + self.chance.randint(1, SPELL)
        until(lambda: self.taken() >= goal or time.sleep(0.02))

    def fail_for_a_spell(self):
        goal = self.call("status")["failed"] + self.chance.randint(1, 3)
        until(lambda: self.call("status")["failed"] >= goal)

    def commit(self):
        self.acknowledged.add(self.call("commit")["id"])

    # What befalls camd. Each leaves things as they were.

    def calm(self):
        self.take_for_a_spell()

    def outage(self):
        self.server.stop()
        self.take_for_a_spell()
        self.commit()
        self.server.start()

    def hung_server(self):
        self.server.hang()
        self.take_for_a_spell()
        task = self.call("commit", no_wait=True)["task"]
        self.take_for_a_spell()
        self.server.resume()
        self.acknowledged.add(self.call("wait", task=task)["id"])

    def refusals(self):
        status = self.chance.choice([401, 413, 503, 507])
        self.server.judge = lambda path: status
        self.take_for_a_spell()
        self.server.judge = lambda path: 201

    def damaged_frames(self):
        self.camera.fault = "damage"
        self.commit()
        self.camera.fault = "error"
        self.fail_for_a_spell()
        self.camera.fault = None

    def missing_camera(self):
        self.camera.stop()
        self.fail_for_a_spell()
        self.camera.start()

    def hung_camera(self):
        self.camera.hang()
        until(lambda: self.camera.held)
        self.assertIn("error", self.client.call("snap", timeout_ms=5))
        self.cancel("snapshot")
        self.camera.resume()
        self.call("start", tasks=["snapshot"])

    def cancelled_uplinks(self):
        self.cancel("uplink")
        self.take_for_a_spell()
        self.call("start", tasks=["uplink"])

    @contextlib.contextmanager
    def event(self):
        """A visitor comes, and leaves at the end of the block."""
        self.camera.has_visitor = True
        until(lambda: self.status()["motion"]["moving"])
        yield
        self.camera.has_visitor = False
        until(lambda: not self.status()["motion"]["moving"]
              and not any(name.startswith("event:") for name in self.task_names()))

    def visit(self):
        count = len(self.events["motion_end"])
        with self.event():
            self.take_for_a_spell()
        event = until(lambda: self.events["motion_end"][count:])[0]
        pictures = self.call("list", event=event["event_id"])["pictures"]
        self.assertGreater(len(pictures), 1)
        self.assertEqual([each["id"] for each in pictures if each["best"]], [event["best"]])
        for place in self.copied:
            self.await_copy(place, event["best"])

    def take_series(self):
        self.prints += 1
        self.call("series", action="start", series=f"print {self.prints}")
        self.take_for_a_spell()
        for _ in range(2):
            self.assertEqual(self.call("snap")["series"], f"print {self.prints}")
        self.call("series", action="stop")

    def print_job(self):
        self.take_series()
        film = self.await_film("prints", self.prints)
        self.assertEqual(film["series"], f"print {self.prints}")
        self.await_copy("hooks", film["id"])

    def viewers(self):
        for query in "", f"?width={WIDTH // 2}":
            with self.web() as web:
                web.begin("/stream.mjpg" + query)
                for _ in range(3):
                    self.witness.look("the stream", web.frame().whole)
        self.look_at_page(WIDTH // 2)

    def cancels(self):
        """Of each task, during an event, with a viewer, and as a film is begun."""
        with self.event(), self.web() as web:
            web.begin("/stream.mjpg").frame()
            self.take_series()
            for task in self.chance.sample(sorted(everything.TASKS), len(everything.TASKS)):
                self.cancel_and_start(task)
        self.await_web()
        self.await_film("prints", self.prints)

    def hook_for_each_picture(self):
        self.reload("[hook copy]\non = all")
        self.await_copy("hooks", self.call("snap")["id"])
        self.reload()

    def forced_profile(self):
        active = self.status()["profile"]["active"]
        self.call("profile", profile="none" if active else "night")
        self.await_profile(None if active else "night")
        self.take_for_a_spell()
        self.call("profile", profile="auto")
        self.await_profile(active)

    def requests(self):
        for _ in range(10):
            self.commit()
            self.acknowledged.add(self.call("snap", note="by hand")["id"])
        self.camctl("list", "--pending")
        self.call("doctor")

    def reload(self, more=""):
        self.drop_in.write_text(
            f"[camera]\nquality = {self.chance.randint(1, 3)}\n"
            f"[uplink nas]\ntimeout = {self.chance.randint(1, 3)}h\n"
            f"[store]\nmax_age = {self.chance.randint(2, 4)}d\n"
            f"[snapshot]\ninterval = {self.chance.randint(1, 2)}ms\n{more}\n")
        self.call("reload")

    def bad_reload(self):
        self.drop_in.write_text("[camera]\nqualty = 1")
        self.assertIn("error", self.client.call("reload"))
        self.reload()

    # The calendar

    def await_profile(self, name):
        until(lambda: self.status()["profile"]["active"] == name)
        _, height = servers.size_of(pathlib.Path(self.call("snap")["path"]).read_bytes())
        self.assertEqual(height < HEIGHT, name == "night")

    def midnight(self, day):
        """The day before gets its film, and the budget begins anew."""
        before = self.status()["budget"]
        self.assertGreater(before["used"], self.uploaded_bytes - self.uploaded_by_midnight)
        self.camd.send_signal(signal.SIGRTMIN)
        budget = until(lambda: (now := self.status()["budget"])["resets"][:10]
                       > before["resets"][:10] and now)
        self.assertLess(budget["used"], before["used"])
        self.await_profile("night")
        self.await_copy("hooks", self.await_film("daily", day)["id"])
        self.uploaded_by_midnight = self.uploaded_bytes

    def noon(self):
        self.camd.send_signal(signal.SIGRTMIN)
        self.await_profile(None)

    def tight_budget(self):
        """At noon, backlogs may have used just under half of it, and requests over 60%."""
        until(lambda: self.status()["budget"]["used"] > 150000)
        self.cancel("snapshot")
        used = self.status()["budget"]["used"]
        self.reload(f"[network]\nbudget = {2 * used}B/day")
        self.call("start", tasks=["snapshot"])
        self.assertEqual(until(lambda: self.nas()["held"])["reason"], "budget")
        delivered = self.nas()["delivered"]
        self.take_for_a_spell()
        self.assertEqual(self.nas()["delivered"], delivered)
        self.assertIn("nas", self.call("commit")["delivered"])
        self.reload()

    # The whole

    def measure(self):
        process = pathlib.Path(f"/proc/{self.camd.pid}")
        status = (process / "status").read_text()
        with open(self.folder / "heap") as gauge:
            heap = int(until(gauge.readline))
        return {"KiB of heap": heap // 1024,
                "KiB of memory": int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
                "descriptors": len(os.listdir(process / "fd")),
                "threads": len(os.listdir(process / "task")),
                "KiB of index": (self.store / "index.db").stat().st_size // 1024,
                "KiB of its log": (self.store / "index.db-wal").stat().st_size // 1024}

    def sample(self):
        """With the schedule stopped and the connections made, so that samples compare."""
        self.cancel("snapshot")
        self.commit()
        self.call("flush", retry=True)
        until(lambda: not any(re.match(r"(commit|event|send|snap|store):|hook:.*:", name)
                              for name in self.task_names()))
        self.look_at_broker()
        self.look_at_files()
        # No fault of these should fail a task. The log says which has, and why.
        self.assertEqual(self.status()["restarts"], 0, self.log[self.log_checked:])
        self.log_checked = len(self.log)
        self.samples.append(self.measure())
        with contextlib.suppress(AssertionError):
            until(self.has_settled)
        for name, (early, late) in self.peaks().items():
            self.assertLessEqual(late, early + LEEWAY[name], f"{name}: {self.samples[-9:]}")
        self.call("start", tasks=["snapshot"])

    def has_settled(self):
        """A heartbeat or a frame may be under way, so a sample is the least of several readings."""
        for _ in range(3):
            time.sleep(0.02)
            self.samples[-1] = {name: min(value, self.samples[-1][name])
                                for name, value in self.measure().items()}
        return all(late <= early + LEEWAY[name] for name, (early, late) in self.peaks().items())

    def peaks(self):
        halves = self.samples[:self.days // 2], self.samples[self.days // 2:]
        return {name: [max((sample[name] for sample in half), default=0) for half in halves]
                for name in LEEWAY}

    def begin_year(self):
        self.camera = self.peer(Camera(WIDTH, HEIGHT))
        self.uploaded_by_midnight = 0
        os.mkfifo(self.folder / "heap")
        preloads = [str(harness.BUILD / f"tests/soak/{name}.so")
                    for name in ("heap-gauge", "skip-hours")]
        self.start(f"store.max_size={KEPT * (len(self.camera.empty) + TAGS)}B",
                   f"uplink.site.width={WIDTH // 2}", f"uplink.phone.width={WIDTH // 2}",
                   "motion.rate=20", "motion.min_duration=100ms", "motion.before=300ms",
                   "motion.after=100ms", "motion.spacing=0", "web.stream_rate=30",
                   environment={"LD_PRELOAD": " ".join(preloads),
                                "HEAP_GAUGE": self.folder / "heap"})
        self.await_web()

    def befall(self, happenings):
        for happening in happenings:
            self.tally[happening.__name__] += 1
            happening()
            self.cancel("snapshot")  # or the uplink would hardly gain on it
            self.call("flush", retry=True)
            self.call("start", tasks=["snapshot"])

    def runTest(self):
        happenings = [self.outage, self.hung_server, self.refusals, self.damaged_frames,
                      self.missing_camera, self.hung_camera, self.cancelled_uplinks, self.visit,
                      self.viewers, self.cancels, self.hook_for_each_picture,
                      self.forced_profile, self.requests, self.reload, self.bad_reload]
        self.begin_year()
        for _ in range(REMEMBERED):
            self.commit()
        self.reload()
        for day in range(1, self.days + 1):
            self.chance.shuffle(happenings)
            self.midnight(day)
            self.befall(happenings[:6])
            self.noon()
            # A film comes last, so that each sample has the buffers of its connection.
            self.befall([self.tight_budget, *happenings[6:], self.print_job])
            while self.taken() < day * PER_DAY:
                self.befall([self.calm])
            self.sample()
            for peer in self.camera, self.server, self.site, self.monitor:
                del peer.connections[:-8]
            if day % 30 == 0:
                print(f"Day {day}: {self.samples[-1]}", flush=True)
        self.judge()

    def judge(self):
        status = self.finish_and_judge()
        print(f"{dict(self.tally)}\n{status['motion']['events']:,} motion events, "
              f"{self.prints:,} series, {len(self.events['profile']):,} switches of profile.")

        print("| at most | first half | second half |\n|---|---|---|")
        for name, (early, late) in self.peaks().items():
            print(f"| {name} | {early:,} | {late:,} |")

        self.assertEqual(len(self.films_of("daily")), self.days)
        self.assertEqual(len(self.films_of("prints")), self.prints)
        self.assertLess(status["store"]["pictures"], 2 * KEPT)
        self.assertEqual([film["stored"] for film in status["films"]], [2, 2])


class WithoutMask(Soak):
    """Shows that the witness would find the marker at each place."""

    mask = []

    def runTest(self):
        self.begin_year()
        self.reload()
        self.befall([self.visit, self.print_job, self.viewers])
        self.sample()
        self.assertEqual({place: self.witness.unmasked[place] for place in everything.PLACES},
                         {place: self.witness.seen[place] or 1 for place in everything.PLACES})


if __name__ == "__main__":
    if len(sys.argv) != 3 or int(sys.argv[1]) < 4:
        sys.exit(__doc__)
    tests = [test(*map(int, sys.argv[1:])) for test in (WithoutMask, Soak)]
    result = unittest.TextTestRunner(failfast=True).run(unittest.TestSuite(tests))
    sys.exit(not result.wasSuccessful())
