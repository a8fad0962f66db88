"""camd --print-config, and through it that the keys, etc/camd.conf and the manual agree."""

import re

import harness

UPLINK = "uplink.nas.url=https://nas.example.org/"

# One of each other section that has a name, with what it needs.
NAMED = ["profile.night.hours=always", "hook.alarm.on=stored", "hook.alarm.command=true",
         "mask.neighbours.region=0,0 25%x100%", "zone.door.region=0,0 25%x100%",
         "film.daily.every=day"]

# Where each section is described, if not in camd.conf(5).
PAGES = {"uplink": "camd-uplinks.7", "web": "camd-web.7", "mqtt": "camd-mqtt.7",
         "profile": "camd-profiles.7", "light": "camd-light.7", "hook": "camd-hooks.7",
         "mask": "camd-masks.7", "motion": "camd-motion.7", "zone": "camd-motion.7",
         "film": "camd-films.7", "network": "camd-remote.7", "power": "camd-remote.7",
         "heartbeat": "camd-remote.7", "camera": "camd-cameras.7", "store": "camd-store.7"}

# Defaults that depend on the machine or the user.
LOCAL = {"daemon.name", "daemon.socket", "store.directory", "overlay.font"}


def settings_in(text):
    """Yields "section.key", the value, and the comment above or beside it."""
    section, comment = None, ""
    for line in text.splitlines():
        if match := re.match(r"#?\[(\w+)", line):
            section = match[1]
        elif match := re.fullmatch(r"#?([\w.]+) = ?(.*?)(?: +# (.*))?", line):
            key = re.sub(r"^control\..*", "control.NAME", match[1])
            yield f"{section}.{key}", match[2], match[3] or comment
        else:
            comment = f"{comment} {line}" if line else ""


def entries_in(page, section):
    """Yields "section.key" and the default, if one is given, from a page's lists of keys."""
    text = (harness.SOURCE / f"man/{page}.md").read_text()
    part = re.search(rf"(?ms)^# \[{section}\b.*?(?=^# |\Z)", text)[0]
    for term in re.findall(r"(?m)^(\*\*.*)\n: ", part):
        default = re.search(r" = `(.*)`$", term)
        for key in re.findall(r"\*\*(.+?)\*\*", term):
            yield f"{section}.{key}", default and default[1]


class Keys(harness.Test):
    def printed(self, *settings):
        done = harness.run("camd", *self.arguments(*settings), "--print-config",
                           environment={"HOME": "/home/ann"})
        self.assertEqual(done.returncode, 0, done)
        return done.stdout

    def defaults(self):
        self.config.write_text("")
        return {key: value for key, value, _ in settings_in(self.printed(UPLINK, *NAMED))}

    def test_the_manual_has_each_key_and_its_default(self):
        defaults = self.defaults()
        manual = {}
        for section in {key.partition(".")[0] for key in defaults}:
            manual.update(entries_in(PAGES.get(section, "camd.conf.5"), section))
        self.assertEqual(manual.keys(), defaults.keys())
        required = {"uplink.url", "hook.on", "hook.command", "mask.region", "zone.region",
                    "film.every"}
        for key in defaults.keys() - LOCAL - required:
            if defaults[key] and key != "uplink.type":
                self.assertEqual(manual[key], defaults[key], key)
            elif not defaults[key]:
                self.assertIn(manual[key], (None, "none", "off"), key)

    def test_the_shipped_file_has_each_key_and_shows_its_default_or_an_example(self):
        defaults = self.defaults()
        shipped = list(settings_in((harness.SOURCE / "etc/camd.conf").read_text()))
        self.assertLessEqual({key for key, _, _ in shipped}, defaults.keys())
        for key, value, comment in shipped:
            if key not in LOCAL and "For example" not in comment:
                self.assertIn(value, [defaults[key]] if defaults[key] else ["", "none", "off"], key)
        # Its comments name the keys that its examples leave no room for.
        words = set(re.findall(r"[\w.]+\w", (harness.SOURCE / "etc/camd.conf").read_text()))
        self.assertEqual([key for key in defaults.keys() - {key for key, _, _ in shipped}
                          if key.partition(".")[2] not in words], [])

    def test_each_value_is_shown_with_the_last_place_that_set_it(self):
        self.config.write_text("[camera]\nquality = 1\ntimeout = 5 s\nFlip = Vertical\n"
                               "control.gain = 3\ncontrol.hue = 4\ncontrol.gain = 5\n"
                               "rotate = 90\n[store]\ndirectory = pictures")
        drop_in = self.folder / "camd.conf.d/site.conf"
        drop_in.parent.mkdir()
        drop_in.write_text("[camera]\nquality = 2\nrotate =\n")
        shown = [entry for entry in settings_in(self.printed("camera.warmup=2s"))
                 if entry[2] != "default"]
        self.assertEqual(shown, [
            ("camera.control.NAME", "4", f"{self.config}:6"),
            ("camera.control.NAME", "5", f"{self.config}:7"),
            ("camera.quality", "2", f"{drop_in}:2"),
            ("camera.timeout", "5 s", f"{self.config}:3"),
            ("camera.warmup", "2s", "--set camera.warmup"),
            ("camera.flip", "vertical", f"{self.config}:4"),
            ("store.directory", f"{self.folder}/pictures", f"{self.config}:10")])

    def test_no_secret_is_shown(self):
        (self.folder / "token").write_text("hush\n")
        self.config.write_text("""
            [camera]
            source = http://me:hush@127.0.0.1/picture?key=hush
            command = curl -u me:hush
            user = me
            password = hush
            [uplink nas]
            url = https://nas.example.org/?signature=hush
            token_file = token""")
        shown = self.printed()
        self.assertNotIn("hush", shown)
        self.assertRegex(shown, r"#password = \(hidden\) +# \S+camd.conf:6")
        self.assertRegex(shown, r"token_file = token +# \S+camd.conf:9")

    def test_what_is_printed_reads_back_as_the_same(self):
        self.config.write_text("")
        first = self.printed(UPLINK, 'daemon.name= the "#1" roof ;', "snapshot.hours=7..19")
        self.config.write_text(first)
        self.assertEqual([entry[:2] for entry in settings_in(self.printed())],
                         [entry[:2] for entry in settings_in(first)])


if __name__ == "__main__":
    harness.main()
