"""The count of traffic against an interface's own. It needs root: the test and its servers run in
one new network namespace, and camd in another, with a virtual Ethernet cable between them."""

import os
import pathlib
import subprocess
import sys

import harness
import proxy
import servers
from harness import find, until

SERVERS, CAMERA = "192.0.2.1", "192.0.2.2"
IS_INSIDE = os.environ.get("CAMD_OWN_NETWORK") == "1"

# No socket sees ARP, or the packets that a server had under way when camd closed the connection. A
# refusal that comes before the picture has left takes so few bytes that these can pass 5%.
UNSEEN_BYTES = 600

if IS_INSIDE:
    proxy.BACK = SERVERS

import daemons  # noqa: E402
import destinations  # noqa: E402
from daemons import tool  # noqa: E402


class Mosquitto(daemons.Daemon):
    def __init__(self, folder):
        super().__init__(folder)
        (folder / "mosquitto.conf").write_text(
            f"user root\nlistener {self.port} {SERVERS}\nallow_anonymous true\n")
        self.command = ["mosquitto", "-c", folder / "mosquitto.conf"]


@destinations.for_each("http", "https", "webdav_nginx", "s3", "ftp", "ftp_tls", "sftp")
class Meter(destinations.Test):
    def setUp(self):
        if not IS_INSIDE:
            harness.missing("only root can make a network namespace")
        super().setUp()
        holder = self.enterContext(subprocess.Popen(
            [find("unshare"), "--net", "sh", "-c", "echo; read -r line"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        holder.stdout.readline()
        self.inside = [find("nsenter"), "--net", f"--target={holder.pid}"]
        self.statistics = pathlib.Path(f"/proc/{holder.pid}/net/dev")

        tool("ip", "link", "set", "lo", "up")
        tool("ip", "link", "add", "near", "type", "veth", "peer", "far", "netns", str(holder.pid))
        self.addCleanup(tool, "ip", "link", "delete", "near")
        # Packets cross it one by one, as on a wire, and it has no chatter of IPv6.
        for prefix, name, address in ([], "near", SERVERS), (self.inside, "far", CAMERA):
            tool(*prefix, "ip", "link", "set", name, "gso_max_segs", "1", "addrgenmode", "none")
            tool(*prefix, "ip", "address", "add", f"{address}/24", "dev", name)
            tool(*prefix, "ip", "link", "set", name, "up")

    def start_far_away(self, size, *settings):
        (self.folder / "frame").write_bytes(servers.jpeg("frame", size))
        self.configure(uplink=False)
        arguments = self.arguments("network.budget=1000GB/month", "camera.source=command",
                                   f"camera.command=cat {self.folder}/frame", *settings)
        with open(self.log_path, "wb") as log:
            self.camd = subprocess.Popen([*self.inside, harness.BUILD / "camd", *arguments],
                                         stdout=log, stderr=log, env=harness.ENVIRONMENT)
        until(lambda: "is ready" in self.log)

    def interface_bytes(self):
        fields = self.statistics.read_text().partition("far:")[2].split()
        return int(fields[0]) + int(fields[8])

    def assert_count_is_true(self):
        """From the file, which has the connections' ends too."""
        self.stop()
        counted = int((self.store / "traffic").read_text().partition("used")[2].split()[0])
        real = self.interface_bytes()
        print(f"{counted / real:.3f} of {real} bytes", end=" ", file=sys.stderr)
        self.assertAlmostEqual(counted, real, delta=max(0.05 * real, UNSEEN_BYTES))

    def deliver(self, protocol, size):
        self.start_far_away(size, *self.serve(protocol))
        self.snap(8)
        self.camctl("flush")
        self.camctl("doctor")
        self.camctl("commit")
        self.assert_count_is_true()

    def check_pictures(self, protocol):
        self.deliver(protocol, 120000)

    def test_tiny_pictures_whose_overhead_is_all(self):
        self.deliver("ftp_tls", 0)

    def test_a_link_that_drops_packets(self):
        """Beyond the interface, as in a mobile network: a bridge leads on through a narrow link."""
        tool("ip", "link", "add", "narrow", "type", "veth", "peer", "end")
        tool("ip", "link", "add", "switch", "type", "bridge", "mcast_snooping", "0")
        tool("ip", "address", "flush", "near")
        pathlib.Path("/proc/sys/net/ipv4/conf/switch/arp_ignore").write_text("1")
        tool("ip", "address", "add", f"{SERVERS}/24", "dev", "end")
        for name in "near", "narrow":
            tool("ip", "link", "set", name, "master", "switch")
        for name in "narrow", "end", "switch":
            tool("ip", "link", "set", name, "addrgenmode", "none")
            tool("ip", "link", "set", name, "up")
        tool("tc", "qdisc", "add", "dev", "narrow", "root", "tbf", "rate", "40mbit", "burst", "10k",
             "limit", "20k")
        for name in "switch", "narrow":
            self.addCleanup(tool, "ip", "link", "delete", name)
        self.deliver("https", 240000)
        self.assertNotIn("dropped 0,", tool("tc", "-s", "qdisc", "show", "dev", "narrow"))

    def test_a_server_that_refuses(self):
        self.start_far_away(120000, *self.serve("https", password="wrong"))
        self.ask("commit", status=6)
        self.assert_count_is_true()

    def test_heartbeats(self):
        """The server is an uplink's, and that it may refuse them makes no difference."""
        settings = dict(setting.split("=", 1) for setting in self.serve("http"))
        url, = (value for key, value in settings.items() if key.endswith(".url"))
        self.start_far_away(0, f"heartbeat.url={url.partition('{')[0]}")
        for _ in range(10):
            before = self.interface_bytes()
            self.camctl("cancel", "heartbeat")
            self.camctl("start", "heartbeat")
            until(lambda: self.interface_bytes() > before + 400)
            until(lambda: self.tasks()["heartbeat"]["waiting_on"] == "the next heartbeat")
        self.assert_count_is_true()

    def test_mqtt(self):
        broker = Mosquitto(self.folder / "broker")
        self.addCleanup(broker.close)
        broker.start()
        self.start_far_away(0, f"mqtt.url=mqtt://{SERVERS}:{broker.port}", "camera.source=pattern")
        for count in range(1, 4):
            size = self.snap()[0].stat().st_size
            until(lambda: self.interface_bytes() > count * size)
        until(lambda: self.tasks()["mqtt:picture"]["waiting_on"] == "news")
        self.assert_count_is_true()


if __name__ == "__main__":
    if not IS_INSIDE and os.geteuid() == 0:
        os.execve(find("unshare"), ["unshare", "--net", sys.executable, "-B", *sys.argv],
                  {**os.environ, "CAMD_OWN_NETWORK": "1"})
    harness.main()
