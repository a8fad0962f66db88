"""MQTT and the web server in one camd."""

import urllib.request

import brokers
from brokers import harness, until

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Both(brokers.Test):
    needs = ["MOSQUITTO", "MHD"]

    def setUp(self):
        super().setUp()
        self.serve()
        self.port = self.reserve_port()
        self.go_online(f"web.listen={self.port}", uplink=False)
        until(lambda: "page is at" in self.log)

    def open(self, path, body=None):
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", body,
                                         {"Content-Type": "application/json"})
        return self.enterContext(OPENER.open(request, timeout=harness.PATIENCE))

    def published(self, path):
        return harness.servers.published(harness.servers.Picture(self.open(path).read()))

    def reload(self, text):
        with open(self.config, "a") as config:
            config.write(text)
        self.camctl("reload")

    def test_each_shows_what_the_other_does(self):
        self.open("/api/snap", b"{}")
        self.assertEqual(until(self.pictures), [self.published("/latest.jpg")])
        self.client.publish("camd/test/snap", "PRESS")
        until(lambda: len(self.images()) == 2)
        self.assertEqual(self.pictures()[1], self.published("/pictures/2.jpg"))

        self.open("/api/cancel", b'{"tasks": ["mqtt"]}')
        self.await_availability("offline")
        self.open("/api/start", b'{"tasks": ["mqtt"]}')
        self.await_availability("online")
        self.camctl("cancel", "web")
        until(lambda: "web is cancelled" in self.state()["health"])

    def test_a_reload_restarts_only_the_one_that_has_changed(self):
        self.open("/stream.mjpg")
        self.reload("[mqtt]\ntopic = moved\n")
        until(lambda: self.client.last("moved/availability") == b"online")
        self.assertIn("web:1", self.tasks())

        self.reload("[web]\nstream_rate = 30\n")
        self.assertNotIn("web:1", self.tasks())
        until(lambda: self.log.count("page is at") == 2)
        self.open("/api/snap", b"{}")
        until(lambda: self.client.last("moved/image"))
        self.assertEqual(self.client.all("moved/availability"), [b"online"])

    def test_a_hung_broker_holds_up_neither_the_page_nor_a_shutdown_with_a_viewer(self):
        self.broker.hang()
        self.open("/api/snap", b"{}")
        until(lambda: self.tasks()["mqtt:picture"]["waiting_on"] in ("the broker", "its turn"))
        self.assertEqual(self.open("/stream.mjpg").readline(), b"--frame\r\n")
        self.assertIn(b"\ncamd_pictures_taken_total 1\n", self.open("/metrics").read())
        self.stop()
        self.assertNotIn("would not stop", self.log)


if __name__ == "__main__":
    brokers.main()
