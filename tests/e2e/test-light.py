"""A light that real commands switch. The file "lit" stands for the lamp."""

import harness
import servers
from harness import until


class Light(harness.Test):
    def setUp(self):
        super().setUp()
        self.lamp = self.folder / "lit"
        self.light = (f"light.on=touch {self.lamp}", f"light.off=rm -f {self.lamp}", "light.lead=0")

    def test_a_start_switches_off_what_a_crash_left_on(self):
        self.start(*self.light)
        self.camera.hang()
        self.begin("snap")
        until(self.lamp.exists)
        self.kill()
        self.assertTrue(self.lamp.exists())
        self.start(*self.light, "light.enabled=no")
        until(lambda: not self.lamp.exists())

    def test_commits_are_lit_during_a_stop_and_the_light_is_off_at_the_exit(self):
        gate = self.folder / "gate"
        (self.folder / "frame.jpg").write_bytes(servers.jpeg("lit"))
        self.start(*self.light, "camera.source=command",
                   f"camera.command=cd {self.folder}; until test -e gate; do sleep 0.01; done; "
                   "test -e lit && cat frame.jpg")
        for _ in range(2):
            self.camctl("commit", "--no-wait")
        self.camd.terminate()
        until(lambda: "Waiting up to" in self.log)
        gate.touch()
        self.assert_ends(0)
        self.assertEqual(self.stored_ids(), [1, 2])
        self.assertFalse(self.lamp.exists())
        self.assertNotIn("light", self.log)

    def test_a_stop_cuts_on_short_and_runs_off(self):
        self.start(*self.light, f"light.on=touch {self.lamp}; sleep 1000", "light.timeout=1min")
        self.begin("snap")
        until(self.lamp.exists)
        self.stop()
        self.assertFalse(self.lamp.exists())

    def test_a_command_that_hangs_costs_no_picture(self):
        self.start(*self.light, "light.on=sleep 1000", "light.timeout=200ms")
        self.snap()
        self.assertIn("on command did not end within 200ms",
                      until(lambda: "on command" in (said := self.problems()) and said))

    def test_a_failure_is_named_and_the_commands_are_not(self):
        settings = (*self.light, "light.on=echo no such plug >&2; false hush", "light.off=: hush")
        self.start(*settings)
        self.snap()
        cause = 'Light: the on command failed with status 1: "no such plug".'
        self.assertIn(cause, self.problems())
        found = self.camctl("doctor", status=1).stdout
        self.assertIn("no such plug", found)
        shown = [harness.run("camd", *self.arguments(*settings), option).stdout
                 for option in ("--check", "--print-config")]
        self.assertIn("Light     two commands", shown[0])
        self.assertNotIn("hush", "".join(shown) + found + self.log)

    def test_check_says_that_it_stays_on_for_motion(self):
        self.configure(True)
        for setting, is_said in ("motion.light=always", True), ("motion.light=events", False):
            arguments = self.arguments(*self.light, "motion.enabled=yes", setting)
            shown = harness.run("camd", *arguments, "--check").stdout
            self.assertEqual("while camd looks for motion" in shown, is_said, shown)

    def test_the_task_cannot_be_cancelled(self):
        self.start(*self.light)
        self.assertIn("part of camd itself", self.camctl("cancel", "light", status=1).stderr)


if __name__ == "__main__":
    harness.main()
