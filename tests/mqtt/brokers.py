"""Debian's mosquitto on loopback, ports that hang, and a client that sees every message."""

import contextlib
import getpass
import json
import os
import pathlib
import signal
import socket
import struct
import subprocess
import sys
import threading

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "e2e"))

import harness  # noqa: E402

until = harness.until
SYN_SENT = "02"


def silent_port(test, connects=True):
    """A listener that never accepts. With its queue full, the kernel does not answer either."""
    listener = test.enterContext(socket.create_server(("127.0.0.1", 0), backlog=64 * connects))
    if not connects:
        test.enterContext(socket.create_connection(listener.getsockname()))
    return listener.getsockname()[1]


class Broker:
    """`port` is for camd and has the `options`. The tests' own clients use `open_port`."""

    def __init__(self, test, *options):
        self.test = test
        self.port, self.open_port = test.reserve_port(), test.reserve_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.config = test.folder / "mosquitto.conf"
        self.log_path = test.folder / "mosquitto.log"
        self.config.write_text("\n".join([
            "per_listener_settings true", f"user {getpass.getuser()}", "set_tcp_nodelay true",
            f"listener {self.open_port} 127.0.0.1", "allow_anonymous true",
            f"listener {self.port} 127.0.0.1", "allow_anonymous true", *options, ""]))
        self.process = None
        test.addCleanup(self.kill)
        self.start()

    def start(self):
        command = [harness.find("mosquitto"), "-c", self.config]
        with open(self.log_path, "wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env={})
        until(lambda: " running" in self.log or self.process.poll() is not None)
        self.test.assertIn(" running", self.log)

    @property
    def log(self):
        return self.log_path.read_text()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def hang(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def client(self):
        client = Client(self.open_port)
        self.test.addCleanup(client.close)
        return client


def string(text):
    return struct.pack(">H", len(text.encode())) + text.encode()


def packet(kind, body):
    header, length = [kind], len(body)
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes([*header, length]) + body


class Client:
    """Speaks MQTT 3.1.1, and subscribes to everything."""

    def __init__(self, port):
        self.messages = []  # (topic, payload)
        self._syncs = 0
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.sendall(packet(0x10, string("MQTT") + b"\x04\x02\0\0" + string("")))
        self._socket.sendall(packet(0x82, b"\0\1" + string("#") + b"\0"))
        self._reader = threading.Thread(target=self._read)
        self._reader.start()
        self.sync()

    def _read(self):
        with self._socket.makefile("rb") as stream, contextlib.suppress(OSError, IndexError):
            while True:
                kind, length = stream.read(1)[0], 0
                for shift in range(0, 28, 7):
                    byte = stream.read(1)[0]
                    length |= (byte & 127) << shift
                    if byte < 128:
                        break
                body = stream.read(length)
                if kind >> 4 == 3:
                    end = 2 + int.from_bytes(body[:2], "big")
                    self.messages.append((body[2:end].decode(), body[end:]))

    def close(self):
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._reader.join()
        self._socket.close()

    def publish(self, topic, text, retain=False, times=1):
        self._socket.sendall(packet(0x30 | retain, string(topic) + text.encode()) * times)

    def sync(self):
        """Waits until the broker has dealt with all that this client has sent."""
        self._syncs += 1
        topic = f"sync/{id(self)}/{self._syncs}"
        self.publish(topic, "x")
        until(lambda: self.all(topic))

    def all(self, topic):
        return [payload for name, payload in list(self.messages) if name == topic]

    def last(self, topic):
        return (self.all(topic) or [None])[-1]

    def topics(self):
        return {name for name, _ in list(self.messages) if not name.startswith("sync/")}


class Test(harness.Test):
    """A test of a camd that is called "test"."""

    needs = ["MOSQUITTO"]  # as configure calls them

    def setUp(self):
        for library in self.needs:
            if f"#define HAVE_{library} " not in (harness.BUILD / "buildinfo.h").read_text():
                harness.missing(f"camd was built without {library}")
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))

    def serve(self, *options):
        self.broker = Broker(self, *options)
        self.client = self.broker.client()

    def go_online(self, *settings, **options):
        self.start(f"mqtt.url={self.broker.url}", *settings, **options)
        self.await_availability("online")

    def await_availability(self, word):
        until(lambda: self.client.last("camd/test/availability") == word.encode())

    def await_problem(self, *parts):
        problems = until(self.problems)
        for part in parts:
            self.assertIn(part, problems)

    def state(self):
        return json.loads(self.client.last("camd/test/state"))

    def images(self):
        return self.client.all("camd/test/image")

    def pictures(self):
        return [harness.servers.Picture(image) for image in self.images()]

    def process_file(self, name):
        return pathlib.Path(f"/proc/{self.camd.pid}/{name}")

    def threads(self):
        names = []
        for path in self.process_file("task").glob("*/comm"):
            with contextlib.suppress(OSError):  # it has ended
                names.append(path.read_text().strip())
        return sorted(names)

    def descriptors(self):
        kinds = []
        for path in self.process_file("fd").iterdir():
            with contextlib.suppress(OSError):  # it was closed
                kinds.append(os.readlink(path))
        return sorted(kinds)

    def sockets(self):
        return sum(kind.startswith("socket:") for kind in self.descriptors())

    def is_connecting(self, port):
        """Whether camd has sent that port a SYN, and waits for the answer."""
        own = self.descriptors()
        rows = map(str.split, self.process_file("net/tcp").read_text().splitlines())
        return any(row[2].endswith(f":{port:04X}") and row[3] == SYN_SENT
                   and f"socket:[{row[9]}]" in own for row in rows)

    def is_asleep(self):
        """A thread that spins is never seen asleep."""
        return all(path.read_text().rpartition(") ")[2].startswith("S")
                   for path in self.process_file("task").glob("*/stat"))

    def figure(self, name):
        """Sums a line of /proc's status over camd's threads."""
        return sum(int(line.split()[1]) for path in self.process_file("task").glob("*/status")
                   for line in path.read_text().splitlines() if line.startswith(name + ":"))


main = harness.main
