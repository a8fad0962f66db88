"""No picture is lost, and none has its name before it is whole, whatever breaks and when."""

import itertools
import pathlib
import random
import socket
import time

import destinations
import harness
import proxy
import servers
from destinations import FULL, for_each
from harness import until

# The others differ from one of these only in how they log in.
DISTINCT = [name for name in destinations.PROTOCOLS
            if FULL or name not in ("ftps", "sftp_password")]


@for_each(*DISTINCT)
class Faults(destinations.Test):
    def check_a_cut_in_each_phase_loses_nothing(self, protocol):
        self.start(*self.serve(protocol, proxied=True))
        for fault in (proxy.CLOSE, proxy.RESET) if FULL else (proxy.CLOSE,):
            for phase in itertools.count():
                if not self.strike(fault, phase):
                    break
                self.assert_none_is_partial()
                until(self.has_flushed)
                self.assert_none_is_partial()
            self.assertGreaterEqual(phase, 4)
        self.assert_has_all_and_no_more()

    def check_a_cancel_is_not_held_up_by_a_stall_in_any_phase(self, protocol):
        self.start(*self.serve(protocol, proxied=True, **destinations.patient(protocol)))
        for phase in itertools.count():
            if not self.strike(proxy.STALL, phase):
                break
            self.assertIn("result", self.client.call("cancel", tasks=["uplink"]))
            # What came after the last answer has left camd with a connection to keep.
            until(lambda: not self.proxy.has_clients() or self.is_idle())
            self.assert_none_is_partial()
            self.proxy.heal()
            self.client.call("start", tasks=["uplink"])
            until(self.has_flushed)
        self.assertGreaterEqual(phase, 4)
        self.assert_has_all_and_no_more()

    def check_kills_outages_and_cuts_at_random_lose_nothing(self, protocol):
        chance = random.Random(protocol)
        settings = self.serve(protocol, proxied=True)
        self.camera.size = 60000
        self.start(*settings)
        mishaps = itertools.cycle(["kill", "cut", "kill", "cut", "outage"])
        while len(self.camera.frames) < (1000 if FULL else 40):
            mishap = next(mishaps)
            self.client.call("cancel", tasks=["uplink"])
            self.snap(chance.randrange(4, 20 if FULL else 12))
            if mishap == "cut":
                self.proxy.arm(chance.choice([proxy.CLOSE, proxy.RESET]), chance.randrange(40))
            self.client.call("start", tasks=["uplink"])
            self.await_random_moment(chance)
            if mishap == "kill":
                self.kill()
                self.assert_none_is_partial()
                self.start(*settings)
            elif mishap == "outage":
                self.far.stop()
                self.proxy.heal()
                self.snap(2)
                self.far.start()
            self.assert_none_is_partial()
        until(self.has_flushed)
        self.assertEqual(len(self.local_files()), len(self.camera.frames))
        self.assert_has_all_and_no_more()

    def await_random_moment(self, chance):
        """One within the deliveries, however slow the server is."""
        left = chance.randint(1, 4)
        until(lambda: self.pending_now() <= left)
        time.sleep(chance.random() / 500)


class Prusa(destinations.Test):
    def test_only_whole_pictures_arrive_and_the_newest_does_whatever_is_cut(self):
        chance = random.Random(1)
        prusa = self.peer(servers.Prusa(per_minute=1 << 30))
        link = self.peer(proxy.Proxy([prusa.port]))
        settings = [f"uplink.far.{each}" for each in (
            "type=prusa", f"token={prusa.TOKEN}", "min_interval=none",
            f"url=http://{proxy.FRONT}:{prusa.port}/v1/snapshot")]
        self.start(*settings)
        for turn in range(1000 if FULL else 40):
            link.heal()
            link.arm(chance.choice([proxy.CLOSE, proxy.RESET]), turn % 4)
            self.snap()
            newest = servers.published(self.camera.frames[-1])
            if turn % 10 == 0:
                self.kill()
                self.start(*settings)
            until(self.has_flushed)
            self.assertIn(newest, [body for _, body in prusa.uploads[-3:]])
        self.assertLessEqual({body[:] for _, body in prusa.uploads},
                             set(map(servers.published, self.camera.frames)))


class Stalls(destinations.Test):
    KINDS = "https", "ftp_tls", "sftp"

    def serve_each(self, **options):
        """Returns the settings, and each server with its proxy."""
        settings, ends = [], []
        for name in self.KINDS:
            settings += self.serve(name, name, proxied=True, **options)
            ends.append((self.far, self.proxy))
        return settings, ends

    def assert_slow_link_delivers(self, size, rate, **changes):
        self.camera.size = size
        settings, ends = self.serve_each(rate=rate, **changes)
        self.start(*settings)
        self.client.socket.settimeout(harness.PATIENCE + 3 * size / rate)
        self.assertEqual(self.client.call("commit")["result"]["pending"], [], self.log)
        for far, _ in ends:
            self.assert_has_all_and_no_more(far)

    def test_a_slow_link_is_no_stall_though_the_picture_would_fit_the_socket(self):
        self.assert_slow_link_delivers(1500000, 100000, stall_timeout="5s")

    def test_the_defaults_let_5_mb_through_200_kbit_a_second(self):
        if not FULL:
            self.skipTest("it takes 200 s, and is in the full form")
        self.assert_slow_link_delivers(5000000, 25000, timeout="")

    def test_a_stall_ends_a_transfer_long_before_its_timeout(self):
        settings, ends = self.serve_each(stall_timeout="2s")
        self.start(*settings)
        until(lambda: not self.client.call("commit")["result"]["pending"] and self.has_flushed())
        for _, link in ends:
            link.arm(proxy.STALL, 1)
        causes = self.ask("commit", status=6)["causes"]
        self.assertEqual(["does not answer" in cause for cause in causes], [True] * 3, causes)

    def test_dead_uplinks_hold_up_neither_a_live_one_nor_the_camera_nor_the_exit(self):
        settings, ends = self.serve_each(stall_timeout="1h")
        for _, link in ends:
            link.arm(proxy.STALL, 3)
        self.start(*settings, *self.serve("ftp"))
        self.snap()
        until(lambda: all(link.has_struck for _, link in ends))
        self.snap(5)
        self.camctl("flush", "far")
        self.assert_has_all_and_no_more()
        self.assertEqual(self.pending(), {"far": 0, **dict.fromkeys(self.KINDS, 6)})
        self.stop()
        self.assertNotIn("left behind", self.log)

    def test_a_hung_name_lookup_holds_up_no_cancel_and_no_exit(self):
        lookups = self.folder / "lookups"
        lookups.touch()
        schemes = "http", "ftp", "sftp"
        self.start(*(f"uplink.{each}.url={each}://me@camd.invalid/" for each in schemes),
                   environment={**destinations.preload("hung-lookup"), "LOOKUPS": lookups})
        self.snap()
        for turn in 1, 2:
            until(lambda: lookups.stat().st_size == turn * len(schemes))
            self.camctl("cancel", "uplink")
            self.camctl("start", "uplink")
        until(lambda: lookups.stat().st_size == 3 * len(schemes))
        self.stop()
        self.assertNotIn("left behind", self.log)


@for_each("http", "ftp", "ftps", "sftp")
class Connecting(destinations.Test):
    def check_cancels_harm_neither_other_connections_nor_the_next_attempt(self, scheme):
        # One caller fills the queue, so the next gets no answer.
        address = self.enterContext(socket.create_server((proxy.BACK, 0), backlog=0)).getsockname()
        self.enterContext(socket.create_connection(address))

        def is_connecting():
            return f":{address[1]:04X} 02 " in pathlib.Path("/proc/net/tcp").read_text()

        self.start(f"uplink.far.url={scheme}://me@{proxy.BACK}:{address[1]}/")
        self.snap()
        bystanders = []
        for _ in range(12):
            until(is_connecting)
            self.client.call("cancel", tasks=["uplink"])
            until(lambda: not is_connecting())
            # These get the numbers of the descriptors that the attempt had.
            bystanders += [self.connect() for _ in range(4)]
            for bystander in bystanders:
                self.assertIn("result", bystander.call("tasks"))
            self.client.call("start", tasks=["uplink"])


if __name__ == "__main__":
    harness.main()
