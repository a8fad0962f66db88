"""Pushes a picture for each minute of so many days through one camd, as fast as it takes them, with
seeded faults. Each must be delivered, and camd must not grow.

  soak.py DAYS SEED
"""

import collections
import os
import pathlib
import random
import re
import sys
import threading
import time
import unittest
import zlib

import harness
import servers
from harness import until

PER_DAY = 1440
KEPT = 2000  # pictures that max_size has room for, beside those that are owed
REMEMBERED = 256  # commits whose outcome camd keeps
SPELL = 200  # pictures for which a fault lasts, at most

# How much more than in its first half camd may have in the second. Memory goes up and down by some
# 400 KiB as malloc returns the top of its heap; over a year this allows 2 bytes a picture.
LEEWAY = {"KiB of memory": 512, "descriptors": 0, "threads": 0, "KiB of index": 64,
          "KiB of its log": 64}


class Camera(servers.Peer):
    """Each frame bears its number. It keeps none."""

    def __init__(self):
        self.count = 0
        self.fault = None
        super().__init__()
        self.requests = collections.deque(maxlen=1)

    def serve(self, request):
        if not self._pass_gate(request):
            return
        self.count += 1
        frame = servers.jpeg(f"frame {self.count}")
        if self.fault == "damage" and self.count % 2:
            frame = frame[:-3]
        request.answer(404 if self.fault == "error" else 200, frame, {"Content-Type": "image/jpeg"})


class Archive(servers.Server):
    """Checks each picture, and keeps only its sum."""

    def __init__(self):
        super().__init__()
        self.requests = collections.deque(maxlen=1)
        self.uploads = self
        self.sums = {}
        self.count = 0
        self.damaged = []

    def append(self, upload):
        path, picture = upload
        id = int(path.rpartition("/")[2][:9])
        label = re.search(rb"frame \d+", picture)
        checksum = zlib.crc32(picture.whole)
        if (not label or picture != servers.jpeg(label[0].decode())
                or self.sums.setdefault(id, checksum) != checksum):
            self.damaged.append(id)
        self.count += 1


class Soak(harness.Test):
    def __init__(self, days, seed):
        super().__init__("run_days")
        self.days = days
        self.chance = random.Random(seed)
        self.acknowledged = set()
        self.samples = []
        self.tally = collections.Counter()

    def taken(self):
        return self.call("status")["taken"]

    def take_for_a_spell(self):
        goal = self.taken() + self.chance.randint(1, SPELL)
        until(lambda: self.taken() >= goal or time.sleep(0.02))

    def fail_for_a_spell(self):
        goal = self.call("status")["failed"] + self.chance.randint(1, 3)
        until(lambda: self.call("status")["failed"] >= goal)

    def commit(self):
        self.acknowledged.add(self.call("commit")["id"])

    def note_stored(self, watcher):
        for line in iter(watcher.receive, None):
            if line.get("params", {}).get("event") == "stored":
                self.acknowledged.add(line["params"]["id"])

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
        self.call("cancel", tasks=["snapshot"])
        self.camera.resume()
        self.call("start", tasks=["snapshot"])

    def cancels(self):
        self.call("cancel", tasks=["uplink"])
        self.take_for_a_spell()
        self.call("start", tasks=["uplink"])

    def requests(self):
        for _ in range(20):
            self.commit()
            self.acknowledged.add(self.call("snap", note="by hand")["id"])
        self.camctl("list", "--pending")
        self.call("doctor")

    def reload(self):
        self.drop_in.write_text(
            f"[camera]\nquality = {self.chance.randint(1, 3)}\n"
            f"[uplink nas]\ntimeout = {self.chance.randint(1, 3)}h\n"
            f"[store]\nmax_age = {self.chance.randint(1, 3)}d\n"
            f"[snapshot]\ninterval = {self.chance.randint(1, 2)}ms\n")
        self.call("reload")

    def bad_reload(self):
        self.drop_in.write_text("[camera]\nqualty = 1")
        self.assertIn("error", self.client.call("reload"))
        self.reload()

    def sample(self):
        """With the schedule stopped and both connections made, so that samples compare."""
        self.call("cancel", tasks=["snapshot"])
        self.commit()
        self.call("flush", retry=True)
        process = pathlib.Path(f"/proc/{self.camd.pid}")
        until(lambda: len(self.call("tasks")["tasks"]) == self.task_count)
        status = (process / "status").read_text()
        self.samples.append({
            "KiB of memory": int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
            "descriptors": len(os.listdir(process / "fd")),
            "threads": len(os.listdir(process / "task")),
            "KiB of index": (self.store / "index.db").stat().st_size // 1024,
            "KiB of its log": (self.store / "index.db-wal").stat().st_size // 1024})
        self.call("start", tasks=["snapshot"])

    def begin_year(self):
        self.camera = self.peer(Camera())
        self.server = self.peer(Archive())
        self.drop_in = self.folder / "camd.conf.d/soak.conf"
        self.drop_in.parent.mkdir()
        self.start(f"store.max_size={KEPT * 500}B")
        self.client = self.connect()
        watcher = self.connect()
        watcher.call("watch")
        watcher.socket.settimeout(None)
        self.task_count = len(self.call("tasks")["tasks"])
        self.watching = threading.Thread(target=self.note_stored, args=[watcher], daemon=True)
        self.watching.start()
        for _ in range(REMEMBERED):
            self.commit()
        self.reload()

    def run_days(self):
        happenings = [self.calm, self.calm, self.outage, self.hung_server, self.refusals,
                      self.damaged_frames, self.missing_camera, self.hung_camera, self.cancels,
                      self.requests, self.reload, self.bad_reload]
        self.begin_year()
        for day in range(1, self.days + 1):
            while self.taken() < day * PER_DAY:
                for happening in self.chance.sample(happenings, len(happenings)):
                    self.tally[happening.__name__] += 1
                    happening()
                    self.call("flush", retry=True)
            self.sample()
            for peer in self.camera, self.server:
                del peer.connections[:-4]
            if day % 30 == 0:
                print(f"Day {day}: {self.samples[-1]}", flush=True)
        self.judge()

    def judge(self):
        self.call("cancel", tasks=["snapshot"])
        self.commit()
        self.call("flush", retry=True)
        status = self.call("status")
        self.stop()
        self.watching.join()
        taken = status["taken"]
        print(f"{taken:,} pictures were stored, and {len(self.server.sums):,} delivered; "
              f"{self.server.count - len(self.server.sums):,} of them twice. "
              f"{status['store']['pictures']:,} are kept.\n{dict(self.tally)}")

        half = len(self.samples) // 2
        print("| at most | first half | second half |\n|---|---|---|")
        peaks = {name: [max(sample[name] for sample in samples)
                        for samples in (self.samples[:half], self.samples[half:])]
                 for name in LEEWAY}
        for name, (early, late) in peaks.items():
            print(f"| {name} | {early:,} | {late:,} |")

        self.assertEqual(self.server.damaged, [])
        self.assertEqual(self.acknowledged - self.server.sums.keys(), set())
        self.assertEqual(len(self.server.sums), taken)
        self.assertLess(status["store"]["pictures"], 2 * KEPT)
        self.assertEqual(len(self.stored()), status["store"]["pictures"])
        self.assert_store_is_tidy()
        for name, (early, late) in peaks.items():
            self.assertLessEqual(late, early + LEEWAY[name], name)


if __name__ == "__main__":
    if len(sys.argv) != 3 or int(sys.argv[1]) < 4:
        sys.exit(__doc__)
    result = unittest.TextTestRunner().run(Soak(*map(int, sys.argv[1:])))
    sys.exit(not result.wasSuccessful())
