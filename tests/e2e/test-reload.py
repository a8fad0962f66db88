"""A reload is all or nothing, touches only what has changed, and loses nothing."""

import os
import random
import signal

import harness
import servers
from harness import until


class Reloading(harness.Test):
    def add(self, text):
        """In place of what was added before."""
        drop_in = self.folder / "camd.conf.d/change.conf"
        drop_in.parent.mkdir(exist_ok=True)
        drop_in.write_text(text)

    def change(self, text):
        self.add(text)
        return self.ask("reload")["changed"]


class AllOrNothing(Reloading):
    def test_one_mistake_keeps_the_sound_changes_out_too(self):
        other = self.peer(servers.Server())
        self.start()
        self.add(f"[uplink nas]\nurl = {other.url}\n[camera]\nquality = high")
        self.assertIn("change.conf:4: quality", self.camctl("reload", status=1).stderr)
        self.camctl("commit")
        self.assertEqual((self.server.files, other.files), (self.stored(), {}))

    def test_a_key_that_needs_a_restart_is_named(self):
        self.start()
        self.add("[daemon]\nname = new\nsocket = other\n[store]\ndirectory = other")
        mistakes = self.ask("reload", status=1)["mistakes"]
        self.assertEqual(len(mistakes), 2)
        self.assertRegex(mistakes[0], r"change.conf:3: socket in \[daemon\] .* restart")
        self.assertRegex(mistakes[1], r"change.conf:5: directory in \[store\] .* restart")
        self.assertEqual(self.ask("status")["name"], "test")

    def test_sighup_reloads_and_logs_the_outcome(self):
        self.start()
        self.add("[daemon]\nnmae = new")
        self.camd.send_signal(signal.SIGHUP)
        until(lambda: "Nothing has changed" in self.log)
        self.assertIn('did you mean "name"', self.log)
        self.add("[daemon]\nname = new")
        self.camd.send_signal(signal.SIGHUP)
        until(lambda: "Changed: daemon." in self.log)
        self.assertTrue(self.ask("snap")["path"].endswith("_new.jpg"))

    def test_the_command_line_still_has_the_last_word(self):
        self.start("daemon.name=given")
        self.assertEqual(self.change("[daemon]\nname = new"), [])

    def test_files_that_hang_hold_up_neither_pictures_nor_the_stop(self):
        self.start()
        os.mkfifo(self.folder / "fifo")
        writer = os.open(self.folder / "fifo", os.O_RDWR)
        self.addCleanup(os.close, writer)
        self.add("[uplink nas]\ntoken_file = ../fifo")
        client = self.begin("reload")
        until(lambda: "files" in (self.tasks().get("reload", {}).get("waiting_on") or ""))
        self.camctl("commit")
        self.stop()
        self.finish(client, status=1)


class OnlyWhatChanged(Reloading):
    def test_another_way_to_write_a_value_is_no_change(self):
        self.start()
        self.assertEqual(self.change("[camera]\ntimeout = 60 min\nquality = 85"), [])

    def test_a_transfer_and_a_grab_go_on_through_a_change_to_all_else(self):
        other = self.peer(servers.Server())
        self.server.hang()
        self.start()
        self.snap()
        self.camera.hang()
        snapper = self.begin("snap")
        until(lambda: self.server.held and self.camera.held)

        self.assertEqual(
            self.change(f"[store]\nmax_age = 7d\n[snapshot]\ndays = mon\n[led]\nactive = low\n"
                        f"[uplink other]\nurl = {other.url}"),
            ["snapshot", "store", "led", "uplink:other"])
        self.camera.resume()
        self.server.resume()
        self.finish(snapper, status=0)
        self.camctl("flush")
        self.assertEqual((len(self.server.connections), len(self.camera.connections)), (1, 1))
        self.assertEqual(self.server.files, self.stored())
        self.assertEqual(list(other.files.values()), self.camera.frames[1:])

    def test_a_new_secret_in_the_same_file_is_a_change(self):
        token = self.folder / "token"
        token.write_text("old")
        self.start(f"uplink.nas.token_file={token}")
        token.write_text("new")
        self.assertEqual(self.ask("reload")["changed"], ["uplink:nas"])
        self.camctl("commit")
        self.assertEqual(self.server.requests[0]["Authorization"], "Bearer new")

    def test_a_task_that_was_cancelled_stays_so(self):
        self.start()
        self.camctl("cancel", "uplink:nas", "snapshot")
        self.change("[uplink nas]\ntimeout = 2h\n[snapshot]\ninterval = 10ms")
        states = {name: task["state"] for name, task in self.tasks().items()}
        self.assertEqual((states["uplink:nas"], states["snapshot"]), ("cancelled",) * 2)
        self.assertEqual(self.stored(), {})
        self.camctl("start", "uplink:nas", "snapshot")
        until(lambda: self.server.uploads)

    def test_the_schedule_is_switched_on_and_off(self):
        self.start()
        self.change("[snapshot]\ninterval = 10ms")
        until(lambda: len(self.stored()) > 3)
        self.change("")
        until(lambda: "off" in (self.tasks()["snapshot"]["waiting_on"] or ""))
        self.assertIsNone(self.ask("status")["snapshot"]["next"])

    def test_a_task_comes_and_goes_with_its_section(self):
        self.start()
        self.change(f"[button]\nline = 17\nchip = {self.folder}/gpiochip0")
        until(lambda: "Button on line 17" in self.problems())
        self.change(f"[button]\nline = 18\nchip = {self.folder}/gpiochip0")
        until(lambda: "Button on line 18" in self.problems())
        self.change("")
        self.assertNotIn("button", self.tasks())
        self.assertEqual(self.problems(), "")

    def test_new_limits_apply_at_once(self):
        self.start()
        self.snap(4)
        self.camctl("flush")
        self.change(f"[store]\nmax_size = {self.stored_bytes() // 2 + 10}B")
        until(lambda: self.stored_ids() == [3, 4])


class NothingIsLost(Reloading):
    def test_a_picture_under_way_comes_from_the_old_camera_and_the_next_from_the_new(self):
        other = self.peer(servers.Camera(size=60000))
        self.camera.hang()
        self.start("snapshot.interval=300d")
        until(lambda: self.camera.held)
        self.change(f"[camera]\nsource = {other.url}")
        task = self.ask("commit", "--no-wait")["task"]
        self.camera.resume()
        self.camctl("wait", task)
        self.assertEqual(list(self.stored().values()), self.camera.frames + other.frames)
        self.assertEqual(self.ask("status")["snapshot"]["missed"], 0)

    def test_a_commit_and_the_debts_move_from_a_hung_server_to_the_new_one(self):
        other = self.peer(servers.Server())
        self.server.hang()
        self.start()
        self.snap(2)
        committer = self.begin("commit")
        flusher = self.begin("flush")
        until(lambda: any("000000003" in path for path in self.server.held))
        self.config.write_text(self.config.read_text().replace(self.server.url, other.url))
        self.camctl("reload")
        self.finish(committer, status=0)
        self.finish(flusher, status=0)
        self.camctl("flush")
        self.assertEqual((other.files, len(other.uploads)), (self.stored(), 3))

    def test_an_uplink_that_is_taken_out_keeps_its_debts_and_lets_its_commit_go(self):
        self.server.hang()
        self.start(uplink=False)
        self.change(f"[uplink nas]\nurl = {self.server.url}")
        committer = self.begin("commit")
        until(lambda: self.server.held)
        self.assertEqual(self.change(""), ["uplink:nas"])
        self.assertIn("has left the configuration", self.finish(committer, status=6).stdout)
        self.assertIn("is owed 1 picture", self.problems())

        self.snap()
        self.server.resume()
        self.change(f"[uplink nas]\nurl = {self.server.url}")
        self.camctl("flush")
        self.assertEqual(list(self.server.files.values()), self.camera.frames[:1])

    def test_the_debts_to_a_new_uplink_survive_a_kill_and_the_loss_of_the_index(self):
        self.server.stop()
        self.start(uplink=False)
        self.snap()
        self.change(f"[uplink nas]\nurl = {self.server.url}")
        self.snap(2)
        self.kill()
        for path in self.store.glob("index.db*"):
            path.unlink()
        self.server.start()
        self.start(uplink=False)
        until(lambda: not self.ask("status")["store"]["rebuild"])
        self.camctl("flush")
        self.assertEqual(list(self.server.files.values()), self.camera.frames[1:])

    def test_rejected_pictures_are_tried_again(self):
        self.server.judge = lambda path: 413
        self.start()
        self.camctl("commit", status=6)
        self.server.judge = lambda path: 201
        self.camctl("reload")
        until(lambda: self.server.files == self.stored())

    def test_a_storm_of_changes_among_pictures_and_commits(self):
        chance = random.Random(1)
        other = self.peer(servers.Server())
        self.start()
        client = self.connect()
        commits = []
        for _ in range(60):
            self.add(f"[snapshot]\ninterval = {chance.choice(['3ms', '7ms'])}\n"
                     f"[camera]\nquality = {chance.randint(1, 2)}\n"
                     f"[uplink nas]\ntimeout = {chance.randint(1, 2)}h\n"
                     + chance.choice(["", f"[uplink feed]\nurl = {other.url}\nmode = latest"]))
            commits.append(client.call("commit", no_wait=True)["result"]["task"])
            self.assertIn("result", client.call("reload"))
            if len(commits) > 20:
                client.call("wait", task=commits[-20])
        for task in commits:
            self.assertIn("nas", client.call("wait", task=task)["result"]["delivered"])
        self.change("")
        until(lambda: "off" in (self.tasks()["snapshot"]["waiting_on"] or ""))
        self.camctl("flush", "nas")
        self.assertEqual(list(self.stored().values()), self.camera.frames)
        self.assertEqual(self.stored_ids(), list(range(1, len(self.camera.frames) + 1)))
        self.assertTrue(self.server.files == self.stored())


if __name__ == "__main__":
    harness.main()
