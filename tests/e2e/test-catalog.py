"""camctl list, get, resend and forget, and latest.jpg."""

import datetime
import os

import harness
import servers
from harness import until


class Catalog(harness.Test):
    def setUp(self):
        super().setUp()
        self.start()

    def listed(self, *arguments):
        return [picture["id"] for picture in self.ask("list", *arguments)["pictures"]]

    def a_later_time(self):
        """A time after every picture so far, and not after any to come."""
        last = datetime.datetime.fromisoformat(self.ask("get", "latest")["time"])
        later = last + datetime.timedelta(milliseconds=1)
        until(lambda: datetime.datetime.now(datetime.UTC) > later)
        return later.isoformat()

    def test_an_empty_store_says_so(self):
        self.assertEqual(self.camctl("list").stdout, "No pictures.\n")
        self.assertEqual(self.ask("list"), {"pictures": []})
        self.assertIn("no pictures", self.camctl("get", "latest", status=1).stderr)

    def test_list_shows_notes_and_debts(self):
        self.server.judge = lambda path: 413 if "002_" in path else 201
        first = self.ask("commit", "--note", "slab \x1b[2J poured")
        self.camctl("commit", status=6)
        self.camctl("cancel", "uplink")
        self.snap()

        pictures = self.ask("list")["pictures"]
        self.assertEqual([(each["pending"], each["rejected"]) for each in pictures],
                         [([], []), ([], ["nas"]), (["nas"], [])])
        for field in ("id", "path", "time", "bytes", "note"):
            self.assertEqual(pictures[0][field], first[field])
        self.assertEqual(self.listed("--pending"), [2, 3])
        self.assertRegex(self.camctl("list").stdout,
                         r'^ +ID +TAKEN.*\n +1 .*"slab .\[2J poured"\n'
                         r" +2 .*rejected by nas\n +3 .*pending for nas\n$")

    def test_a_long_list_comes_whole(self):
        self.snap(250)
        self.assertEqual(self.listed(), list(range(1, 251)))
        self.assertEqual(len(self.camctl("list").stdout.splitlines()), 251)

        page = self.connect().call("list", after=100)["result"]
        self.assertEqual((page["pictures"][0]["id"], page["next"]), (101, 200))

    def test_since_takes_times_as_people_type_them(self):
        self.snap(2)
        later = self.a_later_time()
        self.snap(2)
        self.assertEqual(self.listed("--since", later), [3, 4])
        for since in ("1h", "2 days ago", "yesterday", "2001-02-03", "2001-02-03 04:05"):
            self.assertEqual(self.listed("--since", since), [1, 2, 3, 4])
        self.assertEqual(self.listed("--since", "2037-01-01T00:00:00Z"), [])
        for since in ("soon", "2026", "2026-02-30", "03/02/2026"):
            self.assertIn("a time such as", self.camctl("list", "--since", since, status=2).stderr)

    def test_get_copies_a_picture_by_id_or_the_latest(self):
        pictures = self.snap(3)
        self.assertEqual(self.camctl("get", "000000002").stdout, f"{pictures[1]}\n")
        self.camctl("get", "1", "-o", self.folder / "copy.jpg")
        self.assertEqual((self.folder / "copy.jpg").read_bytes(), pictures[0].read_bytes())
        self.assertEqual(self.camctl("get", "latest", "-o-", text=False).stdout,
                         pictures[2].read_bytes())
        self.assertEqual(list(map(harness.picture, pictures)), self.camera.frames)
        self.assertIn("no picture 4", self.camctl("get", "4", status=1).stderr)
        self.assertIn("or latest", self.camctl("get", "last", status=2).stderr)

    def test_pictures_that_were_deleted_by_hand_are_forgotten(self):
        self.camctl("cancel", "uplink")
        pictures = self.snap(4)
        pictures[1].unlink()
        pictures[3].unlink()
        self.assertEqual(self.ask("get", "latest")["id"], 3)
        self.assertEqual((self.store / "latest.jpg").resolve(), pictures[2].resolve())
        self.assertEqual(self.listed(), [1, 3])
        self.assertEqual(self.pending(), {"nas": 2})
        self.assertEqual(self.ask("snap")["id"], 5)

    def test_latest_jpg_follows_the_newest_picture(self):
        for _ in range(2):
            picture, = self.snap()
            self.assertEqual(os.readlink(self.store / "latest.jpg"),
                             str(picture.relative_to(self.store)))

    def test_a_file_called_latest_jpg_is_left_alone(self):
        (self.store / "latest.jpg").write_text("mine")
        self.snap()
        self.assertEqual((self.store / "latest.jpg").read_text(), "mine")

    def test_resend_queues_pictures_again_and_that_outlives_a_kill(self):
        self.snap(2)
        later = self.a_later_time()
        self.snap(2)
        self.camctl("flush")
        self.camctl("cancel", "uplink")
        self.server.uploads.clear()

        self.assertEqual(self.camctl("resend", "nas", "--since", later).stdout,
                         "Queued 2 pictures for nas.\n")
        self.kill()
        self.start()
        self.camctl("flush")
        self.assertEqual(list(self.server.files.values()), self.camera.frames[2:])

    def test_resend_gives_a_new_uplink_the_past_and_a_latest_one_the_newest(self):
        self.snap(3)
        self.stop()
        new, live = self.peer(servers.Server()), self.peer(servers.Server())
        self.start(f"uplink.new.url={new.url}", f"uplink.live.url={live.url}",
                   "uplink.live.mode=latest")
        self.assertEqual(self.ask("resend", "new"), {"uplink": "new", "queued": 3})
        self.assertEqual(self.ask("resend", "uplink:live"), {"uplink": "live", "queued": 1})
        self.camctl("flush")
        self.assertEqual(new.files, self.stored())
        self.assertEqual(list(live.files.values()), [servers.published(self.camera.frames[2])])

    def test_forget_drops_the_debts_and_keeps_the_pictures(self):
        self.server.stop()
        self.snap(2)
        until(lambda: "Connection refused" in self.problems())
        self.assertEqual(self.camctl("forget", "nas").stdout,
                         "Dropped the debt of 2 pictures to nas.\n")
        self.assertTrue(self.ask("status")["healthy"])

        self.server.start()
        self.snap()
        self.camctl("flush")
        self.assertEqual(list(self.server.files.values()), self.camera.frames[2:])
        self.assertEqual(self.stored_ids(), [1, 2, 3])

    def test_an_unknown_uplink_is_refused_with_the_known_ones(self):
        for command in ("resend", "forget", "flush"):
            self.assertIn("camd has nas", self.camctl(command, "cloud", status=1).stderr)


if __name__ == "__main__":
    harness.main()
