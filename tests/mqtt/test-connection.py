"""Logins, TLS, and brokers that go away or hang."""

import pathlib
import socket
import ssl
import subprocess

import brokers
from brokers import harness, until


class Availability(brokers.Test):
    def test_a_cancel_a_stop_and_a_kill_each_show_offline(self):
        self.serve()
        self.go_online("mqtt.keepalive=1h")
        self.camctl("cancel", "mqtt")
        self.await_availability("offline")
        self.camctl("start", "mqtt")
        self.await_availability("online")
        self.stop()
        self.await_availability("offline")
        self.go_online("mqtt.keepalive=1h", "mqtt.protocol=3.1.1")
        self.kill()
        self.await_availability("offline")
        self.assertEqual(self.broker.client().last("camd/test/availability"), b"offline")

    def test_a_broker_that_restarts_is_told_everything_again(self):
        self.serve()
        self.go_online()
        self.snap()
        until(self.images)
        topics = self.client.topics()
        self.broker.kill()
        self.await_problem(f"MQTT broker {self.broker.url}: ")
        path, = self.snap()
        self.broker.start()
        self.client = self.broker.client()
        until(lambda: self.client.topics() == topics)
        self.assertEqual(self.pictures(), [harness.servers.published(harness.picture(path))])
        self.assertTrue(self.state()["healthy"])
        self.client.publish("camd/test/snap", "PRESS")
        until(lambda: len(self.images()) == 2 and not self.problems())

    def test_a_reload_moves_the_camera_to_its_new_name(self):
        self.serve()
        self.go_online()
        with open(self.config, "a") as config:
            config.write("[daemon]\nname = gate\n")
        self.camctl("reload")
        until(lambda: self.client.last("camd/gate/availability") == b"online")
        self.await_availability("offline")


class Logins(brokers.Test):
    def test_a_password_is_checked_and_never_shown(self):
        subprocess.run([harness.find("mosquitto_passwd"), "-c", "-b", "users", "roof",
                        "right sécret"], check=True, capture_output=True)
        self.serve("allow_anonymous false", "password_file users")
        for protocol in ("5", "3.1.1"):
            self.start(f"mqtt.url={self.broker.url}", "mqtt.user=roof",
                       "mqtt.password=wrong sécret", f"mqtt.protocol={protocol}", "daemon.name=x")
            self.await_problem("refused the login. Check user and password.")
            self.assertNotIn("sécret", self.log + self.problems())
            self.stop()
        pathlib.Path("secret").write_text("right sécret\n")
        self.go_online("mqtt.user=roof", "mqtt.password_file=secret")

    def test_a_topic_that_is_not_allowed_is_named(self):
        pathlib.Path("rules").write_text("topic camd/#\n")
        self.serve("acl_file rules")
        self.start(f"mqtt.url={self.broker.url}")
        self.await_problem("refused to publish homeassistant/camera/", "Not authorized")

    def test_a_closed_port_is_named(self):
        for scheme in ("mqtt", "mqtts"):
            self.start(f"mqtt.url={scheme}://127.0.0.1:{self.reserve_port()}")
            self.await_problem("cannot connect: Connection refused. Check url")
            self.stop()

    def test_a_broker_that_speaks_only_the_older_protocol_is_named(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(harness.PATIENCE)
        self.start(f"mqtt.url=mqtt://127.0.0.1:{listener.getsockname()[1]}")
        self.enterContext(listener.accept()[0]).sendall(brokers.packet(0x20, b"\0\1"))
        self.await_problem("protocol = 3.1.1")


class Tls(brokers.Test):
    def certify(self, name, *options):
        subprocess.run([
            harness.find("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
            "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", "-keyout", f"{name}.key",
            "-out", f"{name}.pem", *options], check=True, capture_output=True)

    def serve_tls(self, *options, names="DNS:localhost"):
        self.certify("ca")
        self.certify("broker", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext",
                     f"subjectAltName={names}")
        self.serve("cafile ca.pem", "certfile broker.pem", "keyfile broker.key", *options)
        self.broker.url = f"mqtts://localhost:{self.broker.port}"

    def assert_refused(self, words, *settings):
        self.start(f"mqtt.url={self.broker.url}", *settings)
        self.await_problem(words)
        self.stop()
        self.assertEqual(self.client.topics(), set())

    def test_pictures_and_commands_pass_with_a_private_ca(self):
        frame = harness.servers.jpeg("large")
        # Bytes that may pad a marker count as coded data, so they outlast the stripping.
        frame = frame[:-2] + b"\xff" * 3000000 + frame[-2:]
        self.camera.script = [(200, frame)]
        self.serve_tls()
        self.go_online("mqtt.ca_file=ca.pem", "mqtt.shrink_to=none")
        self.client.publish("camd/test/snap", "PRESS")
        self.assertEqual(until(self.pictures), [harness.servers.published(frame)])
        self.stop()
        self.await_availability("offline")

    def test_the_handshake_waits_for_a_connection_that_takes_time(self):
        """Unlike any other on loopback. The broker's queue is full, so the first SYN is lost."""
        self.serve_tls()
        self.broker.hang()
        for _ in range(200):
            filler = self.enterContext(socket.socket())
            filler.setblocking(False)
            filler.connect_ex(("127.0.0.1", self.broker.port))
        self.start(f"mqtt.url={self.broker.url}", "mqtt.ca_file=ca.pem", "mqtt.timeout=1h")
        until(lambda: self.is_connecting(self.broker.port))
        self.broker.resume()
        self.await_availability("online")
        self.assertNotIn("MQTT broker", self.log)

    def test_the_systems_cas_are_trusted_unless_there_is_a_ca_file(self):
        self.serve_tls(names="IP:127.0.0.1")
        self.broker.url = f"mqtts://127.0.0.1:{self.broker.port}"
        subprocess.run(["openssl", "rehash", "."], check=True, capture_output=True)
        system = {"SSL_CERT_DIR": str(self.folder)}
        self.certify("other")
        self.start(f"mqtt.url={self.broker.url}", "mqtt.ca_file=other.pem", environment=system)
        self.await_problem("certificate cannot be verified")
        self.stop()
        self.go_online(environment=system)

    def test_each_mistake_is_refused_with_its_remedy(self):
        self.serve_tls()
        self.assert_refused("Check ca_file, which a private CA needs")
        self.assert_refused("Check that ca_file is PEM", "mqtt.ca_file=mosquitto.conf")
        self.assert_refused("IP address mismatch. Put the name", "mqtt.ca_file=ca.pem",
                            f"mqtt.url=mqtts://127.0.0.1:{self.broker.port}")
        self.assert_refused("needs mqtts://", f"mqtt.url=mqtt://127.0.0.1:{self.broker.port}")
        self.assert_refused("Check that this port speaks TLS",
                            f"mqtt.url=mqtts://127.0.0.1:{self.broker.open_port}")

    def test_a_certificate_for_another_host_is_refused(self):
        self.serve_tls(names="DNS:elsewhere.invalid,IP:127.0.0.1")
        self.assert_refused("hostname mismatch", "mqtt.ca_file=ca.pem")

    def test_an_expired_certificate_names_the_clock(self):
        self.serve_tls()
        subprocess.run(["openssl", "x509", "-in", "ca.pem", "-key", "ca.key", "-days", "-1",
                        "-out", "old.pem"], check=True, capture_output=True)
        self.assert_refused("has expired. Check this board's clock", "mqtt.ca_file=old.pem")

    def test_a_client_certificate_is_shown(self):
        self.serve_tls("require_certificate true")
        self.certify("roof", "-CA", "ca.pem", "-CAkey", "ca.key")
        settings = ("mqtt.ca_file=ca.pem", "mqtt.cert_file=roof.pem")
        self.assert_refused("cert_file", "mqtt.ca_file=ca.pem")
        self.assert_refused("Check that they are a pair", *settings, "mqtt.key_file=ca.key")
        self.go_online(*settings, "mqtt.key_file=roof.key")

    def test_the_server_is_asked_for_by_name(self):
        self.certify("broker")
        names = []
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("broker.pem", "broker.key")
        context.sni_callback = lambda connection, name, context: names.append(name)
        server = self.peer(harness.servers.Server(context))
        self.start(f"mqtt.url=mqtts://localhost:{server.port}")
        self.assertEqual(until(lambda: names)[0], "localhost")


class Hangs(brokers.Test):
    PHASES = (("mqtt", False, "it does not answer. Check url"),
              ("mqtts", False, "it does not answer. Check url"),
              ("mqtts", True, "does not finish the TLS handshake"),
              ("mqtt", True, "does not answer the login"))

    def assert_delays_nothing(self):
        """Both a cancel and a shutdown meet the hang."""
        self.snap(3)
        self.camctl("commit")
        self.camctl("cancel", "mqtt")
        until(lambda: "camd-mqtt" not in self.threads())
        self.camctl("start", "mqtt")
        until(lambda: self.tasks()["mqtt"]["waiting_on"] == "the broker")
        self.stop()
        self.assertNotIn("would not stop", self.log)

    def test_a_hang_before_the_login_delays_nothing(self):
        for scheme, connects, _ in self.PHASES:
            with self.subTest(scheme=scheme, connects=connects):
                port = brokers.silent_port(self, connects)
                self.start(f"mqtt.url={scheme}://127.0.0.1:{port}", "mqtt.timeout=1h")
                until(lambda: self.tasks()["mqtt"]["waiting_on"] == "the broker"
                      and self.is_connecting(port) != connects)
                until(self.is_asleep)
                self.assert_delays_nothing()

    def test_a_hang_before_the_login_is_given_up_and_named(self):
        for scheme, connects, words in self.PHASES:
            with self.subTest(scheme=scheme, connects=connects):
                port = brokers.silent_port(self, connects)
                self.start(f"mqtt.url={scheme}://127.0.0.1:{port}", "mqtt.timeout=200ms")
                until(lambda: words in self.problems())
                self.stop()

    def test_a_hang_in_the_middle_of_a_picture_delays_nothing(self):
        self.camera.size = 3000000
        self.serve()
        self.go_online("mqtt.timeout=1h", "mqtt.keepalive=1h", "mqtt.shrink_to=none")
        self.broker.hang()
        self.snap()
        until(lambda: self.tasks()["mqtt:picture"]["waiting_on"] in ("the broker", "its turn"))
        until(self.is_asleep)
        self.assert_delays_nothing()


if __name__ == "__main__":
    brokers.main()
