"""A hook runs its command on events, and holds up nothing else."""

import os
import pathlib
import re

import harness
from harness import until

# Notes its process group, and never ends.
HANG = "echo $$ >group; exec sleep 1000"

# Waits until the test has called open_gate().
GATE = "until test -e gate; do sleep 0.01; done"


def note(words, file="notes"):
    return f'echo "{words}" >>{file}'


class Hooks(harness.Test):
    def write_hook(self, name, on, command, more=""):
        folder = self.folder / "camd.conf.d"
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.conf").write_text(
            f"[hook {name}]\non = {on}\ncommand = cd {self.folder};{command}\n{more}")

    def start(self, *settings, uplink=False):
        super().start(*settings, uplink=uplink)

    def notes(self, file="notes"):
        path = self.folder / file
        return path.read_text().splitlines() if path.exists() else []

    def assert_notes(self, wanted, file="notes"):
        until(lambda: len(self.notes(file)) >= len(wanted))
        self.assertEqual(self.notes(file), wanted)

    def open_gate(self):
        (self.folder / "gate").touch()

    def figures(self, name="a"):
        return next(hook for hook in self.ask("status")["hooks"] if hook["name"] == name)

    def await_runs(self, count, name="a"):
        until(lambda: self.figures(name)["runs"] >= count)
        return self.figures(name)

    def hung_group(self):
        return until(lambda: self.notes("group"))[0]

    def await_end_of(self, group):
        def has_member():
            for path in pathlib.Path("/proc").glob("[0-9]*/stat"):
                try:
                    state, _, own = path.read_text().rpartition(")")[2].split()[:3]
                except OSError:
                    continue
                if own == group and state != "Z":
                    return True
            return False

        until(lambda: not has_member())

    def variables(self, event):
        until((self.folder / event).exists)
        return dict(re.findall(r"(?m)^CAMD_(\w+)=(.*)", (self.folder / event).read_text()))

    def test_the_first_picture_is_not_missed(self):
        self.write_hook("a", "Stored,watching", note("$CAMD_EVENT $CAMD_ID"))
        self.start("snapshot.interval=1d")
        self.assert_notes(["watching ", "stored 1"])

    def test_facts_are_variables_and_stay_text(self):
        self.write_hook("a", "all", 'env >new && mv new "$CAMD_EVENT"')
        self.start(uplink=True)
        text = "'\"; $(touch made) `touch made` 85% {id} é"
        picture = self.ask("commit", f"--note={text}")
        wanted = {
            "HOOK": "a", "EVENT": "stored", "CAMERA": "test", "SOCKET": str(self.socket),
            "ID": "1", "PATH": picture["path"], "FILE": os.path.basename(picture["path"]),
            "TIME": picture["time"], "DATE": picture["time"][:10], "TRIGGER": "request",
            "BYTES": str(picture["bytes"]), "NOTE": text}

        def facts(event):
            return {name: value for name, value in self.variables(event).items() if value}

        self.assertEqual(facts("stored"), wanted)
        self.assertEqual(facts("delivered"), {**wanted, "EVENT": "delivered", "UPLINK": "nas"})
        self.assertFalse((self.folder / "made").exists())

        (self.folder / "camd.conf.d/jam.conf").write_text(
            "[camera]\nsource = command\ncommand = echo jammed >&2; false")
        self.camctl("reload")
        self.camctl("snap", status=1)
        self.assertEqual(facts("failed")["ID"], "2")
        self.assertIn("jammed", facts("failed")["CAUSE"])
        self.assertIn("jammed", facts("problem")["PROBLEM"])
        self.camctl("cancel", "snapshot")
        self.assertEqual([facts("task")[name] for name in ("TASK", "STATE")],
                         ["snapshot", "cancelled"])
        self.stop()
        self.assertIn("SIGTERM", facts("stopping")["REASON"])

        manual = (harness.SOURCE / "man/camd-hooks.7.md").read_text()
        self.assertEqual(set(re.findall(r"CAMD_(\w+)", manual)), self.variables("stored").keys())

    def test_a_full_queue_drops_and_says_so_but_keeps_room_for_problems(self):
        self.write_hook("a", "stored problem gap",
                        GATE + ";" + note("$CAMD_EVENT $CAMD_ID$CAMD_MISSED"), "queue = 2")
        self.start()
        self.snap()
        for _ in range(3):
            self.camctl("reload")
        self.assertEqual((self.figures()["queued"], self.problems()), (0, ""))
        self.snap(5)
        self.assertIn("Hook a: its queue was full, and it has dropped 3 events", self.problems())
        self.assertIn("its queue was full", self.camctl("doctor", status=1).stdout)
        self.camctl("cancel", "snapshot")
        self.camctl("start", "snapshot")
        self.open_gate()
        self.assert_notes(["stored 1", "stored 2", "stored 3", "problem ", "gap 3"])
        self.assertEqual((self.await_runs(5)["dropped"], self.problems()), (3, ""))
        self.assertRegex(self.camctl("status").stdout, r"Hooks +a +5 runs, 3 dropped\n")

    def test_a_failure_is_a_problem_until_the_next_success(self):
        self.write_hook("a", "stored", "head -c 20000000 /dev/zero; seq 50000 >&2;"
                        "test -e gate || { echo no gate >&2; exit 3; }")
        self.start()
        self.assertIn("Only an event can show", self.camctl("doctor").stdout)
        self.snap(2)
        self.assertEqual(self.await_runs(2)["failures"], 2)
        self.assertEqual(self.problems(), 'Hook a: the command failed with status 3: "no gate".')
        self.assertIn("no gate", self.camctl("doctor", status=1).stdout)
        self.open_gate()
        self.snap()
        self.assertEqual(self.await_runs(3), {"name": "a", "failing": False, "queued": 0,
                                              "runs": 3, "failures": 2, "dropped": 0})
        self.assertEqual(self.problems(), "")

    def test_a_command_that_will_not_end_costs_the_next_event_nothing(self):
        self.write_hook("a", "stored", f"{note('$CAMD_ID')}; test $CAMD_ID = 2 && exit;"
                        f"trap '' TERM; echo stuck >&2; {HANG}", "timeout = 700ms")
        self.start()
        self.snap(2)
        self.assertEqual(self.await_runs(2)["failures"], 1)
        self.assert_notes(["1", "2"])
        self.assertRegex(self.log, 'Hook a: the command did not end within 700 ?ms.* "stuck"')
        self.await_end_of(self.hung_group())

    def test_alarms_hear_of_other_hooks_but_not_of_alarms(self):
        for name in "ab":
            self.write_hook(name, "problem, resolved, reloaded",
                            note("$CAMD_EVENT ${CAMD_PROBLEM%%:*}", name) + "; false")
        self.write_hook("c", "stored", "test -e gate")
        self.start()
        self.snap()
        self.await_runs(1, "a")
        self.await_runs(1, "b")
        self.open_gate()
        self.snap()
        self.await_runs(2, "c")
        self.camctl("reload")
        for name in "ab":
            self.assert_notes(["problem Hook c", "resolved Hook c", "reloaded "], name)

    def test_a_cancel_ends_the_command_and_drops_the_queue(self):
        self.write_hook("a", "stored stopping",
                        f"{note('$CAMD_ID')}; test -e gate || {{ sleep 1000 & {HANG}; }}",
                        "timeout = 1h")
        self.start()
        self.snap(3)
        group = self.hung_group()
        self.camctl("cancel", "hook:a")
        self.await_end_of(group)
        self.open_gate()
        self.snap()
        self.camctl("start", "hook:a")
        self.snap()
        figures = self.await_runs(2)
        self.assertEqual((figures["dropped"], figures["failures"]), (2, 0))
        self.camctl("cancel", "hook:a")
        self.stop()
        self.assertEqual(self.notes(), ["1", "5"])

    def test_a_reload_keeps_the_queues_and_restarts_only_what_changed(self):
        self.write_hook("a", "stored", HANG, "timeout = 1h")
        self.write_hook("b", "stored", GATE + ";" + note("$CAMD_ID", "b"))
        self.start()
        self.snap(3)
        group = self.hung_group()
        self.write_hook("a", "stored", note("new $CAMD_ID"))
        self.assertEqual(self.ask("reload")["changed"], ["hook:a"])
        self.await_end_of(group)
        self.assert_notes(["new 2", "new 3"])
        self.open_gate()
        self.assert_notes(["1", "2", "3"], "b")

    def test_a_reload_adds_and_removes_a_hook_with_its_task_and_thread(self):
        def threads():
            return [path.read_text() for path in
                    pathlib.Path(f"/proc/{self.camd.pid}/task").glob("*/comm")]

        self.start()
        self.assertNotIn("hook\n", threads())
        self.write_hook("a", "reloaded", HANG, "timeout = 1h")
        self.camctl("reload")
        group = self.hung_group()
        self.assertIn("hook\n", threads())
        (self.folder / "camd.conf.d/a.conf").unlink()
        self.camctl("reload")
        self.await_end_of(group)
        self.assertEqual([name for name in self.tasks() if "hook" in name], [])
        self.assertEqual(self.ask("status")["hooks"], [])

    def test_a_problem_that_lasts_is_told_once(self):
        command = note("$CAMD_EVENT ${CAMD_PROBLEM%%.*}")
        self.write_hook("a", "problem resolved", command)
        self.start()
        self.camctl("cancel", "snapshot")
        self.await_runs(1)
        self.camctl("cancel", "hook:a")
        self.camctl("start", "hook:a")
        self.write_hook("a", "problem resolved", command, "timeout = 1h")
        self.camctl("reload")
        self.camctl("start", "snapshot")
        self.assert_notes([f"{event} Task snapshot is cancelled"
                           for event in ("problem", "resolved")])

    def test_stopping_runs_even_behind_a_command_that_hangs(self):
        self.write_hook("a", "stored, stopping",
                        f"{note('$CAMD_EVENT')}; test -z $CAMD_ID || {{ {HANG}; }}",
                        "timeout = 1h\nqueue = 2")
        self.start()
        self.snap(3)
        group = self.hung_group()
        self.assertEqual(self.ask("shutdown")["cut"], [])
        self.assert_ends(0)
        self.assertEqual(self.notes(), ["stored", "stopping"])
        self.assertIn("Hook a has dropped 2 events, because camd is stopping.", self.log)
        self.await_end_of(group)

    def test_the_grace_bounds_a_command_on_stopping(self):
        self.write_hook("a", "stopping", HANG, "timeout = 1h")
        self.start("daemon.grace=500ms")
        self.assertEqual(self.ask("shutdown")["cut"], ["hook:a:command"])
        self.assert_ends(0)
        self.await_end_of(self.hung_group())

    def test_shutdown_now_runs_none(self):
        self.write_hook("a", "stopping", note("ran"))
        self.start()
        self.assertEqual(self.ask("shutdown", "--now")["cut"], [])
        self.assert_ends(0)
        self.assertEqual(self.notes(), [])

    def test_a_commit_that_ends_during_the_grace_runs_its_hooks(self):
        self.write_hook("a", "stopping delivered", note("$CAMD_EVENT"))
        self.start(uplink=True)
        self.server.hang()
        self.camctl("commit", "--no-wait")
        self.camd.terminate()
        self.assert_notes(["stopping"])
        self.server.resume()
        self.assert_ends(0)
        self.assertEqual(self.notes(), ["stopping", "delivered"])

    def check(self, lines, status):
        self.config.write_text(f"[store]\ndirectory = {self.store}\n[hook Alarm]\n{lines}")
        done = harness.run("camd", *self.arguments(), "--check", environment={"HOME": "/home/ann"})
        self.assertEqual(done.returncode, status, done)
        return done.stdout + done.stderr

    def test_check_names_the_events_but_not_the_command(self):
        for on in "stored,problem", "Problem  STORED,", '"stored, problem"', "stored and problem":
            said = self.check(f"on = {on}\ncommand = curl -u me:hush", 0)
            self.assertRegex(said, "Hook +alarm: a command on stored, problem; timeout 30")
            self.assertNotIn("hush", said)

    def test_mistakes_come_with_their_remedy(self):
        for lines, complaint in [
                ("on = stored, deliverd", ':4: on: .*"deliverd"; did you mean "delivered"'),
                ("on = " + "x" * 500, "it must be all, or some of watching, stored, .* and gap"),
                ("on = ,\ncommand = true", r":3: \[hook alarm\] has no events; add"),
                ("on = stored", r":3: \[hook alarm\] has nothing to run; add command"),
                ("queue = 10001", "from 1 to 10000")]:
            self.assertRegex(self.check(lines, 78), complaint)


if __name__ == "__main__":
    harness.main()
