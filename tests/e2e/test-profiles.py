"""Profiles, as camd --check, camctl and a reload show them."""

import time

import harness

PROFILES = """
[profile always]
hours = always
snapshot.interval = 1h
[profile visit]
snapshot.interval = 2h
camera.user = me
camera.password = hush
overlay.text = none
"""


class Profiles(harness.Test):
    def add(self, text):
        drop_in = self.folder / "camd.conf.d/profiles.conf"
        drop_in.parent.mkdir(exist_ok=True)
        drop_in.write_text(text)

    def interval(self):
        return self.ask("status")["snapshot"]["interval_ms"]

    def test_check_shows_the_settings_in_force_and_print_config_the_overrides(self):
        self.add(PROFILES)
        self.configure()
        checked = harness.run("camd", *self.arguments(), "--check").stdout
        self.assertRegex(checked, r"Profile   always\n +visit has no hours")
        self.assertIn("every 1h", checked)

        printed = harness.run("camd", *self.arguments(), "--print-config").stdout
        self.assertRegex(printed, r"\[profile visit\]\nsnapshot.interval = 2h +# \S+:6")
        self.assertNotIn("hush", printed)
        self.assertRegex(printed, r'\noverlay.text = "?none')

    def test_check_knows_the_hours_of_profiles_after_the_one_in_force(self):
        hour = (time.localtime().tm_hour + 12) % 24
        self.add(PROFILES + f"[profile later]\nhours = {hour:02}:00-{hour:02}:30\n")
        self.configure()
        checked = harness.run("camd", *self.arguments(), "--check").stdout
        self.assertIn("Profile   always, then later", checked)
        self.assertNotIn("later has no hours", checked)

    def test_a_forced_profile_outlasts_a_reload_unless_that_removes_it(self):
        self.add(PROFILES)
        self.start()
        self.assertIn("Profile   always\n", self.camctl("status").stdout)
        self.assertIn("visit, forced", self.camctl("profile", "visit").stdout)
        self.assertEqual(self.interval(), 7200000)
        self.assertIn("In force is visit", self.camctl("doctor").stdout)

        self.add(PROFILES.replace("2h", "3h"))
        self.assertEqual(self.ask("reload")["changed"], ["profile:visit"])
        self.assertEqual(self.interval(), 10800000)

        self.add(PROFILES.partition("[profile visit]")[0])
        self.camctl("reload")
        self.add(PROFILES)
        self.camctl("reload")
        self.assertEqual(self.ask("profile")["active"], "always")

    def test_a_hook_hears_of_the_first_profile_and_of_each_switch(self):
        heard = self.folder / "heard"
        self.add(PROFILES + f"[hook ir]\non = profile\ncommand = echo $CAMD_PROFILE >>{heard}")
        self.start()
        self.camctl("profile", "visit")
        self.camctl("profile", "none")
        harness.until(lambda: heard.exists() and heard.read_text() == "always\nvisit\nnone\n")

    def test_without_profiles_there_is_no_task_and_nothing_to_force(self):
        self.start()
        self.assertNotIn("profile", self.tasks())
        self.assertNotIn("Profile", self.camctl("status").stdout)
        self.assertIn("no profiles", self.camctl("profile", "night", status=1).stderr)


if __name__ == "__main__":
    harness.main()
