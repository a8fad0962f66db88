"""camctl series, and where a series' name goes."""

import json
import pathlib
import re

import harness
from harness import until

ODD = "-parts/../wing \"100%\" $(touch x) {id}\n\U0001f680.gcode"


class Series(harness.Test):
    def listed(self, name):
        return [each["id"] for each in self.ask("list", "--series", name)["pictures"]]

    def open_name(self):
        shown = self.ask("series")["open"]
        self.assertEqual(shown, self.ask("status")["series"])
        return shown and shown["name"]

    def test_runs_hold_across_a_kill_and_a_rebuild(self):
        self.start(uplink=False)
        self.assertEqual(self.camctl("series", "stop").stdout, "No series is open.\n")
        self.snap()
        self.camctl("series", "start", ODD)
        self.snap(2)
        self.assertEqual(self.ask("series", "start", "other")["stopped"]["name"], ODD)
        self.snap()
        self.assertEqual(self.camctl("series", "stop").stdout, 'Stopped "other".\n')
        self.snap()
        self.camctl("series", "start", "--", ODD)
        self.kill()
        for path in self.store.glob("index.db*"):
            path.unlink()
        self.start(uplink=False)

        self.assertEqual(self.open_name(), ODD)
        last = self.ask("snap")
        self.assertEqual(last["series"], ODD)
        self.assertEqual(self.listed(ODD), [3, 4, last["id"]])
        self.assertEqual(self.listed("other"), [6])
        self.assertIn('series "other"', self.camctl("list").stdout)
        self.assertRegex(self.camctl("status").stdout, r'\nSeries +"-parts/.*\?.*gcode", since')

    def test_a_picture_belongs_to_the_series_in_which_it_was_asked_for(self):
        self.start(uplink=False)
        self.camctl("series", "start", "first")
        self.camera.hang()
        task = self.ask("commit", "--no-wait")["task"]
        self.camctl("series", "start", "second")
        self.camera.resume()
        self.assertEqual(self.ask("wait", task)["series"], "first")
        self.assertEqual(self.listed("second"), [])

    def test_a_picture_that_is_asked_for_before_the_store_is_open_joins_the_open_series(self):
        self.start(uplink=False)
        self.camctl("series", "start", "print")
        self.stop()
        away = self.store.rename(self.folder / "away")
        self.store.symlink_to(self.folder / "back")
        self.start(uplink=False)
        self.camera.hang()
        snap = self.begin("--json", "snap")
        until(lambda: self.camera.held)
        away.rename(self.folder / "back")
        self.camera.resume()
        picture = json.loads(self.finish(snap, 0).stdout)
        self.assertEqual(self.listed("print"), [picture["id"]])

    def test_the_name_stays_one_word_in_a_url_and_a_header(self):
        self.start(f"uplink.nas.url={self.server.url}{{series}}/",
                   "uplink.nas.header=X-Series: {series}")
        self.camctl("commit")
        for name in "benchy_0.2.gcode", ODD, "..", "a/b", "a b":
            self.camctl("series", "start", name)
            self.camctl("commit")
        folders = [re.fullmatch(r"/([\w.-]+)/\w+-\w+\.jpg", path, re.ASCII)[1]
                   for path, _ in self.server.uploads]
        self.assertEqual(folders[:2], ["none", "benchy_0.2.gcode"])
        self.assertEqual(len(set(folders)), 6)
        self.assertNotIn("..", "/".join(folders))
        self.assertEqual(self.server.requests[-1]["X-Series"], folders[-1])

    def test_commands_and_hooks_get_the_name_unless_it_is_published(self):
        def note(file):
            return f'printf "%s|%s|" "$CAMD_STATE" "$CAMD_SERIES" >>{self.folder}/{file}'

        def noted(file):
            path = self.folder / file
            return path.read_text() if path.exists() else ""

        self.start("hook.a.on=series stored", f"hook.a.command={note('hook')}",
                   f"uplink.own.command={note('own')}", "uplink.site.metadata=minimal",
                   f'uplink.site.command={note("site")}; cp "$CAMD_PATH" {self.folder}/site.jpg',
                   "hook.b.on=delivered",
                   f'hook.b.command=[ "$CAMD_UPLINK" != site ] || {note("delivered")}',
                   uplink=False)
        watcher = self.begin("--json", "watch")
        watcher.stdout.readline()
        self.camctl("series", "start", ODD)
        stored = pathlib.Path(self.ask("commit")["path"]).read_bytes()
        self.camctl("series", "stop")

        until(lambda: "stopped" in noted("hook") and noted("delivered"))
        self.assertEqual(noted("hook"), f"started|{ODD}||{ODD}|stopped|{ODD}|")
        self.assertEqual([noted("own"), noted("site"), noted("delivered")],
                         [f"|{ODD}|", "||", "||"])
        self.assertIn(b"wing", stored)
        self.assertNotIn(b"wing", (self.folder / "site.jpg").read_bytes())
        event = json.loads(watcher.stdout.readline())
        self.assertEqual([event[key] for key in ("event", "series", "number", "state")],
                         ["series", ODD, 1, "started"])

    def test_mistakes_are_named_and_change_nothing(self):
        self.start(uplink=False)
        self.camctl("series", "start", "\u00e9" * 127 + "x")
        for words, cause in [(["start"], "Usage"), (["stop", "x"], "Usage"), (["begin"], "Usage"),
                             (["start", ""], "1 to 255 bytes"), (["start", b"\xff"], "UTF-8"),
                             (["start", "\u00e9" * 128], "1 to 255 bytes")]:
            self.assertIn(cause, self.camctl("series", *words, status=2).stderr)
        self.assertIn("error", self.connect().call("series", action="start"))
        self.assertIn("Usage", self.camctl("series", "start", "--help").stdout)
        self.restart(uplink=False)
        self.assertEqual(self.open_name(), "\u00e9" * 127 + "x")


harness.main()
