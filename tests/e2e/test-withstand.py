"""Clients at their worst, and a camd that has no descriptors left.

Through each siege the schedule keeps time and memory stays bounded, and after it camctl works at
its first try. SIEGE_PICTURES in the environment makes each siege last longer.
"""

import contextlib
import json
import os
import pathlib
import re
import resource
import select
import socket
import sys
import threading

import harness
from harness import until

PICTURES = int(os.environ.get("SIEGE_PICTURES", 3))
MISSED_FOR_EACH_PICTURE = 10  # a loaded machine misses some; a starved schedule misses all
GROWTH_KIB = 48 * 1024

# Else AddressSanitizer would hold on to all that is freed.
NO_QUARANTINE = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"}


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def line(message):
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


class Siege(harness.Test):
    def begin_schedule(self):
        self.start("camera.source=pattern", "camera.resolution=32x32", "snapshot.interval=100ms",
                   uplink=False, environment=NO_QUARANTINE)
        self.process = pathlib.Path(f"/proc/{self.camd.pid}")
        self.clients = []
        self.await_pictures(1)
        self.before = self.ask("status")
        self.memory_before = self.peak_memory()

    def peak_memory(self):
        return int(re.search(r"VmHWM:\s*(\d+)", (self.process / "status").read_text())[1])

    def descriptors(self):
        return [int(name) for name in os.listdir(self.process / "fd")]

    def limit_descriptors(self, count):
        _, hard = resource.prlimit(self.camd.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(self.camd.pid, resource.RLIMIT_NOFILE, (count or hard, hard))

    def await_pictures(self, count):
        def stored():
            return len(list(self.store.glob("pictures/*/[0-9]*.jpg")))

        for number in range(stored() + 1, stored() + count + 1):
            until(lambda: stored() >= number)

    def await_unread(self, count):
        """Until camd has been stuck on that many clients. If it is slow, it drops the first."""
        stuck = set()

        def look():
            stuck.update(task["name"] for task in observer.call("tasks")["result"]["tasks"]
                         if task["waiting_on"] == "the client to read")
            return len(stuck)

        with contextlib.closing(self.connect()) as observer:
            while (before := len(stuck)) < count:
                until(lambda: look() > before)

    def assert_rests(self):
        """A loop that spins is never asleep."""
        for _ in range(5):
            until(lambda: (self.process / "stat").read_text().split()[2] == "S")

    def open(self, count, data=b""):
        """Connects clients that each send as much of `data` as camd takes at once."""
        clients = [self.connect() for _ in range(count)]
        for client in clients:
            client.socket.setblocking(False)
            with contextlib.suppress(OSError):
                client.socket.send(data)
            client.socket.settimeout(harness.PATIENCE)
        self.clients += clients
        return clients

    @contextlib.contextmanager
    def repeating(self, step):
        over = threading.Event()

        def repeat():
            while not over.is_set():
                step()

        thread = threading.Thread(target=repeat)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def flooding(self, *texts):
        """Sixty clients send these without end, and read whatever comes."""
        texts = [text * (1 + 65536 // len(text)) for text in texts]
        sockets = [client.socket for client in self.open(60)]
        unsent = {each: b"" for each in sockets}
        for each in sockets:
            each.setblocking(False)

        def step():
            readable, writable, _ = select.select(sockets, sockets, [], 0.1)
            for each in readable:
                self.received += len(each.recv(1 << 20))
            for each in writable:
                data = unsent[each] or texts[sockets.index(each) % len(texts)]
                unsent[each] = data[each.send(data):]

        self.received = 0
        return self.repeating(step)

    def assert_withstood(self, on_time=True):
        for client in self.clients:
            client.close()
        after = self.ask("status")
        taken = after["taken"] - self.before["taken"]
        missed = after["snapshot"]["missed"] - self.before["snapshot"]["missed"]
        growth = self.peak_memory() - self.memory_before
        print(f"{taken} taken, {missed} missed, {growth} KiB more, longest stall "
              f"{after['longest_stall_ms']} ms ... ", end="", file=sys.stderr)

        self.assertEqual((after["problems"], after["failed"]), ([], 0))
        if on_time:
            self.assertLessEqual(missed, MISSED_FOR_EACH_PICTURE * taken)
        self.assertLess(growth, GROWTH_KIB)
        self.assertLess(len(self.log.splitlines()), 10, self.log)
        self.camctl("snap")
        until(lambda: sum(name.startswith("client:") for name in self.tasks()) == 1)
        self.assert_rests()


class Clients(Siege):
    def setUp(self):
        super().setUp()
        self.begin_schedule()

    def test_a_flood_of_requests(self):
        with self.flooding(line(request("status")), line([request("tasks")] * 64),
                           line(request("list")), line({"jsonrpc": "2.0", "method": "tasks"})):
            until(lambda: self.received)
            self.await_pictures(PICTURES)
            self.camctl("status")
        self.assert_withstood()

    def test_a_flood_of_what_is_past_the_limits(self):
        with self.flooding(b"x", b"\n", b"\0\xff\n", b"[" * 60000 + b"\n", line([{}] * 20000),
                           line([1] * 65), line(request("snap", note="n" * 60000))):
            until(lambda: self.received)
            self.await_pictures(PICTURES)
            self.camctl("status")
        self.assert_withstood()

    def test_in_a_flood_of_pictures_the_schedule_gets_its_turn_at_the_camera(self):
        [watcher] = self.open(1, line(request("watch")))
        with self.flooding(line(request("snap")), line(request("commit", no_wait=True)),
                           line(request("flush")), line(request("snap", timeout_ms=1))):
            until(lambda: self.received)
            for _ in range(2):
                until(lambda: watcher.receive()["params"].get("trigger") == "schedule")
        self.assert_withstood(on_time=False)

    def test_a_flood_of_connections(self):
        def come_and_go():
            with socket.socket(socket.AF_UNIX) as client, contextlib.suppress(OSError):
                client.connect(str(self.socket))
                client.send(line(request("status")))

        with self.repeating(come_and_go):
            self.await_pictures(PICTURES)
        self.assert_withstood()

    def test_clients_that_never_read(self):
        with contextlib.closing(self.connect()) as client:
            for _ in range(20):
                client.call("snap", note="\1" * 1024)
        tasks = line(request("tasks"))
        # A socket holds only some hundred messages, however short they are.
        for count, data in [(2, line(request("status")) * 4000),
                            (20, line([request("list")] * 64) * 40),
                            (20, line(request("tasks", x=[{}] * 500)) + tasks * 1000),
                            (18, b"1\n" * 4000)]:
            self.open(count, data)
        self.await_unread(60)
        self.await_pictures(PICTURES)
        self.assert_rests()
        self.assert_withstood()

    def test_clients_that_stop_halfway(self):
        self.open(30, line(request("snap", note="n" * 60000))[:-10])
        for client in self.open(30, line(request("wait", task="snapshot"))):
            client.socket.shutdown(socket.SHUT_WR)
        self.await_pictures(PICTURES)
        self.assert_rests()
        self.assert_withstood()

    def test_the_idlest_of_64_clients_gives_way_and_a_busy_one_never(self):
        [watcher] = self.open(1, line(request("watch")))
        [idlest] = self.open(1, b'{"jsonrpc": ')
        self.await_pictures(2)
        others = self.open(62)
        self.assertIn("result", others[-1].call("status"))

        until(lambda: harness.run("camctl", "-s", self.socket, "list").returncode == 0)
        self.assertIn("was idle", idlest.receive()["error"]["message"])
        self.assertIsNone(idlest.receive())
        self.assertIn("result", others[0].call("status"))
        self.camctl("reload")
        until(lambda: watcher.receive()["params"]["event"] == "reloaded")
        self.assert_withstood()

    def test_a_watcher_that_never_reads_holds_up_neither_camd_nor_its_end(self):
        slow, _ = self.open(2, line(request("watch")))
        busy = self.connect()

        def make_events():
            for _ in range(100):
                busy.call("reload")

        until(lambda: make_events() or sum(task["waiting_on"] == "the client to read"
                                           for task in self.tasks().values()) == 2)
        make_events()
        self.await_pictures(PICTURES)
        self.assert_rests()
        self.assertLess(self.peak_memory() - self.memory_before, GROWTH_KIB)

        events = (slow.receive()["params"] for _ in range(10000))
        self.assertGreater(next(event for event in events if event["event"] == "gap")["missed"], 0)
        self.stop()


class Descriptors(Siege):
    def test_under_a_low_limit_clients_cannot_take_those_that_pictures_need(self):
        self.begin_schedule()
        self.limit_descriptors(max(self.descriptors()) + 20)
        *_, last = self.open(100, line(request("wait", task="snapshot")))
        self.assertIn("short of file descriptors", last.receive()["error"]["message"])
        self.await_pictures(PICTURES)
        self.assert_rests()
        self.assert_withstood()

    def test_with_none_left_status_answers_and_names_the_cause(self):
        self.begin_schedule()
        self.camctl("cancel", "snapshot")
        until(lambda: not [name for name in self.tasks() if name.startswith("store:")])
        highest = max(self.descriptors())
        # Watchers fill each gap below the limit.
        while not set(range(highest + 1)) <= set(self.descriptors()):
            self.open(1)[0].call("watch")
        self.open(1)[0].call("watch")
        self.limit_descriptors(min(set(range(1000)) - set(self.descriptors())))

        self.assertIn("Too many open files", self.camctl("snap", status=1).stderr)
        self.assertIn("Too many open files", self.problems())
        self.limit_descriptors(None)
        self.camctl("snap")

    def test_with_none_allowed_camd_rests_and_then_recovers(self):
        self.begin_schedule()
        self.limit_descriptors(3)
        waiting = self.begin("status")
        until(lambda: "Cannot accept a client: Too many open files" in self.log)
        until(lambda: re.search("Store .*Too many open files", self.log))
        self.assert_rests()

        self.limit_descriptors(None)
        self.finish(waiting, status=0)
        self.await_pictures(PICTURES)
        until(lambda: not self.problems())
        self.assertEqual(self.log.count("Cannot accept"), 1)
        self.stop()
        self.assert_store_is_tidy()


if __name__ == "__main__":
    harness.main()
