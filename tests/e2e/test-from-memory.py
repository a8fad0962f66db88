"""While the store takes no pictures: who still gets them, and how many wait in memory."""

import os
import signal

import harness
import servers
from harness import until


class Feed(harness.Test):
    def setUp(self):
        super().setUp()
        self.site = self.peer(servers.Server())

    def start(self, *settings):
        super().start(f"uplink.site.url={self.site.url}now.jpg", "uplink.site.mode=latest",
                      *settings)

    def await_feed(self):
        until(lambda: self.site.files.get("now.jpg") == servers.published(self.camera.frames[-1]))

    def jam(self, path):
        """Whoever opens it waits, as for a disk that is stuck."""
        path.parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(path)

    def test_a_full_store(self):
        self.server.stop()
        self.start("store.max_size=1000B", "uplink.copy.mode=latest",
                   f'uplink.copy.command=cp "$CAMD_PATH" {self.folder}/copy.jpg')
        self.snap()
        for command in ("snap", "commit"):
            self.assertIn("it is full", self.camctl(command, status=1).stderr)
            self.await_feed()
        until(lambda: self.pending()["copy"] == 0)
        self.assertEqual(harness.picture(self.folder / "copy.jpg"),
                         servers.published(self.camera.frames[-1]))
        until(lambda: not list(self.folder.glob("*.copy")))

    def test_a_disk_that_was_never_there_and_no_older_picture_follows(self):
        self.site.stop()
        self.start()
        self.snap()
        self.stop()
        self.site.start()
        self.store.rename(self.folder / "away")
        self.store.touch()

        self.start()
        for command in ("snap", "commit"):
            count = len(self.camera.frames)
            self.assertIn("in the way", self.camctl(command, status=1).stderr)
            until(lambda: len(self.camera.frames) > count)
            self.await_feed()
        self.store.unlink()
        (self.folder / "away").rename(self.store)
        self.camctl("flush", "--retry")
        self.assertEqual(len(self.site.uploads), 2)

    def test_the_schedule_goes_on_past_a_disk_that_is_stuck(self):
        self.jam(self.store / "checkpoint")
        self.start("snapshot.interval=50ms")
        until(lambda: len(self.site.uploads) >= 5 and "stuck" in self.problems())
        self.kill()

    def test_memory_holds_so_many_bytes_and_each_picture_is_still_published(self):
        self.camera.size = 12_000_000
        self.start()
        [first] = self.snap()
        self.jam(first.parent / ".000000002.part")
        for _ in range(8):
            self.begin("snap")
        until(lambda: self.ask("status")["failed"] == 2)
        self.assertEqual(len([name for name in self.tasks() if name.startswith("store:")]), 6)
        self.assertIn("memory holds no more", self.camctl("snap", status=1).stderr)
        self.await_feed()
        self.kill()

    def test_commits_behind_a_server_that_hangs_are_read_back(self):
        self.camera.size = 12_000_000
        self.server.hang()
        self.start()
        names = [self.ask("commit", "--no-wait")["task"] for _ in range(8)]
        until(lambda: self.ask("status")["taken"] == 8)
        self.server.resume()
        self.assertEqual([self.ask("wait", name)["pending"] for name in names], [[]] * 8)
        self.assertEqual(self.server.files, self.stored())


class Start(harness.Test):
    def begin_camd(self):
        """Returns once it reads its configuration, which it gets when the test closes the file."""
        self.configure()
        text = self.config.read_text()
        self.config.unlink()
        os.mkfifo(self.config)
        self.launch()
        pipe = self.enterContext(open(self.config, "w"))
        pipe.write(text)
        self.config.unlink()
        self.config.write_text(text)
        return pipe

    def test_requests_wait_while_the_configuration_is_read(self):
        with self.begin_camd():
            self.camd.send_signal(signal.SIGUSR1)
            self.camd.send_signal(signal.SIGHUP)
        until(lambda: self.stored_ids() == [1] and "Reloaded" in self.log)

    def test_a_stop_does_not(self):
        pipe = self.begin_camd()
        pipe.flush()
        self.stop()

    def test_pictures_are_taken_before_the_store_knows_its_ids(self):
        self.store.mkdir()
        os.mkfifo(self.store / "checkpoint")
        self.start()
        for count in (1, 2, 3):
            self.camd.send_signal(signal.SIGUSR1)
            until(lambda: len(self.camera.frames) == count)
        with open(self.store / "checkpoint", "w"):
            (self.store / "checkpoint").unlink()
        until(lambda: list(self.stored().values()) == self.camera.frames)


harness.main()
