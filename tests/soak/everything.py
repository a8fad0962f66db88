"""A camd with everything on, and a witness at each place where its pictures can be seen."""

import collections
import contextlib
import os
import pathlib
import socket
import threading
import time
import zlib

import brokers
import harness
import marked
import servers
import visitor
from harness import until

# Those of the long-lived tasks that a user may cancel.
TASKS = {"snapshot", "motion", "stream", "profile", "uplink", "uplink:nas", "uplink:site",
         "uplink:phone", "film:daily", "film:prints", "hook:copy", "heartbeat", "web", "mqtt"}
PLACES = {"the store", "stored films", "the archive", "the archive's films", "the site", "MQTT",
          "a command's temporary file", "hooks", "hooks' films", "the stream", "snapshots",
          "thumbnails", "the public picture", "the page's films"}
CANCEL_TARGET_MS = 50


def id_of(path):
    return int(os.path.basename(path)[:9])


class Server(servers.Server):
    """Hands each whole upload to `take`, and keeps none."""

    def __init__(self, take):
        super().__init__()
        self.requests = collections.deque(maxlen=1)
        self.uploads = self
        self.take = take

    def append(self, upload):
        self.take(upload[0], upload[1].whole)


class Monitor(servers.Peer):
    def serve(self, request):
        request.rfile.read(int(request.headers.get("Content-Length", 0)))
        request.answer(200, b"OK")


class Test(harness.Test):
    mask = [marked.MASK]

    def setUp(self):
        super().setUp()
        for program in "cjpeg", "djpeg", "ffmpeg":
            harness.find(program)
        self.witness = marked.Witness()
        self.sums = {}  # of the pictures and films on the archive
        self.frames = {}  # of the films there
        self.replaced = []
        self.uploads = self.uploaded_bytes = 0
        self.acknowledged = set()
        self.events = collections.defaultdict(list)  # all but those of each picture
        self.copied = {"hooks": set(), "a command's temporary file": set()}
        self.cancels_ms = collections.defaultdict(list)
        self.worst_net_cancel = 0, None

        self.server = self.peer(Server(self.archive))
        self.site = self.peer(Server(lambda path, data: self.witness.look("the site", data)))
        self.monitor = self.peer(Monitor())
        self.broker = brokers.Broker(self)
        self.subscriber = self.broker.client()
        self.port = self.reserve_port()
        self.drop_in = self.folder / "camd.conf.d/changes.conf"
        self.drop_in.parent.mkdir()

    def archive(self, path, data):
        id = id_of(path)
        if path.endswith(".mp4"):
            self.frames[id] = self.witness.look("the archive's films", data)
        else:
            self.witness.look("the archive", data)
        if self.sums.setdefault(id, zlib.crc32(data)) != zlib.crc32(data):
            self.replaced.append(id)
        self.uploads += 1
        self.uploaded_bytes += len(data)

    def copy_to(self, place):
        """A command that leaves a copy of its file for look_at_copies()."""
        folder = self.folder / "copies" / place
        folder.mkdir(parents=True)
        return (f'test -z "$CAMD_PATH" || (cd "{folder}" && cp "$CAMD_PATH" .$$ && '
                'mv .$$ "$CAMD_FILE")')

    def configure(self, uplink=True):
        """In the file, so that the drop-in can override it."""
        super().configure()
        self.config.write_text(self.config.read_text() + f"""
            [network]
            budget = 100GB/day
            [motion]
            enabled = yes
            max_per_hour = none
            [profile night]
            hours = 00:00..06:00
            camera.crop = 0,0 100%x90%
            [film daily]
            every = day
            uplinks = nas
            length = 1s
            keep = 2
            [film prints]
            every = series
            uplinks = nas
            length = 1s
            keep = 2
            [uplink site]
            url = {self.site.url}webcam.jpg
            mode = latest
            only = schedule
            min_interval = 100ms
            [uplink phone]
            command = {self.copy_to("a command's temporary file")}
            only = motion
            per_event = best
            [hook copy]
            on = motion_end, film, series, profile, problem, resolved
            command = {self.copy_to("hooks")}
            [heartbeat]
            url = {self.monitor.url}
            interval = 1s
            [mqtt]
            url = {self.broker.url}
            min_interval = 200ms
            [web]
            listen = 127.0.0.1:{self.port}
            token = {visitor.TOKEN}
            public = latest
        """)

    def start(self, *settings, environment=None):
        super().start(*self.mask, *settings, environment=harness.at_full_priority(
            {"TZ": "UTC0", "TMPDIR": self.folder, **(environment or {})}))
        self.client = self.connect()
        watcher = self.connect()
        watcher.call("watch")
        watcher.socket.settimeout(None)
        self.addCleanup(watcher.socket.shutdown, socket.SHUT_RD)
        self.watching = threading.Thread(target=self.note_events, args=[watcher], daemon=True)
        self.watching.start()
        until(lambda: TASKS <= self.task_names())

    def note_events(self, watcher):
        for line in iter(watcher.receive, None):
            event = line.get("params", {})
            if event.get("event") in ("stored", "film"):
                self.acknowledged.add(event["id"])
            if event.get("event") in ("motion_end", "film", "profile", "series"):
                self.events[event["event"]].append(event)

    def task_names(self):
        return {task["name"] for task in self.call("tasks")["tasks"]}

    def status(self):
        return self.call("status")

    def nas(self):
        return next(uplink for uplink in self.status()["uplinks"] if uplink["name"] == "nas")

    def cancel(self, task):
        def queued_ms():
            """For how long camd's loop and this thread have waited for a processor."""
            return sum(int(pathlib.Path(f"/proc/{who}/schedstat").read_text().split()[1])
                       for who in (self.camd.pid, "thread-self")) / 1e6

        queued, began = queued_ms(), time.perf_counter()
        self.call("cancel", tasks=[task])
        took = 1000 * (time.perf_counter() - began)
        self.cancels_ms[task].append(took)
        self.worst_net_cancel = max(self.worst_net_cancel, (took - (queued_ms() - queued), task))

    def cancel_and_start(self, task):
        if task == "stream":  # It comes back by itself.
            until(lambda: task in self.task_names())
        self.cancel(task)
        if task != "stream":
            self.call("start", tasks=[task])

    def web(self):
        return contextlib.closing(visitor.Client("127.0.0.1", self.port, visitor.TOKEN))

    def fetch(self, path):
        with self.web() as web:
            answer = web.begin(path).answer()
        self.assertEqual(answer.status, 200, (path, answer.body[:300]))
        return answer.body

    def await_web(self):
        def answers():
            with contextlib.suppress(ConnectionError):
                return self.fetch("/api/status")
        until(answers)

    def films_of(self, name):
        return [film for film in self.events["film"] if film["film"] == name]

    def await_film(self, name, number):
        """Until that film of the section is on the archive, whole, and the same everywhere."""
        id = until(lambda: self.films_of(name)[number - 1:])[0]["id"]
        until(lambda: id in self.sums)
        film = self.call("get", id=id)
        self.assertEqual(self.frames[id], film["frames"])
        for place, data in {"stored films": pathlib.Path(film["path"]).read_bytes(),
                            "the page's films": self.fetch(f"/films/{id}.mp4")}.items():
            self.witness.look(place, data)
            self.assertEqual(zlib.crc32(data), self.sums[id])
        return film

    def await_copy(self, place, id):
        until(lambda: self.look_at_copies() or id in self.copied[place])

    def look_at_copies(self):
        for path in self.folder.glob("copies/*/[0-9]*"):
            place = path.parent.name
            self.witness.look(f"{place}' films" if path.suffix == ".mp4" else place,
                              path.read_bytes())
            self.copied[place].add(id_of(path))
            path.unlink()

    def look_at_page(self, width):
        id = self.call("snap", note="by hand")["id"]
        for place, path in {"thumbnails": f"/pictures/{id}.jpg?width={width}",
                            "snapshots": "/snapshot.jpg",
                            "the public picture": "/public/latest.jpg"}.items():
            self.witness.look(place, self.fetch(path))
        for path in "/", "/metrics", "/api/days", "/api/list?best=true", "/api/scene":
            self.fetch(path)

    def look_at_broker(self):
        messages = self.subscriber.messages
        for _ in range(len(messages)):
            topic, payload = messages.pop(0)
            if topic.endswith("/image") and payload:
                self.witness.look("MQTT", payload)

    def look_at_files(self):
        """At all in the folder, whatever its name, and at the deleted files that camd has open."""
        self.look_at_copies()
        for path in [*self.folder.rglob("*"), *pathlib.Path(f"/proc/{self.camd.pid}/fd").iterdir()]:
            with contextlib.suppress(FileNotFoundError):  # camd goes on
                if not path.is_file() or path.is_symlink() and path.stat().st_nlink > 0:
                    continue
                data = path.read_bytes()
                if path.suffix == ".jpg" and path.is_relative_to(self.store / "pictures"):
                    self.witness.look("the store", data)
                    self.assertEqual(self.sums.get(id_of(path), zlib.crc32(data)),
                                     zlib.crc32(data), path)
                else:
                    self.witness.search("other files", data)

    def finish_and_judge(self):
        """Stops camd, and returns its last status."""
        for task in "snapshot", "motion":
            self.cancel(task)
        until(lambda: not any(name.startswith(("event:", "store:")) for name in self.task_names()))
        self.acknowledged.add(self.call("commit")["id"])
        self.call("flush", retry=True)
        self.look_at_broker()
        self.look_at_files()
        status = self.status()
        self.stop()
        self.watching.join()

        print(f"{status['taken']:,} pictures were stored, and {len(self.events['film']):,} films. "
              f"{len(self.sums):,} were delivered, {self.uploads - len(self.sums):,} of them "
              f"twice. {status['store']['pictures']:,} pictures are kept.")
        print(f"The marker was in {self.witness.unmasked.total()} of {dict(self.witness.seen)}.")
        self.report_cancels(status)

        self.assertEqual(self.witness.unmasked, {})
        self.assertEqual(self.witness.damaged, {})
        self.assertEqual(PLACES - self.witness.seen.keys(), set())
        self.assertEqual(self.replaced, [])
        self.assertEqual(self.acknowledged - self.sums.keys(), set())
        self.assertEqual(len(self.sums) - len(self.frames), status["taken"])
        self.assertEqual(len(self.stored()), status["store"]["pictures"])
        self.assertEqual(TASKS - self.cancels_ms.keys(), set())
        self.assertGreater(status["heartbeat"]["sent"], 0)
        self.assertEqual(status["restarts"], 0)
        self.assert_store_is_tidy()
        self.assertEqual(list(self.store.glob("films/.draft*")), [])
        return status

    def report_cancels(self, status):
        """These are figures, and no verdict: a busy machine makes them as large as it likes."""
        times = sorted((ms, task) for task, each in self.cancels_ms.items() for ms in each)
        slow = collections.Counter(task for ms, task in times if ms > CANCEL_TARGET_MS)
        print(f"Of {len(times):,} cancels, the median took {times[len(times) // 2][0]:.1f} ms and "
              f"the worst {times[-1][0]:.1f} ms, for {times[-1][1]}. {slow.total()} took over "
              f"{CANCEL_TARGET_MS} ms{f': {dict(slow)}' if slow else ''}. "
              f"Less the wait for a processor, the worst took {self.worst_net_cancel[0]:.1f} ms, "
              f"for {self.worst_net_cancel[1]}. "
              f"The loop's longest stall was {status['longest_stall_ms']} ms.")
