"""camd's command line, configuration, signals, locks and notifications."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import time

import harness
import servers
from harness import until


class Configuration(harness.Test):
    def camd_with(self, *arguments, status):
        done = harness.run("camd", "-c", "camd.conf", *arguments, cwd=self.folder)
        self.assertEqual(done.returncode, status, done)
        return done

    def test_each_mistake_is_named_with_file_and_line_and_nothing_starts(self):
        self.configure()
        drop_in = self.folder / "camd.conf.d/10-site.conf"
        drop_in.parent.mkdir()
        drop_in.write_text("[snapshot]\nintervall = 5s\n\n[camera]\nquality = high\n")
        self.assertEqual(self.camd_with("--set", "daemon.grace=long", status=78).stderr, (
            'camd.conf.d/10-site.conf:2: unknown key "intervall" in [snapshot]; '
            'did you mean "interval"?\n'
            'camd.conf.d/10-site.conf:5: quality: it must be a whole number from 1 to 100, '
            'not "high"\n'
            '--set daemon.grace: grace: "long" is not a duration such as 500ms, 10s, 1.5 min '
            'or 1h30m\n'))
        self.assertFalse(self.socket.exists() or self.store.exists())

    def test_check_exits_with_78_too(self):
        self.config.write_text("[uplink nas]\nurl = http://127.0.0.1/one.jpg\n")
        self.assertRegex(self.camd_with("--check", status=78).stderr,
                         r"(?m)^camd.conf:2: .*mode = latest")

    def test_a_file_that_was_asked_for_must_exist(self):
        self.assertIn("camd.conf: cannot read it", self.camd_with("--check", status=78).stderr)

    def test_check_shows_what_will_happen_and_starts_nothing(self):
        self.configure()
        shown = self.camd_with("--check", "--set", "snapshot.interval=1h", status=0).stdout
        self.assertRegex(shown, r"due at \d{4}-\d\d-\d\dT\d\d:00:00")
        self.assertRegex(shown, re.escape(self.server.url) + r"000000042_\d{8}-\d{6}_test\.jpg")
        self.assertFalse(self.socket.exists() or self.store.exists())

    def test_a_name_keeps_its_latin_letters_and_names_in_other_scripts_stay_distinct(self):
        self.configure()
        for name in ("Caf\u00e9 Straße", "Cafe\u0301 Straße"):
            done = self.camd_with("--check", f"--set=daemon.name={name}", status=0)
            self.assertIn("_Cafe-Strasse.jpg", done.stdout)
            self.assertEqual(done.stderr, "")
        names = ("屋根 2", "庭 2", "Север", "Юг", "2", "camera", "+", "%", "Ю" * 32, "Ю" * 31 + "г")
        spelt = [re.search(r"-\d{6}_([A-Za-z0-9-]+)\.jpg", self.camd_with(
            "--check", f"--set=daemon.name={name}", status=0).stdout)[1] for name in names]
        self.assertEqual(len(set(spelt)), len(names))
        self.assertRegex(spelt[0], "^2-[0-9a-f]{8}$")

    def test_the_shipped_file_is_sound_with_its_examples_switched_on(self):
        shipped = (harness.SOURCE / "etc/camd.conf").read_text()
        self.config.write_text(shipped)
        self.camd_with("--check", "--set=daemon.socket=s", "--set=store.directory=d", status=0)

        for name in re.findall(r"_file = /etc/camd/(.*)", shipped):
            (self.folder / name).write_text("secret\n")
        # The light has either a line or commands.
        examples = re.sub(r"(?m)^#(?!on = curl|off = curl|logo = )(?=\S)", "", shipped)
        self.config.write_text(examples.replace("/etc/camd/", ""))
        self.assertIn("Uplink    nas", self.camd_with("--check", status=0).stdout)

    def test_help_and_version_need_no_configuration(self):
        self.assertRegex(self.camd_with("--help", status=0).stdout, r"^Usage: camd")
        self.assertRegex(self.camd_with("--version", status=0).stdout, r"^camd \d+\.\d+")

    def test_output_that_could_not_be_written_is_a_failure(self):
        self.configure()
        for option in ("--print-config", "--check", "--help"):
            with self.subTest(option=option), open("/dev/full", "w") as full:
                done = subprocess.run(
                    [harness.BUILD / "camd", *self.arguments(), option], env=harness.ENVIRONMENT,
                    stdout=full, stderr=subprocess.PIPE, timeout=harness.PATIENCE)
                self.assertEqual((done.returncode, done.stderr),
                                 (1, b"Cannot write the output: No space left on device.\n"))

    def test_bad_usage_exits_with_2(self):
        self.assertIn("camd --help", self.camd_with("--loud", status=2).stderr)
        self.assertIn("camctl", self.camd_with("status", status=2).stderr)


class Cameras(harness.Test):
    def test_the_pattern_moves(self):
        self.start("camera.source=pattern", "camera.resolution=320x240", "snapshot.interval=50ms")
        until(lambda: len(set(self.stored().values())) >= 3)
        camera = self.ask("status")["camera"]
        self.assertEqual((camera["width"], camera["height"]), (320, 240))

    def test_the_first_picture_comes_at_the_start_and_the_next_on_a_multiple(self):
        self.start("snapshot.interval=1d", environment={"TZ": "America/St_Johns"})
        due = until(lambda: self.ask("status")["snapshot"]["next"])
        self.assertRegex(due, r"T00:00:00.000-0[23]:30$")
        self.assertTrue(self.stored())

    def test_a_missing_camera_is_a_state_and_nothing_stands_in_for_it(self):
        self.start(f"camera.source={self.folder}/video0", "snapshot.interval=20ms",
                   "camera.timeout=100ms", "camera.warmup=1h")  # no time for another try
        until(lambda: "video0: it is not there" in self.problems())
        self.assertIn("it is not there", self.camctl("snap", status=1).stderr)
        self.assertEqual(self.stored(), {})

    def test_a_damaged_frame_is_counted_and_another_is_taken(self):
        self.camera.script = [(200, servers.jpeg("cut")[:-3])]
        self.start()
        self.camctl("snap")
        self.assertEqual(list(self.stored().values()), self.camera.frames)
        self.assertEqual(self.ask("status")["camera"]["damaged"], 1)

    def test_a_page_in_place_of_a_picture_is_an_error(self):
        self.camera.script = [(200, b"<html>Log in</html>")]
        self.start()
        self.assertIn("not a JPEG", self.camctl("snap", status=1).stderr)
        self.assertEqual(self.stored(), {})

    def test_a_password_in_the_url_is_sent_and_never_shown(self):
        self.camera.script = [(401, b"", {"WWW-Authenticate": 'Basic realm="camera"'})] * 2
        self.start(f"camera.source={self.camera.url.replace('//', '//me:hush@')}?key=hush")
        shown = self.camctl("snap", status=1).stderr + self.camctl("status").stdout + self.log
        self.assertEqual(self.camera.requests[1]["Authorization"], "Basic bWU6aHVzaA==")
        self.assertIn("401", shown)
        self.assertNotIn("hush", shown)


class Process(harness.Test):
    def second_camd(self, *settings):
        done = harness.run("camd", *self.arguments(*settings))
        self.assertEqual(done.returncode, 1, done)
        return done.stderr

    def test_a_healthy_camd_logs_only_its_start_and_stop(self):
        self.start("snapshot.interval=10ms")
        until(lambda: len(self.server.uploads) >= 5)
        self.stop()
        self.assertRegex(self.log, r"^camd \S+ is ready.*\nStopping: SIGTERM.\n(Waiting .*\n)?$")

    def test_sigusr1_takes_a_picture(self):
        self.start()
        self.camd.send_signal(signal.SIGUSR1)
        until(lambda: self.server.uploads)
        self.assertEqual(self.server.files, self.stored())

    def test_a_second_camd_is_kept_off_the_socket_and_out_of_the_store(self):
        self.start()
        self.assertRegex(self.second_camd(f"store.directory={self.folder}/other"),
                         r"^Socket .*another camd is using it")
        self.assertRegex(self.second_camd(f"daemon.socket={self.folder}/other.sock"),
                         r"^Store .*another camd is using it")
        self.camctl("commit")

    def test_a_file_in_the_place_of_the_socket_is_left_alone(self):
        self.configure()
        self.socket.write_text("precious")
        self.assertIn("in the way", self.second_camd())
        self.assertEqual(self.socket.read_text(), "precious")

    def test_the_index_of_a_newer_camd_is_refused_and_left_alone(self):
        self.start()
        self.stop()
        index = sqlite3.connect(self.store / "index.db")
        index.execute("PRAGMA user_version = 999")
        index.close()
        before = (self.store / "index.db").read_bytes()
        self.assertIn("Upgrade camd", self.second_camd())
        self.assertEqual((self.store / "index.db").read_bytes(), before)

    def test_a_button_that_is_missing_is_a_problem_and_stops_nothing_else(self):
        self.start("button.line=17", f"button.chip={self.folder}/gpiochip0")
        until(lambda: "Button on line 17: there is no chip" in self.problems())
        self.assertEqual(self.tasks()["button"]["state"], "failed")
        self.camctl("commit")

    def test_an_instance_has_its_own_name_socket_and_store(self):
        self.config.write_text("")
        shown = harness.run("camd", "-i", "roof", "-c", self.config, "--check",
                            environment={"HOME": "/home/ann"}).stdout
        self.assertRegex(shown, r"Store +/\S+/camd-roof/pictures/\S+_roof.jpg")
        self.assertRegex(shown, r"Socket +/\S+/camd-roof/control.sock")
        self.assertRegex(harness.run("camd", "-i", "no-such-camera", "--check").stderr,
                         r"camd/no-such-camera.conf: cannot read it")
        self.assertEqual(harness.run("camd", "-i", "../roof", "--check").returncode, 2)

    def listen_as_systemd(self):
        systemd = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        systemd.bind(str(self.folder / "notify"))
        systemd.settimeout(harness.PATIENCE)
        return systemd

    def test_systemd_is_told_the_health_in_a_line(self):
        systemd = self.listen_as_systemd()
        self.start(environment={"NOTIFY_SOCKET": systemd.getsockname()})
        self.camctl("commit")
        until(lambda: re.fullmatch(rb"STATUS=Healthy: 1 picture stored, the last at [-\d :]+",
                                   systemd.recv(1024)))
        self.camctl("cancel", "snapshot", "uplink")
        self.assertRegex(systemd.recv(1024), rb"^STATUS=Task snapshot is cancelled.* 1 more")

    def test_systemd_hears_each_reload_begin_and_end_unless_camd_stops(self):
        def next_state():
            while (message := systemd.recv(1024)).startswith(b"STATUS="):
                pass
            return message.decode()

        systemd = self.listen_as_systemd()
        self.start(environment={"NOTIFY_SOCKET": systemd.getsockname()})
        self.assertEqual(next_state(), "READY=1")
        for text in (self.config.read_text(), "a mistake"):
            self.config.write_text(text)
            before = time.monotonic_ns() // 1000
            self.camd.send_signal(signal.SIGHUP)
            began = int(re.fullmatch(r"RELOADING=1\nMONOTONIC_USEC=(\d+)", next_state())[1])
            self.assertTrue(before <= began <= time.monotonic_ns() // 1000)
            self.assertEqual(next_state(), "READY=1")

        os.mkfifo(self.folder / "fifo")
        self.config.write_text("[camera]\npassword_file = fifo")
        self.addCleanup(os.close, os.open(self.folder / "fifo", os.O_RDWR))
        self.camd.send_signal(signal.SIGHUP)
        self.assertIn("RELOADING=1", next_state())
        self.stop()
        self.assertIn("STOPPING=1", next_state())
        systemd.setblocking(False)
        self.assertRaises(BlockingIOError, next_state)

    def test_systemd_hears_of_readiness_life_and_stopping(self):
        systemd = self.listen_as_systemd()
        self.camera.hang()
        self.start("snapshot.interval=1s", "daemon.grace=100s", environment={
            "NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "400000"})

        until(lambda: systemd.recv(256) == b"READY=1")
        for _ in range(2):
            until(lambda: systemd.recv(256) == b"WATCHDOG=1")
        self.camd.terminate()
        until(lambda: systemd.recv(256) == b"STOPPING=1\nEXTEND_TIMEOUT_USEC=110000000")
        self.assert_ends(0)


if __name__ == "__main__":
    harness.main()
