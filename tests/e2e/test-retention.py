"""What the store deletes, and what it does when it may not."""

import os
import shutil

import harness
import servers
from harness import until

# With these, three pictures fit and four do not.
PICTURE = 60000
MAX_SIZE = "store.max_size=200 kB"


class Limited(harness.Test):
    def setUp(self):
        super().setUp()
        self.camera.size = PICTURE

    def assert_refused(self, words):
        self.assertIn(words, self.camctl("snap", status=1).stderr)
        self.assertIn(words, self.camctl("commit", status=1).stderr)
        self.assertEqual([words in problem for problem in self.ask("status")["problems"]
                          if problem.startswith("Store")], [True])
        self.assertEqual(self.log.count(words), 1, self.log)


class MaxSize(Limited):
    def test_the_oldest_go_first(self):
        self.start(MAX_SIZE, uplink=False)
        self.snap(7)
        self.assertEqual(list(self.stored().values()), self.camera.frames[4:])
        self.assertEqual(self.ask("status")["store"]["bytes"], self.stored_bytes())

    def test_owed_pictures_stay_and_new_ones_are_refused_until_they_are_delivered(self):
        self.start(MAX_SIZE)
        self.camctl("cancel", "uplink")
        self.snap(3)
        self.assert_refused("not delivered yet take all of max_size")
        self.assertEqual(self.stored_ids(), [1, 2, 3])

        self.camctl("start", "uplink")
        until(lambda: self.ask("status")["healthy"])
        self.assertEqual(list(self.server.files.values()), self.camera.frames[:3])
        self.snap()

    def test_a_rejected_picture_is_passed_over(self):
        self.server.judge = lambda path: 413 if "001_" in path else 201
        self.start(MAX_SIZE)
        for _ in range(5):
            self.snap()
            until(lambda: self.pending() == {"nas": 0})
        self.assertEqual(self.stored_ids(), [1, 4, 5])

    def test_what_a_departed_uplink_is_owed_stays_until_it_is_forgotten(self):
        self.server.stop()
        self.start(MAX_SIZE)
        self.snap(3)
        self.stop()
        self.start(MAX_SIZE, uplink=False)
        self.assert_refused("take all of max_size")
        self.assertIn("camctl forget nas", self.problems())

        self.assertEqual(self.ask("forget", "nas"), {"uplink": "nas", "forgotten": 3})
        self.snap()
        self.assertTrue(self.ask("status")["healthy"])

    def test_room_that_is_made_by_hand_counts(self):
        self.server.stop()
        self.start(MAX_SIZE)
        pictures = self.snap(3)
        self.assert_refused("take all of max_size")
        pictures[2].unlink()
        until(lambda: "Store" not in self.problems())
        self.snap()
        self.assertEqual(self.stored_ids(), [1, 2, 6])

    def test_overwrite_gives_up_the_oldest_even_if_it_is_owed(self):
        self.server.stop()
        self.start(MAX_SIZE, "store.when_full=overwrite")
        self.snap(5)
        self.assertEqual(self.stored_ids(), [3, 4, 5])
        self.assertEqual(self.pending(), {"nas": 3})
        self.assertEqual(self.ask("status")["store"]["overwritten"], 2)
        self.assertEqual(self.log.count("new pictures replace the oldest"), 1)

    def test_a_picture_that_can_never_fit_deletes_nothing(self):
        self.start(MAX_SIZE, "store.when_full=overwrite", uplink=False)
        self.snap(2)
        self.camera.size = 4 * PICTURE
        self.assert_refused("larger than max_size")
        self.assertEqual(self.stored_ids(), [1, 2])

    def test_a_lowered_limit_is_reached_without_a_new_picture(self):
        self.camera.size = 0
        self.start(uplink=False)
        three = sum(path.stat().st_size for path in self.snap(200)[-3:])
        self.stop()
        self.start(f"store.max_size={three}B", uplink=False)
        until(lambda: self.stored_ids() == [198, 199, 200])


class MinFree(Limited):
    """No disk has this much free, so it counts as full whatever is deleted."""

    FULL = "store.min_free=1000T"

    def fill(self):
        """1 and 2 are nowhere else, 3 and 4 are archived, and 5 is owed."""
        self.start(uplink=False)
        self.snap(2)
        self.stop()
        self.start()
        self.snap(2)
        self.camctl("flush")
        self.server.stop()
        self.snap()
        self.stop()

    def test_nothing_goes_where_that_cannot_make_the_room(self):
        self.fill()
        self.start(self.FULL)
        self.assert_refused("the disk is full, and would be without any picture")
        self.server.start()
        self.camctl("flush")
        self.assertEqual(self.stored_ids(), [1, 2, 3, 4, 5])

    def test_overwrite_spares_what_would_not_make_enough_room(self):
        self.fill()
        self.start(self.FULL, "store.when_full=overwrite")
        self.assert_refused("the disk is full")
        self.assertEqual(self.stored_ids(), [1, 2, 3, 4, 5])

    def test_a_latest_uplink_archives_nothing(self):
        self.start("uplink.nas.mode=latest")
        self.camctl("commit")
        self.stop()
        self.start("uplink.nas.mode=latest", self.FULL)
        self.assert_refused("the disk is full")
        self.assertEqual(self.stored_ids(), [1])


class MaxAge(harness.Test):
    def test_old_pictures_go_unless_they_are_owed(self):
        self.server.judge = lambda path: 413 if "001_" in path else 201
        self.start("store.max_age=1s")
        self.snap(3)
        until(lambda: self.stored_ids() == [1])
        self.assertEqual(len(self.server.files), 2)

    def test_an_empty_folder_goes_and_so_does_the_link(self):
        self.start("store.max_age=1s", uplink=False)
        folder = self.snap()[0].parent
        until(lambda: not folder.exists() and not os.path.lexists(self.store / "latest.jpg"))

    def test_only_camds_own_pictures_go(self):
        self.start("store.max_age=1s")
        self.camctl("cancel", "uplink")
        picture, = self.snap()
        foreign = [picture.with_name("IMG_0001.jpg"), picture.with_stem(picture.stem + " copy"),
                   self.store / "pictures/notes.txt", self.store / "notes.txt"]
        for path in foreign:
            shutil.copy(picture, path)
        self.camctl("start", "uplink")
        until(lambda: not picture.exists())
        self.assertEqual([path for path in foreign if not path.exists()], [])


class Room(harness.Test):
    def test_status_estimates_the_days_that_are_left(self):
        self.camera.size = PICTURE
        self.server.stop()
        size = len(servers.jpeg("frame 0", PICTURE)) + 1000  # and its EXIF data
        self.start("snapshot.interval=1d", f"store.max_size={11 * size}B")
        until(lambda: self.ask("status")["store"]["pictures"])
        self.camctl("cancel", "snapshot")
        store = self.ask("status")["store"]
        self.assertEqual(store["days_left"], 11 - store["pictures"])
        self.assertRegex(self.camctl("status").stdout, r"\nRoom +.* free, enough for \d+ days\n")

        # What is delivered makes way for more.
        self.server.start()
        self.camctl("flush")
        self.assertEqual(self.ask("status")["store"]["days_left"], 11)


if __name__ == "__main__":
    harness.main()
