"""cuts-replay.py LOG POINTS
Cuts the power at POINTS places in a log of cuts-record.py's. Each time it lets e2fsck replay the
journal, copies the store out with debugfs, and starts camd on it. It needs no root.
"""

import collections
import itertools
import os
import random
import shutil
import subprocess
import sys

import cuts
import harness
import marked
import servers
from harness import until


def id_of(name):
    return int(name[:9])


def marks(entries, kind):
    return [entry[1:] for entry in entries if entry[0] == kind]


def choose_points(entries, count):
    """A point is how many entries came before the cut. Most are at a barrier, some between two."""
    writes = [index for index in range(entries.index(["mounted"]), len(entries))
              if isinstance(entries[index], cuts.Write)]
    barriers = [index + 1 for index in writes if entries[index].is_barrier]
    others = [index + 1 for index in writes if not entries[index].is_barrier]
    chance = random.Random(1)
    points = chance.sample(barriers, min(count * 3 // 4, len(barriers)))
    print(f"Cutting at {len(points)} of {len(barriers)} barriers, "
          f"and after {count - len(points)} of {len(others)} other writes.", flush=True)
    return sorted(points + chance.sample(others, count - len(points)))


class Cut(harness.Test):
    longMessage = False

    def __init__(self, entries):
        super().__init__()
        self.entries = entries
        self.digests = {name: digest for name, digest, _ in marks(entries, "content")}
        self.sizes = {name: int(size) for name, _, size in marks(entries, "content")}
        self.witness = marked.Witness()
        self.client = None
        self.tally = collections.Counter()

    def setUp(self):
        super().setUp()
        self.camera = self.peer(marked.Camera(*cuts.FRAME))
        self.phone = self.peer(servers.Server())

    def recover(self, disk):
        image = self.folder / "image"
        image.write_bytes(disk)
        check = subprocess.run(["e2fsck", "-fp", image], capture_output=True, text=True)
        self.assertLess(check.returncode, 4, check.stdout)
        shutil.rmtree(self.store, ignore_errors=True)
        subprocess.run(["debugfs", "-R", "rdump /store .", image], cwd=self.folder, check=True,
                       capture_output=True)

    def judge(self, point):
        # The disk is the same until the next write, so it must bear the worst of that span.
        quiet = list(itertools.takewhile(lambda entry: not isinstance(entry, cuts.Write),
                                         self.entries[point:]))
        self.before = self.entries[:point]
        self.promises = self.before + quiet
        later = self.entries[point + len(quiet):]
        # What the limit had deleted by the next look may be gone.
        looks = marks(later[later.index(["looking"]):], "kept") if ["looking"] in later else []
        self.kept = set(map(int, (looks or marks(self.entries, "kept")[-1:])[0]))

        self.server.uploads.clear()
        self.phone.uploads.clear()
        self.start(*cuts.settings(self), environment=harness.at_full_priority())
        self.client = self.connect()
        self.call("flush")
        self.judge_series()
        self.judge_films()
        self.judge_pictures()
        self.judge_events()
        self.judge_budget()
        self.assertEqual(self.call("status")["problems"], [], self.log)
        self.assertNotIn("index", self.log, self.log)
        self.assertEqual(self.witness.unmasked, {}, "the marker shows")

    def judge_series(self):
        """It is the last that was confirmed, or the one that was being asked for. This stops it."""
        stopped = self.call("series", action="stop")["stopped"]
        allowed = [(marks(self.promises, kind) or [[""]])[-1][0] for kind in ("series", "asked")]
        self.assertIn(stopped["name"] if stopped else "", allowed, "the wrong series is open")
        self.tally["with a series open"] += bool(stopped)

        series, names = "", {}
        for kind, *words in (entry for entry in self.entries if isinstance(entry, list)):
            series = words[0] if kind == "series" else series
            if kind == "stored":
                names[id_of(words[0])] = series or None
        for picture in self.call("list", trigger="request")["pictures"]:
            self.assertEqual(picture["series"], names[picture["id"]], f"{picture}: wrong series")

    def judge_films(self):
        """Each series has just one, from before the cut or made now."""
        counts = collections.Counter(each["series"] for each in self.call("list")["pictures"])
        del counts[None]

        def listed():
            return self.call("list", films=True)["films"]

        until(lambda: counts.keys() <= {film["series"] for film in listed()})
        self.call("flush")
        films = {os.path.basename(film["path"]): film for film in listed()}
        files = [path for path in self.store.glob("films/**/*")
                 if path.is_file() and path.suffix != ".facts"]
        self.assertEqual(sorted(path.name for path in files), sorted(films), f"{files} are there")
        self.assertEqual(len({film["series"] for film in films.values()}), len(films),
                         "a series has two films")
        for name, in marks(self.promises, "film"):
            self.assertIn(name, films, f"{name} is lost")
        for path in files:
            film, content = films[path.name], harness.picture(path)
            self.assertEqual(self.witness.look("films", content.whole), film["frames"],
                             f"{path.name} is damaged")
            self.assertTrue([path.name] in marks(self.before, "received")
                            or self.server.files.get(path.name) == content,
                            f"{path.name} is no longer owed")
            is_new = [path.name] not in marks(self.entries, "film")
            self.tally["with a film made anew" if is_new else "with a film kept"] += 1

    def judge_pictures(self):
        promised = [name for name, in marks(self.promises, "stored")]
        received = {name for name, in marks(self.before, "received")}
        listed = self.call("list")["pictures"]
        stored = self.stored()
        sent = {name: each for name, each in self.server.files.items() if name.endswith(".jpg")}

        for name, content in [*stored.items(), *sent.items(), *self.phone.files.items()]:
            self.assertTrue(cuts.digest(content) == self.digests[name], f"{name} is damaged")
            self.assertTrue(self.witness.look("pictures", content.whole), f"{name} is no picture")
        for name in promised:
            self.assertTrue(name in stored or id_of(name) not in self.kept, f"{name} is lost")
        for name in [*promised, *stored]:
            self.assertTrue(name in received or name in sent, f"{name} is no longer owed")
        self.assertEqual([os.path.basename(each["path"]) for each in listed], sorted(stored))
        self.assert_store_is_tidy()
        films = [name for name, in marks(self.promises, "film")]
        self.assertGreater(id_of(self.snap()[0].name),
                           max(map(id_of, [*promised, *films, *received, *stored]), default=0))

    def judge_events(self):
        """One that the cut broke off has ended, with a best picture that the phone gets."""
        bests = {int(event): int(best) for event, best in marks(self.promises, "ended")}
        pictures = self.call("list", trigger="motion")["pictures"]
        for event in {picture["event"] for picture in pictures} - bests.keys():
            best = [each["id"] for each in pictures if each["event"] == event and each["best"]]
            self.assertEqual(len(best), 1, f"event {event} has the best pictures {best}")
            bests[event] = best[0]
            self.tally["during an event"] += 1
        rung = {id_of(name) for name, in marks(self.before, "rang")}
        rung |= set(map(id_of, self.phone.files))
        self.assertEqual(rung, set(bests.values()), f"the phone has {rung}, for {bests}")
        for picture in pictures:
            self.assertEqual(picture["best"], picture["id"] == bests[picture["event"]],
                             f"{picture} is not as its event ended")

    def judge_budget(self):
        """The count has all that the servers had got, and little more."""
        self.call("flush")
        status = self.call("status")
        counted = status["budget"]["used"] - sum(each["traffic"] for each in status["uplinks"])
        sizes = [self.sizes[name] for kind in ("received", "rang")
                 for name, in marks(self.before, kind)]
        self.assertGreaterEqual(counted, sum(size for size in sizes if size >= cuts.SYNCED_CLAIM),
                                f"the budget has counted {counted} of {sum(sizes)} bytes")
        self.assertLess(counted, 1.2 * sum(sizes) + 6 * max(self.sizes.values()),
                        f"the budget has counted {counted} for {sum(sizes)} bytes")

    def search_writes(self):
        """All that ever reached the disk, and then a frame as the camera gives it."""
        self.witness.search("the disk", b"".join(
            entry.data for entry in self.entries if isinstance(entry, cuts.Write)))
        self.assertEqual(self.witness.unmasked, {}, "the marker has reached the disk")
        control = marked.Witness()
        control.search("the disk", bytes(512) + self.camera.empty)
        self.assertTrue(control.unmasked, "the search cannot find the marker")

    def survives(self, disk, point):
        try:
            self.recover(disk)
            self.judge(point)
            return True
        except AssertionError as failure:
            print(f"FAIL: a cut after entry {point}: {failure}", flush=True)
            return False
        finally:
            if self.camd:
                self.kill()
            if self.client:
                self.client.close()


def main(path, count):
    with open(path, "rb") as log:
        entries = list(cuts.read_log(log))
    points = choose_points(entries, int(count))
    disk = bytearray(cuts.DISK_SIZE)
    cut = Cut(entries)
    failures = 0

    cut.setUp()
    try:
        cut.search_writes()
        for done, point in itertools.pairwise([0, *points]):
            for write in entries[done:point]:
                if isinstance(write, cuts.Write):
                    disk[write.offset:write.offset + len(write.data)] = write.data
            failures += not cut.survives(disk, point)
    finally:
        cut.doCleanups()
    print(f"{len(cut.digests)} pictures and films, {len(points)} power cuts, {failures} failed. "
          f"{dict(cut.tally)}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
