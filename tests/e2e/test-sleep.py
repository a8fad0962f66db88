"""[power] in the real programs. Only a unit acts on their request, so nothing here powers off.

Whether camd may sleep depends on who is logged in to this machine. So the rules are tested in
tests/unit/test-sleep.c, and the power-off in tests/vm.
"""

import datetime
import re
import subprocess
import time
import urllib.request

import harness
from harness import until

SLEEP = ["power.sleep=yes", "power.alarm_command=true", "snapshot.interval=366d"]


class Sleep(harness.Test):
    def service(self):
        """The folders that systemd would give."""
        folders = {name: self.folder / name for name in ("STATE_DIRECTORY", "RUNTIME_DIRECTORY")}
        for folder in folders.values():
            folder.mkdir(exist_ok=True)
        return folders

    def start_held(self, *settings):
        """The first picture hangs, which keeps camd awake."""
        self.camera.hang()
        self.start(*SLEEP, *settings, environment=self.service())
        until(lambda: self.ask("status")["power"]["awake_for"])

    def test_stay_awake_shows_in_status_and_the_doctor(self):
        self.start_held()
        self.assertRegex(self.camctl("stay-awake", "2 h").stdout,
                         r"^Power +awake for camctl stay-awake until [\d :-]+; next wake at \d")
        self.camera.resume()
        self.assertRegex(self.camctl("doctor").stdout, "power +The board is awake for camctl")
        self.assertIn("Power     awake for camctl stay-awake", self.camctl("status").stdout)
        ends = datetime.datetime.fromisoformat(self.ask("status")["power"]["held_until"])
        self.assertAlmostEqual(ends.timestamp() - time.time(), 7200, delta=600)

    def test_a_duration_that_is_none_or_too_long_is_refused(self):
        self.start()
        self.assertIn("such as 30min", self.camctl("stay-awake", "long", status=2).stderr)
        self.assertIn("The longest is 7d", self.camctl("stay-awake", "8d", status=1).stderr)
        self.assertIn("always on", self.camctl("stay-awake", "1h").stdout)
        self.assertNotIn("power", self.tasks())

    def test_the_page_keeps_it_awake_and_a_program_that_polls_does_not(self):
        self.configure()
        check = harness.run("camd", *self.arguments("web.listen=127.0.0.1:0"), "--check")
        if "built without" in check.stderr:
            self.skipTest("needs the web page")
        self.start_held("web.listen=127.0.0.1:0")
        page = until(lambda: re.search(r"web page is at (\S+)", self.log))[1]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def awake_after(agent):
            opener.open(urllib.request.Request(page + "api/status",
                                               headers={"User-Agent": agent})).close()
            return self.ask("stay-awake", "0")["awake_for"]

        with opener.open(page + "metrics") as answer:
            self.assertRegex(answer.read(), rb"\ncamd_power_next_wake_timestamp_seconds \d{10}")
        if (reason := awake_after("HomeAssistant/2026.12")) != "the next picture":
            self.assertNotEqual(reason, "the web page")
            self.skipTest(f"this machine is awake for {reason}")
        self.assertEqual(awake_after("Mozilla/5.0"), "the web page")

    def test_outside_the_service_it_is_a_problem_and_camd_goes_on(self):
        self.start(*SLEEP)
        until(lambda: "only camd.service can set the alarm" in self.problems())
        until(self.stored)

    def test_a_broken_configuration_is_tried_again_only_on_a_board_that_sleeps(self):
        def status():
            return harness.run("camd", *self.arguments("camera.quality=fine"),
                               environment=self.service()).returncode

        self.start_held()
        self.stop()
        self.assertIn(status(), (1, 11))
        self.start(environment=self.service())
        self.stop()
        self.assertEqual(status(), 78)

    def test_a_camd_that_keeps_crashing_asks_for_a_sleep_in_place_of_a_start(self):
        self.start_held()
        self.camctl("stay-awake", "0")
        notes = self.service()["RUNTIME_DIRECTORY"] / "sleep"
        until(notes.exists)
        self.stop()
        if harness.run("camd", *self.arguments("camera.quality=fine"),
                       environment=self.service()).returncode != 11:
            self.skipTest("somebody keeps this machine awake")
        request = notes.with_name("wake")
        request.unlink()
        # Without that file, no run can put the board to sleep in the ordinary way.
        wired = self.folder / "wired"
        settings = (*SLEEP, f"power.alarm_command=test -e {wired}")
        for _ in range(8):
            self.start(*settings, environment=self.service())
            self.kill()
        wired.touch()
        self.launch(*settings, environment=self.service())
        self.assert_ends(11)
        self.assertIn("To spare the battery", self.log)
        self.assertRegex(request.read_text(), r"^\d+ command")

    def test_check_describes_it_and_hides_the_command(self):
        self.configure()
        arguments = self.arguments(*SLEEP, "power.alarm_command=timer --key hush")
        self.assertIn("Sleep     between pictures, after sending for up to 2min; woken by a timer",
                      harness.run("camd", *arguments, "--check").stdout)
        self.assertNotIn("hush", harness.run("camd", *arguments, "--print-config").stdout)


class RootsPart(harness.Test):
    """A copy of systemd/camd-sleep, in which files of the test stand for all that it touches."""

    def setUp(self):
        super().setUp()
        script = (harness.SOURCE / "systemd/camd-sleep").read_text()
        for real, name in (("/sys/class/rtc/", ""), ("/proc/", ""), ("/run/camd.sleep", "accepted"),
                           ("/lib/systemd/system-shutdown/", ""), ("systemctl", "systemctl")):
            self.assertIn(real, script)
            script = script.replace(real, f"./{name}")
        self.assertNotRegex(script, r"/sys/|(?<!\./)systemctl")
        (self.folder / "rtc0").mkdir()
        for name, text in (("camd-sleep", script), ("systemctl", "#!/bin/sh\necho $*"),
                           ("uptime", "100.5 7"), ("rtc0/wakealarm", ""), ("rtc0/since_epoch", 0)):
            self.write(name, text).chmod(0o755)

    def write(self, name, text):
        (self.folder / name).write_text(f"{text}\n")
        return self.folder / name

    def invoke(self, verb, status=11):
        """Returns what it has asked of systemctl."""
        return subprocess.run(["sh", "camd-sleep", verb], cwd=self.folder, capture_output=True,
                              env={"EXIT_STATUS": str(status), "RUNTIME_DIRECTORY": "."},
                              text=True, check=True, timeout=harness.PATIENCE).stdout.strip()

    def assert_refuses(self, words):
        self.assertEqual(self.invoke("stopped"), "")
        self.assertIn(words, (self.folder / "refusal").read_text())

    def test_it_acts_only_on_the_status_11(self):
        self.write("wake", "700 rtc")
        for status in (0, 10, 78, "SEGV"):
            self.assertEqual(self.invoke("stopped", status) + self.invoke("poweroff"), "")
        self.assertEqual(self.invoke("stopped"), "--no-block poweroff")
        self.assertEqual((self.folder / "rtc0/wakealarm").read_text(), "+600\n")

    def test_a_request_that_is_unsound_is_refused(self):
        for request in ("", "700", "0700 rtc", "-700 rtc", "7*100 rtc", "700 other", "7 00 rtc"):
            self.write("wake", request)
            self.assert_refuses("no time for the alarm")
        self.write("wake", "110 rtc")
        self.assert_refuses("time came")
        self.write("wake", "90000 command")
        self.assert_refuses("over a day away")

    def test_it_follows_no_link_in_the_folder_of_camd(self):
        other = self.write("other", "700 rtc")
        (self.folder / "wake").symlink_to(other)
        (self.folder / "refusal").symlink_to(other)
        self.assert_refuses("no time for the alarm")
        self.assertEqual(other.read_text(), "700 rtc\n")

    def test_it_restarts_a_board_whose_alarm_would_ring_before_the_power_is_off(self):
        self.write("wake", "160 rtc")
        self.invoke("stopped")
        self.assertEqual(self.invoke("poweroff"), "")
        # As with a chip that has rounded the alarm down to the minute.
        self.write("rtc0/since_epoch", 59)
        self.assertEqual(self.invoke("poweroff"), "--force --force reboot")


harness.main()
