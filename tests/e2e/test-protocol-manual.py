"""camd-protocol(7) and camctl(1) against the tables in the code, and the examples against camd."""

import json
import re
import shutil
import subprocess
import sys
import unittest

import harness

# What differs from machine to machine. Only its type is compared.
VARYING = {"began", "bytes", "directory", "free_bytes", "longest_stall_ms", "path", "source",
           "text", "time", "uptime_ms", "version", "waiting_ms", "healthy"}


def source(name):
    return (harness.SOURCE / name).read_text()


def part(page, heading):
    return re.search(rf"(?ms)^# {heading}\n(.*?)(?=^# |\Z)", source(f"man/{page}.md"))[1]


def terms(text):
    """The bold words of a list's terms."""
    return {word for term in re.findall(r"(?m)^(\*\*.*)\n: ", text)
            for word in re.findall(r"\*\*(.+?)\*\*", term)}


def messages(text):
    """Yields the sign and the message. A list that ends in ... ends in None."""
    for sign, folded in re.findall(r"(?m)^([<>]) (.*(?:\n   .*)*)", text):
        yield sign, json.loads(folded.replace(", ...]", ", null]"))


def as_shown(real, shown, key=None):
    """`real`, with what an example may leave out or have otherwise taken from `shown`."""
    if key in VARYING and type(real) is type(shown):
        return shown
    if isinstance(real, dict) and isinstance(shown, dict):
        return {key: as_shown(value, shown.get(key), key) for key, value in real.items()}
    if isinstance(real, list) and isinstance(shown, list):
        known = [as_shown(*pair) for pair in zip(real, shown)]
        return known[:-1] + [None] if shown[-1:] == [None] else known + real[len(shown):]
    return real


class Tables(harness.Test):
    def test_each_method_is_described_with_its_parameters(self):
        table = re.findall(r'\{ "([\w-]+)", call_\w+,\s+"(.*?)",\s+"(.*?)"',
                           source("src/api/methods.c"))
        headings = re.findall(r"(?m)^## ([\w-]+)([^[\n]*)(.*)", part("camd-protocol.7", "METHODS"))
        self.assertEqual(
            {name: (set(required.split()), set(re.findall(r"\w+", optional)))
             for name, required, optional in headings},
            {name: (set(required.split()), set(optional.split()))
             for name, required, optional in table})
        taken = {word for row in table for word in " ".join(row[1:]).split()}
        self.assertEqual({"timeout_ms", *taken},
                         set(re.findall(r'\{ "(\w+)", &', source("src/api/params.c"))))
        self.assertEqual({name for name, _, _ in table},
                         {message["method"] for sign, message
                          in messages(part("camd-protocol.7", "METHODS")) if sign == ">"})

    def test_each_event_is_described_and_camctl_has_words_for_it(self):
        events = set(re.findall(r'\[EVENT_\w+\] = "(\w+)"', source("src/status/events.c")))
        self.assertEqual(terms(part("camd-protocol.7", "EVENTS")), events)
        self.assertEqual(set(re.findall(r'\{ "(\w+)", TONE', source("cli/print-event.c"))), events)

    def test_each_command_and_option_of_camctl_is_described(self):
        _, commands, options, _ = self.camctl("--help").stdout.split("\n\n")
        for text, heading in [(commands, "COMMANDS"), (options, "OPTIONS")]:
            self.assertEqual(terms(part("camctl.1", heading)),
                             set(re.findall(r"(?m)(?:(?<=^  )\w[\w-]*|(?<=[ [])--?[a-z][a-z-]*)",
                                            text)))


class Examples(harness.Test):
    def setUp(self):
        super().setUp()
        self.start("daemon.name=roof")

    def follow(self, heading):
        for sign, shown in messages(part("camd-protocol.7", heading)):
            if sign == ">":
                client = self.connect()
                client.send(shown["method"], **shown.get("params", {}))
                continue
            shown = {"jsonrpc": "2.0", **shown, **({} if "method" in shown else {"id": 1})}
            self.assertEqual(as_shown(client.receive(), shown), shown)

    def test_the_methods_one_after_the_other(self):
        self.follow("METHODS")
        self.assert_ends(0)

    def test_the_errors(self):
        self.follow("ERRORS")

    def run_synopsis(self, language, interpreter):
        script = re.search(rf"(?s)```{language}\n(.*?)```", part("camd-protocol.7", "SYNOPSIS"))[1]
        printed = subprocess.check_output(
            [interpreter, "-c", script.replace("/run/camd/control.sock", str(self.socket))],
            text=True, timeout=harness.PATIENCE)
        self.assertIn(self.ask("get", "1")["path"], printed)

    def test_python(self):
        self.run_synopsis("python", sys.executable)

    @unittest.skipUnless(shutil.which("socat"), "needs socat")
    def test_socat(self):
        self.run_synopsis("sh", "sh")


class Readme(unittest.TestCase):
    def test_the_quoted_code_is_the_source(self):
        quotes = re.findall(r"(?s)\((src/\S+\.c)\):\n\n```c\n(.*?)```", source("README.md"))
        self.assertEqual(len(quotes), 2)
        for path, quote in quotes:
            self.assertIn(quote, source(path))


if __name__ == "__main__":
    harness.main()
