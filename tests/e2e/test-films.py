"""Films, on a schedule and on request, made by the real ffmpeg."""

import json
import os
import pathlib
import pty
import resource
import signal
import subprocess

import harness
import scene
from harness import until

PRINTS = ("film.prints.every=series", "film.prints.uplinks=nas")
DAILY = ("film.daily.every=day", "film.daily.uplinks=nas")


def places_in(film):
    """Where the box is in each frame: the column of its left edge, in blocks."""
    rows = subprocess.run(
        ["ffmpeg", "-v", "error", "-i", "-", "-f", "rawvideo", "-pix_fmt", "gray",
         "-vf", f"scale={scene.WIDTH}:{scene.HEIGHT}:flags=area", "-"],
        input=film, capture_output=True, check=True).stdout
    return [next(x for x in range(scene.WIDTH) if rows[start + x] > 190)
            for start in range(4 * scene.WIDTH, len(rows), scene.WIDTH * scene.HEIGHT)]


class Films(harness.Test):
    maxDiff = 1000

    def setUp(self):
        super().setUp()
        self.ffmpeg = harness.find("ffmpeg")
        self.camera = self.peer(scene.Camera())
        self.output = self.folder / "out.mp4"

    def launch(self, *settings, environment=None):
        super().launch(*settings, environment=harness.at_full_priority(environment))

    def take(self, places):
        self.camera.path = [(x, 2) for x in places]
        return self.snap(len(self.camera.path))

    def take_dark(self, count):
        self.camera.gain = 0
        self.snap(count)
        self.camera.gain = 1

    def sent(self):
        return {name: body.whole for name, body in self.server.files.items() if ".mp4" in name}

    def await_films(self, count):
        until(lambda: len(self.sent()) >= count)
        return [places_in(film) for _, film in sorted(self.sent().items())]

    def film_files(self):
        return [path for path in self.store.glob("films/**/*")
                if path.is_file() and path.suffix != ".facts"]

    def with_ffmpeg(self, script):
        """An environment in which that script runs before the real ffmpeg."""
        wrapper = self.folder / "bin/ffmpeg"
        wrapper.parent.mkdir(exist_ok=True)
        wrapper.write_text(f'#!/bin/sh\ncd {self.folder}\n{script}\nexec {self.ffmpeg} "$@"\n')
        wrapper.chmod(0o755)
        return {"PATH": f"{wrapper.parent}:/usr/bin:/bin"}

    def with_hung_ffmpeg(self):
        return self.with_ffmpeg("echo $$ >next; mv next pid; exec sleep 1000")

    def await_ffmpeg(self):
        until((self.folder / "pid").exists)
        return pathlib.Path("/proc", (self.folder / "pid").read_text().strip())

    def print(self, name, places):
        self.camctl("series", "start", name)
        self.take(places)
        self.camctl("series", "stop")

    def test_each_series_becomes_a_film_for_the_uplinks_that_are_named(self):
        self.start(*PRINTS, f"uplink.other.url={self.server.url}other-{{file}}")
        self.take([30])
        self.print("left wing", [1, 3, 5, 7])
        self.print("../right", [9, 11])
        self.assertEqual(self.await_films(2), [[1, 3, 5, 7], [9, 11]])

        films = self.ask("list", "--films")["films"]
        self.assertEqual([(film["series"], film["frames"]) for film in films],
                         [("left wing", 4), ("../right", 2)])
        until(lambda: not any(self.pending().values()))
        self.assertEqual(self.sent(), {path.name: path.read_bytes() for path in self.film_files()})
        self.assertEqual(len(self.ask("list")["pictures"]), 7)
        self.assertRegex(self.camctl("status").stdout, r"Films +prints +2 stored")

    def test_a_film_is_made_at_midnight_and_for_days_on_which_camd_was_off_and_once_only(self):
        def start_at(time):
            self.start(*DAILY, environment=self.fake_clock(f"@2036-06-{time}", monotonic=True))

        start_at("01 12:00:00")
        self.take([1, 2, 3])
        self.assertIn("due at 2036-06-02T00:00:00", self.camctl("doctor").stdout)
        self.kill()
        start_at("03 12:00:00")
        self.assertEqual(self.await_films(1), [[1, 2, 3]])
        self.take([4, 5])
        self.stop()
        start_at("03 23:59:59")
        self.assertEqual(self.await_films(2), [[1, 2, 3], [4, 5]])

        self.stop()
        for index in self.store.glob("index.db*"):
            index.unlink()
        start_at("04 12:00:00")
        until(lambda: not self.ask("status")["store"]["rebuild"])
        self.take([6, 7])
        self.stop()
        start_at("05 12:00:00")
        self.assertEqual(self.await_films(3), [[1, 2, 3], [4, 5], [6, 7]])
        self.assertEqual(len(self.film_files()), 3)

    def test_a_cancel_or_a_kill_leaves_nothing_and_the_film_is_still_due(self):
        self.start(*PRINTS, environment=self.with_hung_ffmpeg())
        self.print("a", [1, 2])
        process = self.await_ffmpeg()
        self.snap()
        self.camctl("cancel", "film:prints")
        until(lambda: not process.exists() and not self.film_files())

        (self.folder / "pid").unlink()
        self.camctl("start", "film:prints")
        self.await_ffmpeg()
        self.kill()
        self.start(*PRINTS)
        self.assertEqual(self.await_films(1), [[1, 2]])
        self.assertEqual([path.suffix for path in self.film_files()], [".mp4"])

    def test_a_failure_is_a_problem_until_the_next_try_succeeds(self):
        self.start(*PRINTS, environment=self.with_ffmpeg(
            "test -e mended || { echo no such encoder >&2; exit 1; }"))
        self.print("a", [1, 2])
        until(lambda: "no such encoder" in self.problems())
        self.assertIn("no such encoder", self.camctl("doctor", status=1).stdout)
        (self.folder / "mended").touch()
        self.camctl("reload")
        self.assertEqual(self.await_films(1), [[1, 2]])
        until(lambda: self.problems() == "")

    def test_a_film_that_keeps_failing_is_given_up_for_a_later_one(self):
        self.start(*PRINTS)
        self.camctl("series", "start", "a")
        paths = self.take([1, 2])
        until(lambda: not any(self.pending().values()))
        for path in paths:
            path.unlink()
            path.symlink_to(path)
        self.print("b", [3, 4])
        until(lambda: "Film prints: cannot read" in self.problems())
        until(lambda: self.camctl("reload") and "keeps failing" in self.log)
        self.assertEqual(self.await_films(1), [[3, 4]])
        until(lambda: self.problems() == "")

    def test_a_failure_is_no_problem_once_its_film_is_not_due_any_more(self):
        self.start(*DAILY, environment=self.fake_clock("@2036-06-01 12:00:00", monotonic=True))
        self.take([1, 2])
        self.restart(*DAILY, environment={
            **self.with_ffmpeg("echo no such encoder >&2; exit 1"),
            **self.fake_clock("@2036-06-02 12:00:00", monotonic=True)})
        until(lambda: "no such encoder" in self.problems())
        self.camctl("delete", *map(str, self.stored_ids()), "--yes", "--force")
        self.camctl("reload")
        until(lambda: self.problems() == "")
        self.assertIsNone(self.ask("status")["films"][0]["next"])

    def test_a_film_has_its_periods_imports_unless_only_leaves_them_out(self):
        films = (*DAILY, "film.own.every=day", "film.own.uplinks=nas", "film.own.only=request")
        self.start(*films, environment=self.fake_clock("@2036-06-01 12:00:00", monotonic=True))
        old = self.folder / "old"
        old.mkdir()
        for hour, path in enumerate(self.take([1, 2, 3, 4])[:2]):
            subprocess.run(["ffmpeg", "-v", "error", "-i", path, old / f"20360601-0{hour}0000.jpg"],
                           check=True)
        self.assertEqual(self.ask("import", old)["imported"], 2)
        self.restart(*films, environment=self.fake_clock("@2036-06-02 12:00:00", monotonic=True))
        self.await_films(2)
        self.assertEqual({film["film"]: film["frames"]
                          for film in self.ask("list", "--films")["films"]}, {"daily": 6, "own": 4})
        self.assertEqual(self.request("daily")[0], [1, 2, 1, 2, 3, 4])

    def test_a_film_whose_pictures_cannot_be_read_stays_due(self):
        self.start(*PRINTS)
        self.camctl("series", "start", "a")
        paths = self.take([1, 2])
        until(lambda: not any(self.pending().values()))
        for path in paths:
            path.rename(self.folder / path.name)
            path.symlink_to(path)
        self.camctl("series", "stop")
        until(lambda: "Film prints: cannot read" in self.problems())
        for path in paths:
            (self.folder / path.name).rename(path)
        self.camctl("reload")
        self.assertEqual(self.await_films(1), [[1, 2]])

    def test_a_full_disk_fails_the_film_and_deletes_no_picture(self):
        self.start(uplink=False)
        self.take([1, 2])
        self.restart("store.min_free=1000T", uplink=False)
        self.assertIn("room", self.camctl("film", status=1).stderr)
        self.assertEqual((len(self.stored()), self.film_files()), (2, []))

    def test_without_ffmpeg_pictures_go_on_and_camd_says_what_to_install(self):
        bare = {"PATH": str(self.folder)}
        self.start(*DAILY, environment=bare)
        self.take([1, 2])
        for said in (until(self.problems), self.camctl("doctor", status=1).stdout,
                     self.camctl("film", status=1).stderr,
                     harness.run("camd", *self.arguments(*DAILY), "--check",
                                 environment=bare).stdout):
            self.assertRegex(said, r"[Ii]nstall.* ffmpeg")

    def test_a_latest_uplink_has_one_name_for_it_and_a_hook_hears_of_it(self):
        heard = self.folder / "heard"
        self.start(*PRINTS, f"uplink.nas.url={self.server.url}now.jpg", "uplink.nas.mode=latest",
                   "hook.a.on=film", f'hook.a.command=echo $CAMD_FILM; cp "$CAMD_PATH" {heard}')
        self.print("a", [1, 2])
        until(lambda: heard.exists() and self.sent() == {"now-prints.mp4": heard.read_bytes()})
        self.print("b", [3, 4])
        until(lambda: self.await_films(1) == [[3, 4]])

    def test_a_reload_adds_a_film_and_takes_it_away(self):
        self.start()
        drop_in = self.folder / "camd.conf.d/film.conf"
        drop_in.parent.mkdir()
        drop_in.write_text("[film prints]\nevery = series\nuplinks = nas\nkeep = 1")
        self.camctl("reload")
        self.print("a", [1, 2])
        self.print("b", [3, 4])
        self.assertEqual(self.await_films(2), [[1, 2], [3, 4]])
        until(lambda: len(self.film_files()) == 1)
        drop_in.unlink()
        self.camctl("reload")
        self.assertNotIn("film:prints", self.tasks())

    def test_a_film_that_is_owed_is_deleted_only_by_force_and_is_not_made_again(self):
        self.start(*PRINTS)
        self.camctl("cancel", "uplink")
        self.print("a", [1, 2])
        [film] = until(lambda: self.ask("list", "--films")["films"])
        self.assertIn("1 film", self.camctl("delete", str(film["id"]), "--yes", status=1).stderr)
        self.assertIn("Deleted 1 film",
                      self.camctl("delete", str(film["id"]), "--yes", "--force").stdout)
        self.restart(*PRINTS)
        self.print("b", [3, 4])
        self.assertEqual((self.await_films(1), len(self.film_files())), ([[3, 4]], 1))

    def test_two_idle_jobs_leave_the_store_alone(self):
        self.start(*PRINTS, *DAILY, "film.more.every=series")
        until(lambda: all((task["waiting_ms"] or 0) > 300 for name, task in self.tasks().items()
                          if name.startswith("film:")))

    def request(self, *options):
        result = self.ask("film", *options, "-o", self.output)
        return places_in(self.output.read_bytes()), result

    def test_a_request_takes_a_span_or_a_series_and_leaves_only_its_file(self):
        self.start()
        self.take([1, 2])
        self.print("a", [3, 4, 5])
        self.take([6])
        times = [picture["time"] for picture in self.ask("list")["pictures"]]

        self.assertEqual(self.request("--since", times[1], "--until", times[4])[0], [2, 3, 4])
        self.assertEqual(self.request("--series", "a")[0], [3, 4, 5])
        places, result = self.request("--fps", "2", "--width", "160")
        self.assertEqual((places, result["length_ms"], result["width"], result["height"]),
                         ([1, 2, 3, 4, 5, 6], 3000, 160, 120))
        self.assertEqual((self.film_files(), self.sent()), ([], {}))
        self.assertIn("no stored picture", self.camctl("film", "--series", "b", status=1).stderr)
        hour = (int(times[0][11:13]) + 12) % 24
        self.assertIn("Check hours", self.camctl("film", "--hours", f"{hour:02}:00..{hour:02}:01",
                                                 status=1).stderr)

    def test_black_and_damaged_pictures_are_left_out_and_a_length_is_met_without_them(self):
        self.start(uplink=False)
        self.take_dark(25)
        paths = self.take(range(22))
        self.take_dark(5)
        paths[21].write_bytes(paths[21].read_bytes()[:700])
        places, result = self.request()
        self.assertEqual((places, result["dark"], result["damaged"]), ([*range(21)], 30, 1))

        places, _ = self.request("--fps", "5", "--length", "1s")
        self.assertEqual(len(places), 5)
        for place, even in zip(places, range(0, 21, 5)):
            self.assertAlmostEqual(place, even, delta=3)

    def test_a_film_has_pictures_of_motion_only_if_there_is_nothing_else(self):
        self.start("motion.enabled=yes", "motion.rate=10", "motion.spacing=0", "motion.before=0",
                   "motion.after=0")
        until(lambda: self.ask("status")["motion"]["frames"] > 10)
        self.camera.walk()
        until(lambda: self.ask("list", "--best")["pictures"])
        self.camctl("cancel", "motion")
        until(lambda: not any(name.startswith(("event:", "stream")) for name in self.tasks()))
        self.assertEqual(self.ask("film")["frames"], len(self.stored()))
        self.take([1, 2])
        self.assertEqual(self.request()[0], [1, 2])

    def test_a_request_ends_at_a_cancel_and_with_its_client(self):
        self.start(environment=self.with_hung_ffmpeg())
        self.take([1, 2])
        for end in (lambda client: self.camctl("cancel", "film:request"),
                    lambda client: client.send_signal(signal.SIGINT)):
            client = self.begin("film", "-o", self.output)
            process = self.await_ffmpeg()
            self.assertIn("Another film", self.camctl("film", status=1).stderr)
            end(client)
            self.finish(client, 5)
            until(lambda: not process.exists() and not self.film_files())
            self.assertEqual((self.output.exists(), "film:request" in self.tasks()), (False, False))
            (self.folder / "pid").unlink()

    def request_on_terminal(self, awaited):
        """Returns the client, and what it has shown up to those words."""
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        client = subprocess.Popen([harness.BUILD / "camctl", "-s", self.socket, "film"],
                                  stdout=subprocess.PIPE, stderr=terminal, env={"TERM": "xterm"})
        os.close(terminal)
        shown = ""
        while awaited not in shown:
            shown += os.read(reader, 1000).decode()
        return client, shown

    def test_a_request_says_that_it_waits_for_another_film_and_follows_it(self):
        self.start(*PRINTS, environment=self.with_ffmpeg(
            "echo $$ >next; mv next pid; until test -e go; do sleep 0.01; done"))
        self.print("a", [1, 2])
        self.await_ffmpeg()
        client, _ = self.request_on_terminal("Waiting for other films")
        (self.folder / "go").touch()
        path = pathlib.Path(client.communicate()[0].decode().strip())
        self.assertEqual([places_in(path.read_bytes())], self.await_films(1))

    def test_a_terminal_shows_the_progress(self):
        self.start(environment=self.with_ffmpeg("until test -e go; do sleep 0.01; done"))
        self.take(range(30))
        client, shown = self.request_on_terminal(" left")
        self.assertRegex(shown, r"\[#+ +\] \d+ of 30 pictures, .* left")
        (self.folder / "go").touch()
        path = pathlib.Path(client.communicate()[0].decode().strip())
        self.assertEqual(places_in(path.read_bytes()), [*range(30)])

    def test_a_copy_that_fails_leaves_no_part_of_the_film_and_says_where_it_is(self):
        def allow_small_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.start()
        self.take([1, 2])
        said = self.camctl("film", "-o", self.output, status=1, preexec_fn=allow_small_files).stderr
        self.assertIn(str(*self.film_files()), said)
        self.assertFalse(self.output.exists())
        self.assertEqual(places_in(self.camctl("film", "-o", "-", text=False).stdout), [1, 2])

    def test_a_file_that_cannot_be_written_is_refused_before_the_work(self):
        self.start(environment=self.with_hung_ffmpeg())
        self.take([1, 2])
        refusal = self.camctl("--json", "film", "-o", self.folder / "no/film.mp4", status=1)
        self.assertIn("No such file", json.loads(refusal.stdout)["error"])


class Priority(harness.Test):
    def test_ffmpeg_gets_the_least_of_the_cpu_and_the_disk(self):
        (self.folder / "ffmpeg").write_text("#!/bin/sh\nexec sleep 1000\n")
        (self.folder / "ffmpeg").chmod(0o755)
        self.start(environment={"PATH": f"{self.folder}:/usr/bin:/bin"})
        self.snap(2)
        self.begin("film")

        def find_child():
            children = pathlib.Path(f"/proc/{self.camd.pid}").glob("task/*/children")
            return [int(pid) for path in children for pid in path.read_text().split()]

        [child] = until(find_child)
        until(lambda: os.sched_getscheduler(child) == os.SCHED_IDLE)
        self.assertEqual(os.getpriority(os.PRIO_PROCESS, child), 19)
        self.assertEqual(subprocess.check_output(["ionice", "-p", str(child)]), b"idle\n")
        self.assertEqual(os.getpriority(os.PRIO_PROCESS, self.camd.pid), os.nice(0))


if __name__ == "__main__":
    harness.main()
