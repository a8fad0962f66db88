"""Each protocol against a real server: the bytes arrive, and each refusal names its remedy."""

import pathlib
import re
import shutil
import subprocess

import daemons
import destinations
import harness
import servers
from destinations import for_each

LOGINS = [protocol for protocol in destinations.PROTOCOLS if protocol not in ("sftp", "command")]


@for_each()
class Delivery(destinations.Test):
    def check_a_backlog_and_a_commit_arrive_whole_and_can_be_sent_again(self, protocol):
        self.start(*self.serve(protocol, proxied=True))
        self.assertIn("only a picture can show", self.finding().lower())
        self.assertEqual(self.far.sizes(), {})

        self.camctl("cancel", "uplink")
        self.snap(6)
        before = self.proxy.connections
        self.camctl("start", "uplink")
        self.camctl("flush")
        self.assertEqual(self.ask("commit", "--note=\"é\"\r\n$(x)")["delivered"], ["far"])
        self.assert_has_all_and_no_more()
        # FTP opens one for each file.
        if protocol != "command":
            self.assertEqual(self.proxy.connections - before, 8 if protocol[:3] == "ftp" else 1)

        self.camctl("resend", "far")
        self.camctl("flush")
        self.assert_has_all_and_no_more()
        self.assertNotIn("Uplink far", self.log)


@for_each(*(protocol for protocol in destinations.PROTOCOLS if protocol != "command"))
class TakenNames(destinations.Test):
    def fill_two_cards(self, protocol, **keys):
        settings = [each.replace("{date}/", "{id}.jpg") for each in self.serve(protocol, **keys)]
        pictures = []
        for _ in range(2):
            shutil.rmtree(self.store, ignore_errors=True)
            self.start(*settings)
            pictures += [path.read_bytes() for path in self.snap(2)]
            self.camctl("flush")
            self.camctl("resend", "far")
            self.camctl("flush")
            self.stop()
            self.assertCountEqual(map(self.far.read, self.far.sizes()), pictures)
            self.assertEqual(self.far.read("site/test/1.jpg"), pictures[0])

    def check_a_new_card_replaces_nothing(self, protocol):
        self.fill_two_cards(protocol)

    def check_nor_does_it_without_renaming(self, protocol):
        if protocol in ("http", "https", "s3"):
            self.skipTest("it never renames")
        self.fill_two_cards(protocol, rename="no")


class HiddenNames(destinations.Test):
    def test_an_ftp_server_that_tells_no_size_loses_no_picture(self):
        settings = self.serve(lambda folder: destinations.ftp(folder, None, "cmds_denied=SIZE"))
        pictures = []
        for rename in ("yes", "yes", "no"):
            shutil.rmtree(self.store, ignore_errors=True)
            self.start(*(each.replace("{date}/", "{id}.jpg") for each in settings),
                       f"uplink.far.rename={rename}")
            pictures += [path.read_bytes() for path in self.snap(2)]
            self.camctl("flush")
            self.stop()
        self.assertCountEqual(map(self.far.read, self.far.sizes()), pictures)


@for_each(*LOGINS)
class Logins(destinations.Test):
    def check_a_wrong_secret_fails_and_is_not_shown(self, protocol):
        self.start(*self.serve(protocol, password="hush-but-wrong"))
        self.assertRegex(self.failure(), "Check.* password")
        self.assertRegex(self.finding(status=1), "Check.* password")
        self.assertEqual(self.far.sizes(), {})
        self.assertNotIn("hush", self.log)


@for_each("https", "ftp_tls", "ftps")
class Certificates(destinations.Test):
    def check_an_unknown_certificate_is_refused(self, protocol):
        self.start(*self.serve(protocol, ca_file=""))
        self.assertIn("a private CA needs ca_file", self.failure())

    def check_a_pinned_one_may_bear_another_name(self, protocol):
        self.start(*(each.replace(daemons.BACK, "localhost") for each in self.serve(protocol)))
        for _ in range(2):
            self.camctl("commit")
        self.assert_has_all_and_no_more()


@for_each("webdav_nginx", "webdav_rclone", "ftp", "sftp", "sftp_password")
class Names(destinations.Test):
    def check_one_awkward_name_is_replaced_in_a_folder_that_may_vanish(self, protocol):
        settings = self.serve(protocol, mode="latest")
        settings = [re.sub(r"site/.*", "my%20%22caf%C3%A9%22/é/now%20'1'.jpg", each)
                    for each in settings]
        self.start(*settings)
        name = "my \"café\"/é/now '1'.jpg"
        for _ in range(2):
            self.camctl("commit")
            self.assertEqual(list(self.far.sizes()), [name])
            self.assertEqual(servers.Picture(self.far.read(name)),
                             servers.published(self.camera.frames[-1]))

        self.far.stop()
        shutil.rmtree(self.far.root / name.partition("/")[0])
        self.far.start()
        self.snap()
        harness.until(self.has_flushed)
        self.assertEqual(list(self.far.sizes()), [name])


@for_each("plain", "explicit", "implicit")
class Idle(destinations.Test):
    def check_a_commit_gets_past_a_connection_that_the_ftp_server_has_timed_out(self, tls):
        self.start(*self.serve(lambda folder: destinations.ftp(
            folder, tls.removeprefix("plain"), "idle_session_timeout=3")))
        sessions = pathlib.Path("/proc/{0}/task/{0}/children".format(self.far.process.pid))
        self.camctl("commit")
        harness.until(lambda: not sessions.read_text())
        self.assertEqual(self.ask("commit")["delivered"], ["far"])
        self.assert_has_all_and_no_more()


class Refusals(destinations.Test):
    def assert_needs_rename_off(self, protocol):
        settings = self.serve(protocol)
        self.start(*settings)
        self.assertIn("rename = no", self.failure())
        self.assertEqual([path[-9:] for path in self.far.sizes()], [".camd-tmp"])
        self.stop()
        self.start(*settings, "uplink.far.rename=no")
        self.camctl("flush")
        for path, file in self.local_files().items():
            self.assertEqual(self.far.read(path), file.read_bytes())

    def test_an_ftp_server_that_forbids_renaming(self):
        self.assert_needs_rename_off(lambda folder: destinations.ftp(folder, None,
                                                                     "cmds_denied=RNFR"))

    def test_an_sftp_server_that_forbids_renaming(self):
        self.assert_needs_rename_off(lambda folder: destinations.sftp(folder, denied="rename"))

    def test_a_webdav_server_that_forbids_renaming(self):
        self.assert_needs_rename_off(lambda folder: destinations.web(
            daemons.Nginx(folder, methods="PUT MKCOL"), type="webdav"))

    def test_an_ftp_server_that_takes_no_files(self):
        self.start(*self.serve(lambda folder: destinations.ftp(folder, None, "cmds_denied=STOR")))
        self.assertRegex(self.failure(), '"550 Permission denied.*may write there')

    def test_ftp_does_not_go_on_without_the_tls_that_was_asked_for(self):
        self.start(*self.serve("ftp", tls="yes"))
        self.assertIn("offers no TLS", self.failure())

    def test_an_ftp_server_that_insists_on_tls(self):
        self.start(*self.serve("ftp_tls", tls="no", ca_file=""))
        self.assertIn("tls = yes", self.failure())

    def test_an_sftp_folder_that_cannot_be_made(self):
        self.start(*self.serve(lambda folder: destinations.sftp(folder, denied="mkdir")))
        self.assertIn("Check the URL's path", self.failure())

    def test_a_picture_past_nginxs_limit_is_rejected_until_it_is_shrunk(self):
        self.camera.size = 3000000
        settings = self.serve(lambda folder: destinations.web(daemons.Nginx(folder, largest="50k")))
        self.start(*settings)
        self.assertRegex(self.failure(), "rejected .* 413 .* shrink_to")
        self.stop()
        self.start(*settings, "uplink.far.shrink_to=50kB")
        self.camctl("flush")
        self.assertEqual(self.far.sizes().keys(), self.local_files().keys())

    def test_s3_says_which_setting_is_wrong(self):
        settings = self.serve("s3")
        for change, words in [("user=nobody", "the access key"),
                              ("region=us-east-1", "Set region"),
                              (f"url=http://127.0.0.1:{self.far.port}/none/", "Make the bucket")]:
            self.start(*settings, f"uplink.far.{change}")
            self.assertIn(words, self.failure())
            self.assertIn(words, self.finding(status=1))
            self.stop()

    def test_s3_names_a_wrong_clock(self):
        self.start(*self.serve("s3"), environment=destinations.preload("slow-clock"))
        self.assertIn("This board's clock", self.failure())

    def test_tls_names_a_wrong_clock(self):
        self.start(*self.serve("https"), environment=destinations.preload("slow-clock"))
        self.assertRegex(self.failure(), "not yet valid .* Set the clock")


class Particulars(destinations.Test):
    def test_s3_keeps_the_facts_and_signs_a_users_header(self):
        self.start(*self.serve("s3", header="X-Amz-Meta-Site: north  roof {id}"))
        outcome = self.ask("commit")
        headers = self.far.ask("HEAD", *self.far.sizes()).headers
        self.assertEqual([headers[name] for name in ("Content-Type", "x-amz-meta-id",
                                                     "x-amz-meta-time", "x-amz-meta-site")],
                         ["image/jpeg", "1", outcome["time"], "north  roof 1"])

    def test_a_command_can_be_rclone(self):
        target = self.folder / "copies"
        self.start(f'uplink.far.command={daemons.find("rclone")} --config /dev/null copyto '
                   f'"$CAMD_PATH" "{target}/$CAMD_FILE"')
        path = self.ask("commit")["path"]
        self.assertEqual([harness.picture(copy) for copy in target.iterdir()],
                         [harness.picture(path)])

    def test_an_unknown_host_key_is_refused_until_the_advice_is_followed(self):
        known_hosts = self.folder / "new_hosts"
        self.start(*self.serve("sftp", known_hosts=known_hosts))
        cause = self.failure()
        fingerprint = daemons.tool("ssh-keygen", "-lf", self.far.folder / "host-key").split()[1]
        self.assertIn(f"If {fingerprint} is", cause)
        self.assertIn(fingerprint, self.finding(status=1))
        self.assertEqual(self.far.sizes(), {})

        subprocess.run(cause.partition("with: ")[2].replace("sudo ", ""), shell=True, check=True,
                       capture_output=True)
        harness.until(self.has_flushed)
        self.assert_has_all_and_no_more()

    def test_any_known_hosts_that_ssh_accepts_will_do(self):
        settings = self.serve("sftp")
        name, key = self.far.known_hosts.read_text().splitlines()[0].split(maxsplit=1)
        old = daemons.make_ssh_key(self.folder / "old")
        daemons.tool("ssh-keygen", "-t", "ecdsa", "-N", "", "-f", self.folder / "ecdsa")
        ecdsa = (self.folder / "ecdsa.pub").read_text().strip()
        for text, is_hashed, is_accepted in (
                (f"other {ecdsa}\n{name} {key}\n", True, True),
                (f"{name} {ecdsa}\n{name} {old}\n{name} {key}", False, True),
                (f"@cert-authority * {old}\r\nx sk-new AAAA\r\nbad\r\n  nas,{name}\t{key} a b\r\n",
                 False, True),
                (f"[127.0.0.?]:* {key}\n", False, True),
                (f"{daemons.BACK} {key}\n", False, True),
                (f"*,!{name},!{daemons.BACK} {key}\n", False, False),
                (f"{name} {key}\n@revoked * {key}\n", False, False),
                (f"{name} {key}\n" * 300 + f"@revoked * {key}\n", False, False),
                (f"{name} {ecdsa}\n", False, False)):
            with self.subTest(text=text):
                self.far.known_hosts.write_text(text)
                if is_hashed:
                    daemons.tool("ssh-keygen", "-H", "-f", self.far.known_hosts)
                self.start(*settings)
                self.assertIn("login works" if is_accepted else "host key is not known",
                              self.finding(status=0 if is_accepted else 1))
                self.stop()

    def test_sftp_that_forbids_renaming_leaves_the_site_its_picture(self):
        settings = self.serve(lambda folder: destinations.sftp(folder, denied="rename"),
                              mode="latest", url="sftp://HOST/~/cam.jpg")
        (self.far.root / "cam.jpg").write_bytes(b"old")
        self.start(*settings)
        self.assertIn("rename = no", self.failure())
        self.assertEqual(self.far.read("cam.jpg"), b"old")

    def test_s3_signs_headers_of_which_one_begins_the_other(self):
        settings = self.serve("s3", header="x-amz-meta-site: a")
        self.start(*settings, "uplink.far.header=x-amz-meta-site-name: b")
        self.camctl("commit")
        headers = self.far.ask("HEAD", *self.far.sizes()).headers
        self.assertEqual((headers["x-amz-meta-site"], headers["x-amz-meta-site-name"]), ("a", "b"))

    def test_a_changed_host_key_is_refused(self):
        settings = self.serve("sftp")
        other = daemons.make_ssh_key(self.folder / "other")
        self.far.known_hosts.write_text(f"[127.0.0.1]:{self.far.port} {other}\n")
        self.start(*settings)
        self.assertIn("unlike the one in", self.failure())
        self.assertEqual(self.far.sizes(), {})

    def test_a_key_may_have_a_passphrase_and_the_path_may_start_at_the_root(self):
        settings = self.serve(lambda folder: destinations.sftp(folder, passphrase="open up"))
        settings = [each.replace("/~", str(self.far.root)) for each in settings]
        self.start(*settings)
        self.assertIn("passphrase", self.failure())
        self.stop()
        self.start(*settings, "uplink.far.password=open up")
        self.camctl("flush")
        self.assert_has_all_and_no_more()


if __name__ == "__main__":
    harness.main()
