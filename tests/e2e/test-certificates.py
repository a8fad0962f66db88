"""Which certificates a camera or a server is trusted with, and what is said of the others."""

import ssl
import subprocess

import harness
import servers

HERE = "subjectAltName=IP:127.0.0.1"


class Both(servers.Server):
    def show(self, request):
        request.answer(*((404,) if request.command == "HEAD" else (200, servers.jpeg("secure"))))


class Certificates(harness.Test):
    def make(self, name, *options, issuer=None, key="ec -pkeyopt ec_paramgen_curve:P-256"):
        path = self.folder / f"{name}.pem"
        signing = ("-CA", issuer, "-CAkey", f"{issuer}.key") if issuer else ()
        subprocess.run(["openssl", "req", "-x509", "-newkey", *key.split(), "-nodes", "-subj",
                        f"/CN={name.partition('+')[0]}", "-keyout", f"{path}.key", "-out", path,
                        *signing, *options], check=True, capture_output=True)
        return path

    def verdict(self, certificate, ca_file, host="127.0.0.1"):
        """None if the camera and the uplink both trust it, or what both say if neither does."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.set_ciphers("DEFAULT:@SECLEVEL=0")
        tls.load_cert_chain(certificate, f"{certificate}.key")
        self.far = self.peer(Both(tls))
        url = self.far.url.replace("127.0.0.1", host)

        self.start(f"camera.source={url}", f"camera.ca_file={ca_file or ''}", uplink=False)
        camera = harness.run("camctl", "-s", self.socket, "snap").stderr
        camera = camera.partition("certificate ")[2] or camera
        self.restart(f"uplink.nas.url={url}", f"uplink.nas.ca_file={ca_file or ''}")
        done = harness.run("camctl", "-s", self.socket, "commit")
        self.stop()
        self.assertEqual((done.returncode == 0, bool(self.far.uploads)), (not camera, not camera))
        self.assertIn(camera.strip(), done.stdout)
        return camera or None

    def test_a_pin_holds_whatever_name_key_or_issuer_it_has(self):
        for pinned in (self.make("maker.example"), self.make("weak", key="rsa:1024"),
                       self.make("hoster.example", issuer=self.make("ca"))):
            self.assertIsNone(self.verdict(pinned, pinned))

    def test_the_remedy_for_a_heartbeat_shows_no_part_of_its_url(self):
        certificate = self.make("monitor")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, f"{certificate}.key")
        self.start(f"heartbeat.url={self.peer(Both(tls)).url}", uplink=False)
        self.assertIn("-connect HOST:PORT ", harness.until(self.problems))

    def test_a_heartbeat_goes_to_a_server_that_ca_file_vouches_for(self):
        ca = self.make("ca")
        certificate = self.make("monitor", "-addext", HERE, issuer=ca)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, f"{certificate}.key")
        url = self.peer(Both(tls)).url
        self.assertTrue(url.startswith("https://"))
        self.start(f"heartbeat.url={url}", f"heartbeat.ca_file={ca}", uplink=False)
        harness.until(lambda: self.ask("status")["heartbeat"]["sent"])
        self.assertEqual(self.problems(), "")

    def test_a_pin_admits_no_other_even_of_its_name(self):
        other = self.make("maker+2", "-addext", HERE)
        self.assertIn("is not the one in ca_file", self.verdict(other, self.make("maker+1")))

    def test_one_from_a_private_ca_must_bear_the_name(self):
        ca = self.make("ca")
        by_address = self.make("nas", "-addext", HERE, issuer=ca)
        by_name = self.make("localhost", issuer=ca)
        self.assertIsNone(self.verdict(by_address, ca))
        self.assertIsNone(self.verdict(by_name, ca, "localhost"))
        self.assertIn("another name than the URL's host, \"nas\"",
                      self.verdict(by_address, ca, "localhost"))
        self.assertIn("another name", self.verdict(by_name, ca))
        for name, others, host in (("localhost+2", HERE, "localhost"),
                                   ("nas+2", "subjectAltName=DNS:*.0.0.1", "127.0.0.1")):
            self.assertIn("another name",
                          self.verdict(self.make(name, "-addext", others, issuer=ca), ca, host))

    def test_each_other_fault_has_its_own_words(self):
        ca = self.make("ca")
        self.assertIn("is self-signed", self.verdict(self.make("own", "-addext", HERE), None))
        self.assertIn("unknown issuer",
                      self.verdict(self.make("a", "-addext", HERE, issuer=ca), None))
        self.assertIn("too weak",
                      self.verdict(self.make("b", "-addext", HERE, issuer=ca, key="rsa:1024"), ca))

    def test_doctor_shows_the_fingerprint_and_a_command_that_saves_the_certificate(self):
        certificate = self.make("maker.example")
        self.verdict(certificate, None)
        self.start(f"camera.source={self.far.url}", uplink=False)
        said = self.ask("doctor", status=1)["findings"][0]["text"]
        fingerprint = subprocess.run(["openssl", "x509", "-noout", "-fingerprint", "-sha256", "-in",
                                      certificate], capture_output=True, text=True).stdout
        self.assertIn(fingerprint.partition("=")[2].strip(), said)
        subprocess.run(said.partition("saves: ")[2], shell=True, cwd=self.folder, check=True,
                       capture_output=True)
        self.restart(f"camera.source={self.far.url}", f"camera.ca_file={self.folder}/server.pem",
                     uplink=False)
        self.snap()


harness.main()
