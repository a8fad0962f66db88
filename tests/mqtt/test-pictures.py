"""Which pictures go to the broker, and how large."""

import brokers
from brokers import harness, until

LARGE = ("camera.source=pattern", "camera.resolution=1280x960", "camera.quality=100")


class Pictures(brokers.Test):
    def has_newest(self):
        newest = harness.servers.published(self.camera.frames[-1])
        return self.images() and harness.servers.Picture(self.images()[-1]) == newest

    def end_schedule(self):
        """A cancel does not wait for the picture that is being written."""
        self.camctl("cancel", "snapshot")
        until(lambda: not any(name.startswith("store:") for name in self.tasks()))

    def assert_shrunk(self, limit):
        path, = self.snap()
        image, = until(self.images)
        self.assertGreater(path.stat().st_size, limit)
        self.assertLessEqual(len(image), limit)
        width, height = harness.servers.size_of(image)
        self.assertEqual(width * 3, height * 4)
        self.assertEqual(image[-2:], b"\xff\xd9")
        self.assertEqual(self.problems(), "")
        until(lambda: "camd-mqtt" not in self.threads())

    def test_twelve_megapixels_are_shrunk_for_the_broker_alone(self):
        self.serve()
        self.go_online(*LARGE, "camera.resolution=4000x3000", "mqtt.shrink_to=100kB")
        self.assert_shrunk(100000)
        until(lambda: self.server.files == self.stored())

    def test_a_limit_that_the_broker_names_is_kept(self):
        self.serve("max_packet_size 20000")
        self.go_online(*LARGE, "mqtt.shrink_to=none")
        self.assert_shrunk(20000)

    def test_a_limit_that_it_does_not_name_is_a_problem_with_a_remedy(self):
        for limit, protocol in (("message_size_limit", "5"), ("max_packet_size", "3.1.1")):
            with self.subTest(limit):
                self.serve(f"{limit} 20000")
                self.start(f"mqtt.url={self.broker.url}", *LARGE, f"mqtt.protocol={protocol}")
                self.snap()
                self.await_problem("lower shrink_to")
                self.stop()

    def test_a_picture_that_cannot_be_shrunk_is_left_out(self):
        self.serve()
        self.go_online("mqtt.shrink_to=100")
        self.snap(2)
        until(lambda: "leaves a picture out" in self.log and self.state()["last_picture"])
        self.assertEqual(self.images(), [])
        self.assertEqual(self.client.all("camd/test/availability"), [b"online"])

    def test_without_pictures_none_is_sent_and_the_old_one_is_withdrawn(self):
        self.serve()
        self.go_online()
        self.snap()
        until(self.images)
        self.stop()
        self.await_availability("offline")
        self.go_online("mqtt.pictures=no")
        self.snap()
        newest = self.ask("status")["store"]["newest"]["time"]
        until(lambda: self.state()["last_picture"] == newest and len(self.images()) > 1)
        self.assertEqual(self.images()[1:], [b""])
        retained = self.broker.client().topics()
        self.assertEqual([name for name in retained if "image" in name or "camera" in name], [])

    def test_a_picture_from_before_a_mask_is_not_sent(self):
        self.serve()
        self.start(*LARGE, uplink=False)
        self.snap()
        self.stop()
        self.go_online(*LARGE, "camera.resolution=320x240", "mask.all.region=0,0 50%x100%",
                       uplink=False)
        until(lambda: self.tasks()["mqtt:picture"]["waiting_on"] == "news")
        self.snap()
        until(self.images)
        self.assertEqual(harness.servers.size_of(self.images()[0]), (320, 240))

    def test_min_interval_holds_back_only_scheduled_pictures(self):
        self.serve()
        self.go_online("snapshot.interval=20ms", "mqtt.min_interval=1h")
        until(lambda: self.images() and len(self.stored()) > 10)
        self.end_schedule()
        self.assertEqual(len(self.images()), 1)
        self.snap()
        until(self.has_newest)
        self.assertEqual(len(self.images()), 2)

    def test_a_picture_that_was_held_back_is_sent_when_the_time_is_over(self):
        self.serve()
        self.go_online("snapshot.interval=20ms", "mqtt.min_interval=500ms")
        until(lambda: self.images() and len(self.stored()) > 3)
        self.end_schedule()
        newest = harness.servers.published(list(self.stored().values())[-1])
        until(lambda: harness.servers.Picture(self.images()[-1]) == newest)

    def test_a_hung_broker_is_owed_only_the_newest_picture(self):
        self.camera.size = 400000
        self.serve()
        self.go_online(uplink=False)
        self.snap()
        until(self.images)
        self.broker.hang()
        self.snap(30)
        self.broker.resume()
        until(self.has_newest)
        self.assertLessEqual(len(self.images()), 3)

    def test_a_picture_goes_without_its_note_and_even_if_it_cannot_be_stored(self):
        self.server.stop()
        self.serve()
        self.go_online("store.max_size=1000B")
        self.camctl("snap", "--note=away")
        until(self.has_newest)
        self.assertNotIn(b"away", self.images()[-1])
        self.camctl("snap", status=1)
        until(self.has_newest)


if __name__ == "__main__":
    brokers.main()
