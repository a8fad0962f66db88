"""The store gets over whatever is done to its files, and no id is used twice."""

import os
import random
import shutil
import sqlite3

import harness
import servers
from harness import until


def delete(index):
    for path in index.parent.glob("index.db*"):
        path.unlink()


def empty(index):
    os.truncate(index, 0)


def truncate(index):
    os.truncate(index, index.stat().st_size // 2)


def garble(index):
    index.write_bytes(random.Random(1).randbytes(index.stat().st_size))


def garble_all_but_the_header(index):
    content = index.read_bytes()
    index.write_bytes(content[:1024] + random.Random(1).randbytes(len(content) - 1024))


def forget_its_version(index):
    """As a copy by the sqlite3 shell's .dump does."""
    database = sqlite3.connect(index)
    database.execute("PRAGMA user_version = 0")
    database.close()


class LostIndex(harness.Test):
    """Pictures 1 to 3 are delivered, and 4 to 6 are owed."""

    def setUp(self):
        super().setUp()
        self.index = self.store / "index.db"
        self.start(environment={"TZ": "Europe/Berlin"})
        self.pictures = self.snap(3)
        self.camctl("flush")
        self.camctl("cancel", "uplink")
        self.pictures += self.snap(3)

    def assert_recovered(self, sent_again=0):
        newest = self.ask("snap")
        self.assertGreater(newest["id"], 6)
        self.camctl("flush")
        self.assertEqual(list(self.stored().values()), self.camera.frames)
        self.assertEqual(self.server.files, self.stored())
        self.assertEqual(len(self.server.uploads), 7 + sent_again)
        status = self.ask("status")
        self.assertEqual((status["problems"], status["store"]["pictures"]), ([], 7))

    def check_damage(self, damage):
        before = self.ask("list")["pictures"]
        self.stop()
        damage(self.index)
        self.start()
        self.assert_recovered()
        self.assertIn("is being rebuilt", self.log)
        for old, new in zip(before, self.ask("list")["pictures"]):
            self.assertEqual([new[field] for field in ("id", "path", "time", "bytes")],
                             [old[field] for field in ("id", "path", "time", "bytes")])

    def test_deleted(self):
        self.check_damage(delete)

    def test_without_its_version(self):
        self.check_damage(forget_its_version)

    def test_emptied(self):
        self.check_damage(empty)

    def test_truncated(self):
        self.check_damage(truncate)

    def test_garbage(self):
        self.check_damage(garble)
        self.assertTrue((self.store / "index.db.damaged").exists())

    def test_garbage_behind_a_sound_header(self):
        self.check_damage(garble_all_but_the_header)

    def test_deleted_after_a_kill(self):
        self.kill()
        delete(self.index)
        self.start()
        self.assert_recovered(sent_again=3)

    def test_its_log_deleted_after_a_kill(self):
        self.kill()
        (self.store / "index.db-wal").unlink()
        self.start()
        self.camctl("snap")
        self.camctl("flush")
        self.assertEqual(list(self.server.files.values()), self.camera.frames)

    def test_deleted_while_camd_runs(self):
        delete(self.index)
        self.camctl("start", "uplink")
        self.assert_recovered(sent_again=3)

    def test_deleted_with_the_checkpoint(self):
        self.stop()
        delete(self.index)
        (self.store / "checkpoint").write_text("camd checkpoint 1\nids 6 6\nuplink nas archive 1 6")
        self.start()
        self.assert_recovered(sent_again=3)

    def test_replaced_by_an_older_copy(self):
        self.stop()
        older = self.index.read_bytes()
        self.server.stop()
        self.start()
        self.snap(2)
        self.stop()
        self.index.write_bytes(older)
        self.server.start()
        self.start()
        self.camctl("flush")
        self.assertEqual(list(self.server.files.values()), self.camera.frames)
        self.assertEqual(self.ask("snap")["id"], 9)

    def test_the_id_of_a_picture_that_is_gone_too_is_not_used_again(self):
        self.kill()
        delete(self.index)
        shutil.rmtree(self.store / "pictures")
        self.start()
        self.assertGreater(self.ask("snap")["id"], 6)

    def test_what_was_archived_still_counts_as_that_and_what_was_not_is_held(self):
        self.stop()
        delete(self.index)
        self.start(f"store.max_size={self.stored_bytes() // 2}B", uplink=False)
        self.assertEqual(self.stored_ids(), [4, 5, 6])
        self.assertEqual(self.ask("status")["store"]["only_copies_deleted"], 0)
        self.assertIn("nas has left the configuration, but is owed 3", self.problems())

    def test_foreign_files_are_neither_adopted_nor_touched(self):
        self.stop()
        delete(self.index)
        first = self.pictures[0]
        name = first.name.replace("001_", "007_")
        foreign = [first.with_name(each) for each in (
            "IMG_0001.jpg", "._" + name, name + ".bak", name.replace(".jpg", " (1).jpg"),
            name[1:], "notes.part")]
        foreign += [self.store / "pictures/best" / name, self.store / "pictures/2001-01-01" / name,
                    self.store / "pictures/2002-02-02"]
        for path in foreign:
            path.parent.mkdir(exist_ok=True)
            path.write_text("mine")
        first.with_name(name.replace("_test", "_folder")).mkdir()
        os.mkfifo(first.with_name(name.replace("_test", "_pipe")))

        self.start("store.max_age=1s")
        until(lambda: not any(path.exists() for path in self.pictures))
        self.assertEqual(list(self.server.files.values()), self.camera.frames)
        self.assertEqual({path.read_text() for path in foreign}, {"mine"})


class LargeStore(harness.Test):
    def test_it_is_rebuilt_forgotten_and_resent_in_steps(self):
        original = self.folder / "picture"
        original.write_bytes(servers.jpeg("old"))
        for number in range(1, 20001):
            day = 1 + number // 1000
            folder = self.store / f"pictures/2020-01-{day:02}"
            folder.mkdir(parents=True, exist_ok=True)
            os.link(original, folder / f"{number:09}_202001{day:02}-120000_old.jpg")
        self.server.stop()
        self.start()
        self.assertEqual(self.ask("snap")["id"], 20001)
        until(lambda: not self.ask("status")["store"]["rebuild"])
        self.assertEqual(self.pending(), {"nas": 20001})
        self.assertEqual(self.ask("forget", "nas")["forgotten"], 20001)
        self.assertEqual(self.ask("resend", "nas")["queued"], 20001)


class Crash(harness.Test):
    def test_the_store_is_walked_only_once_the_newest_folders_show_a_loss(self):
        def plant(day, number):
            folder = self.store / f"pictures/2099-01-0{day}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number:09}_2099010{day}-120000_old.jpg").write_bytes(servers.jpeg("old"))

        def count_after_a_crash():
            self.snap()
            self.kill()
            self.start()
            return self.ask("status")["store"]["pictures"]

        self.start()
        plant(1, 500)
        (self.store / "pictures/2099-01-02").mkdir()
        self.assertEqual(count_after_a_crash(), 1)
        plant(2, 501)
        self.assertEqual(count_after_a_crash(), 4)


class MissingDisk(harness.Test):
    def test_nothing_is_written_while_the_required_mount_is_missing(self):
        self.start(f"store.require_mount={self.folder}", "snapshot.interval=10ms")
        until(lambda: self.ask("status")["snapshot"]["missed"] >= 5)
        for command in ("snap", "commit", "flush", "list"):
            self.assertIn("the disk is missing", self.camctl(command, status=1).stderr)
        self.assertEqual(len(self.ask("status")["problems"]), 1)
        self.assertEqual(self.log.count("the disk is missing"), 1)
        self.assertFalse(self.store.exists())

    def test_a_store_that_cannot_be_made_is_a_problem_until_it_can(self):
        self.store.write_text("in the way")
        self.start()
        self.assertIn("in the way", self.problems())
        self.store.unlink()
        until(lambda: self.ask("status")["healthy"])
        self.camctl("commit")

    def test_a_store_that_is_removed_is_made_anew_and_the_ids_go_on(self):
        self.start()
        self.camctl("commit")
        self.store.rename(self.folder / "moved")
        self.assertEqual(self.ask("commit")["id"], 2)
        self.assertEqual(self.stored_ids(), [2])

    def test_a_file_in_the_place_of_a_folder_is_named_once(self):
        self.start()
        (self.store / "pictures").write_text("mine")
        for _ in range(3):
            self.assertIn("in the way", self.camctl("snap", status=1).stderr)
        self.assertEqual(self.log.count("in the way"), 1)
        (self.store / "pictures").unlink()
        until(lambda: self.ask("status")["healthy"])
        self.assertEqual(self.pending(), {"nas": 0})


if __name__ == "__main__":
    harness.main()
