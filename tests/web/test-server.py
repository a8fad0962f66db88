"""The task "web": its life, its limits, and what it costs while nobody asks."""

import contextlib
import os
import pathlib
import re
import resource
import socket
import time

import visitor
from visitor import TOKEN, harness


def is_closed(connection):
    with contextlib.suppress(ConnectionResetError):
        while connection.recv(1 << 20):
            pass
    return True


class Test(visitor.Test):
    def holdings(self):
        """camd's threads by name, and its descriptors by kind, while camctl is not connected."""
        process = pathlib.Path(f"/proc/{self.camd.pid}")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return sorted([path.read_text().strip() for path in process.glob("task/*/comm")] +
                          [os.readlink(path).partition(":[")[0] for path in process.glob("fd/*")
                           if not os.readlink(path).startswith("/")])

    def wake_ups(self):
        return re.findall(r"ctxt_switches:.*",
                          pathlib.Path(f"/proc/{self.camd.pid}/status").read_text())

    def settled_holdings(self):
        with contextlib.closing(harness.Connection(self.socket)) as client:
            client.call("status")
            held = harness.until(self.holdings)
        held.remove("socket")
        return held


class Life(Test):
    def test_switched_off_or_cancelled_it_has_no_thread_and_no_socket(self):
        self.start(uplink=False)
        without = self.settled_holdings()
        self.assertEqual((without.count("socket"), without.count("camd-web")), (1, 0))
        self.assertNotIn("web", self.tasks())
        self.stop()

        self.serve(uplink=False)
        harness.until(lambda: "camd-web" in (self.holdings() or []))
        self.camctl("cancel", "web")
        harness.until(lambda: self.holdings() == without)

    def test_once_its_clients_have_left_it_does_not_wake(self):
        def sleeps_a_second():
            before = self.wake_ups()
            time.sleep(1)
            return self.wake_ups() == before

        self.serve(uplink=False)
        with contextlib.closing(self.client()) as viewer:
            viewer.begin("/stream.mjpg").frame()
        harness.until(sleeps_a_second)

    def test_a_cancel_closes_everything_and_a_start_brings_it_back(self):
        self.camera.size = 8_000_000
        self.serve(uplink=False)
        self.snap()
        stuck_viewer = self.client().begin("/stream.mjpg")
        harness.until(lambda: self.requests() == ["the client to read"])
        self.camera.hang()
        others = [self.client().begin(*request).sock for request in
                  [("/latest.jpg",), ("/stream.mjpg",), ("/api/commit", {}), ("/api/snap", {})]]
        others += [self.raw(), self.raw(b"GET / HT"),
                   self.raw(b"POST /api/snap HTTP/1.1\r\nHost: localhost\r\n"
                            b"Content-Length: 9\r\n\r\n{")]
        harness.until(lambda: len(self.requests()) == 4 and len(self.tasks().keys() & {
            "commit:2", "commit:3", "snap:2", "snap:3"}) == 2)

        self.camctl("cancel", "web")
        self.assertEqual([name[:4] for name in self.tasks() if name[-1].isdigit()
                          if not name.startswith("client")], ["comm"])
        self.assertTrue(all(map(is_closed, [stuck_viewer.sock, *others])))
        self.assertRaises(ConnectionRefusedError, self.raw)
        self.assertIn("web", self.problems())

        self.camera.resume()
        self.camctl("start", "web")
        self.await_listening(2)
        harness.until(lambda: self.visit("/api/status").json["store"]["pictures"] == 2)
        self.visit("/healthz")

    def test_a_shutdown_does_not_wait_for_viewers(self):
        self.serve()
        self.camera.hang()
        viewer = self.client().begin("/stream.mjpg")
        harness.until(lambda: self.camera.held)
        self.stop()
        self.assertTrue(is_closed(viewer.sock))

    def test_a_port_in_use_is_a_problem_until_it_is_free(self):
        with socket.create_server(("127.0.0.1", self.port)):
            self.start(f"web.listen={self.port}")
            self.assertRegex(harness.until(self.problems),
                             f"127.0.0.1:{self.port}: Address already in use.*listen in")
            self.snap()
        self.await_listening()
        harness.until(lambda: self.visit("/healthz", status=None).status == 200)

    def test_a_program_that_is_just_starting_does_not_keep_the_port(self):
        hold = self.folder / "hold"
        os.mkfifo(hold)
        self.serve("hook.note.command=true", "hook.note.on=stored",
                   environment=harness.preloading("hold-start", {"HOLD_START": hold}))
        self.snap()
        with open(hold, "w"):
            self.camctl("cancel", "web")
            self.camctl("start", "web")
            harness.until(lambda: self.log.count("page is at") == 2 or "in use" in self.log)
            self.assertNotIn("in use", self.log)
            self.visit("/healthz", status=None)

    def test_a_reload_switches_it_on_changes_the_token_and_switches_it_off(self):
        self.start()
        drop_in = self.folder / "camd.conf.d/web.conf"
        drop_in.parent.mkdir()
        drop_in.write_text(f"[web]\nlisten = {self.port}\n")
        self.connect().call("reload")
        self.await_listening()
        viewer = self.client().begin("/stream.mjpg")
        viewer.frame()

        drop_in.write_text(f"[web]\nlisten = {self.port}\ntoken = {TOKEN}\n")
        self.connect().call("reload")
        self.await_listening(2)
        self.assertTrue(is_closed(viewer.sock))
        self.visit("/healthz", status=401)
        self.visit("/healthz", token=TOKEN)

        drop_in.unlink()
        self.connect().call("reload")
        self.assertRaises(ConnectionRefusedError, self.raw)
        self.assertEqual(("web" in self.tasks(), self.problems()), (False, ""))

    def test_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this machine has no IPv6")
        self.serve("web.listen=[::1]:0")
        self.assertEqual(self.host, "::1")
        self.visit("/api/snap", {}, headers={"Origin": f"http://[::1]:{self.port}"})


class Limits(Test):
    def test_a_request_that_is_too_large_is_refused_unread(self):
        self.serve()
        start = b"POST /api/snap HTTP/1.1\r\nHost: localhost\r\n"
        for request, status in [(start + b"Content-Length: 16385\r\n\r\n", 413),
                                (start + b"Content-Length: 99999999999999\r\n\r\n", 413),
                                (start + b"Transfer-Encoding: chunked\r\n\r\n", 411),
                                (start + b"X: " + b"x" * 40000, 431),
                                (b"GET /" + b"x" * 40000, 414)]:
            self.assertEqual(self.raw(request).recv(12), b"HTTP/1.1 %d" % status)
        self.assertTrue(is_closed(self.raw(b"\x16\x03\x01\x00nonsense\r\n\r\n")))
        self.assertEqual(self.visit("/api/snap", b"{}".ljust(16384)).json["id"], 1)

    def test_silent_connections_make_way_and_a_viewer_does_not(self):
        self.serve(token=TOKEN)
        viewer = self.client().begin("/stream.mjpg")
        viewer.frame()
        self.camera.hang()
        silent = []
        for _ in range(6):
            silent += [self.raw(b"GET /") for _ in range(25)]
            self.visit("/healthz")
        self.assertTrue(all(map(is_closed, silent[:150 - 127])))
        self.assertEqual(len(self.requests()), 1)

    def test_past_the_limit_of_waiting_requests_health_still_answers(self):
        self.serve()
        waiters = [self.client().begin("/api/wait", {"task": "uplink"}) for _ in range(48)]
        harness.until(lambda: len(self.requests()) == 48)
        self.assertIn("48 requests", self.visit("/api/snap", {}, status=503).text)
        self.visit("/healthz")
        waiters[0].close()
        harness.until(lambda: self.visit("/api/snap", {}, status=None).status == 200)

    def test_without_descriptors_it_pauses_and_then_serves(self):
        self.serve()
        control = self.connect()
        control.call("status")
        limits = resource.prlimit(self.camd.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(self.camd.pid, resource.RLIMIT_NOFILE, (16, limits[1]))
        for _ in range(16):
            self.raw()
        client = self.client().begin("/api/tasks")
        harness.until(lambda: "descriptors or memory" in str(control.call("tasks")))
        resource.prlimit(self.camd.pid, resource.RLIMIT_NOFILE, limits)
        self.assertEqual(client.answer().status, 200)


harness.main()
