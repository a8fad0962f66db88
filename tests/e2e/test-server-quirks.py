"""Servers that refuse, explain, ban and misunderstand, each as a known one does."""

import base64
import hashlib
import socket
import socketserver
import threading
import urllib.parse

import harness
import servers
from harness import until

PASSWORD = "Gar den&9/"


class Dav(servers.Peer):
    """A WebDAV server. `quirk` may give an answer in place of the usual one."""

    def __init__(self, quirk=lambda request: None):
        self.quirk = quirk
        self.files = {}
        self.calls = []
        super().__init__()

    def show(self, request):
        self.serve(request)

    def serve(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        method, path = request.command, request.path
        self.calls.append(method)
        self.requests.append(request.headers)
        if verdict := self.quirk(request):
            return request.answer(*verdict)
        if method in ("GET", "HEAD"):
            return request.answer(*((200, self.files[path]) if path in self.files else (404,)))
        if method == "PUT":
            self.files[path] = body
        elif method == "MOVE":
            target = urllib.parse.urlsplit(request.headers["Destination"]).path
            self.files[target] = self.files.pop(path)
        elif method == "DELETE":
            self.files.pop(path, None)
        request.answer(201, b"", {"ETag": '"1"'})


class Ftp(socketserver.ThreadingTCPServer):
    """An FTP server that renames onto no file. `quirk` may give a reply, or "" for none."""

    daemon_threads = True
    REPLIES = {"USER": "331 a", "PASS": "230 a", "PWD": '257 "/"', "TYPE": "200 a"}

    def __init__(self, quirk=lambda verb, name: None):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.quirk = quirk
        self.files = {"cam.jpg": b"old"}
        self.url = f"ftp://127.0.0.1:{self.server_address[1]}/cam.jpg"
        threading.Thread(target=self.serve_forever, args=(servers.PAUSE,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """camd hangs up on purpose."""

    def finish_request(self, connection, address):
        connection.sendall(b"220 a\r\n")
        with connection.makefile() as lines, socket.create_server(("127.0.0.1", 0)) as data:
            for line in lines:
                verb, _, name = line.strip().partition(" ")
                reply = self.quirk(verb, name)
                reply = self.obey(verb, name, connection, data) if reply is None else reply
                connection.sendall(reply and f"{reply}\r\n".encode() or b"")

    def obey(self, verb, name, connection, data):
        port = data.getsockname()[1]
        if verb in ("EPSV", "PASV"):
            return (f"229 a (|||{port}|)" if verb == "EPSV"
                    else f"227 a (127,0,0,1,{port >> 8},{port & 255})")
        if verb == "STOR":
            connection.sendall(b"150 a\r\n")
            with data.accept()[0] as source, source.makefile("rb") as content:
                self.files[name] = content.read()
            return "226 a"
        if verb in ("SIZE", "DELE", "RNFR") and name not in self.files:
            return "550 no such file"
        if verb == "RNFR":
            self.source = name
            return "350 a"
        if verb == "RNTO" and name in self.files:
            return "553 exists"
        if verb in ("RNTO", "DELE"):
            content = self.files.pop(self.source if verb == "RNTO" else name)
            self.files.update({name: content} if verb == "RNTO" else {})
            return "250 a"
        return f"213 {len(self.files[name])}" if verb == "SIZE" else self.REPLIES.get(verb, "502 a")


class Test(harness.Test):
    def use(self, far, *keys, path=""):
        if self.camd:
            self.stop()
        self.far = self.peer(far)
        self.start(f"uplink.nas.url={far.url}{path}", *(f"uplink.nas.{key}" for key in keys))

    def cause(self):
        return self.ask("commit", status=6)["causes"][0]

    def newest(self):
        return servers.published(self.camera.frames[-1])


class Renaming(Test):
    def test_ftp_replaces_a_file_that_it_cannot_rename_onto(self):
        self.use(Ftp(), "mode=latest")
        self.camctl("commit")
        self.assertEqual({name: servers.Picture(body) for name, body in self.far.files.items()},
                         {"cam.jpg": self.newest()})

    def test_whichever_rename_ftp_refuses_the_site_keeps_a_picture(self):
        for refuses, keeps_old in ((lambda to: True, True),
                                   (lambda to: self.far.source == "cam.camd-tmp", True),
                                   (lambda to: to == "cam.jpg", False)):
            self.use(Ftp(lambda verb, name: "553 no" if verb == "RNTO" and refuses(name) else None),
                     "mode=latest")
            self.camctl("cancel", "uplink")
            self.assertIn("rename = no", self.cause())
            self.assertEqual(servers.Picture(self.far.files["cam.jpg"]),
                             b"old" if keeps_old else self.newest())

    def test_ftp_deletes_no_picture_that_a_broken_attempt_left_aside(self):
        self.use(Ftp(lambda verb, name: "553 no" if verb == "RNTO" else None), "mode=latest")
        self.far.files = {"cam.camd-tmp-old": b"old"}
        self.cause()
        self.assertIn(b"old", self.far.files.values())

    def test_so_it_does_where_a_move_deletes_and_then_fails(self):
        def quirk(request):
            return request.command == "MOVE" and self.far.files.pop("/cam.jpg") and (500,)
        self.use(Dav(quirk), "mode=latest", "type=webdav", path="cam.jpg")
        self.far.files["/cam.jpg"] = b"old"
        self.camctl("cancel", "uplink")
        self.assertIn("500", self.cause())
        self.assertEqual(servers.Picture(self.far.files["/cam.jpg"]), self.newest())


class Obstacles(Test):
    def test_ftp_changes_to_pasv_where_epsv_is_dropped(self):
        self.use(Ftp(lambda verb, name: "" if verb == "EPSV" else None), "mode=latest",
                 "stall_timeout=1s")
        self.snap()
        until(lambda: self.far.files.get("cam.jpg", b"old") != b"old")

    def test_webdav_gets_through_a_proxy_that_changes_the_host_or_the_path_too(self):
        for refused, moves in (("http", 3), ("", 2)):
            self.use(Dav(lambda request: request.headers.get("Destination", "/").startswith(refused)
                         and request.command == "MOVE" and (502,)), "type=webdav")
            names = [self.ask("commit")["path"].rpartition("/")[2] for _ in range(2)]
            self.assertEqual(list(self.far.files), [f"/{name}" for name in names])
            self.assertEqual(self.far.calls.count("MOVE"), moves)

    def test_the_repeat_of_a_move_that_worked_costs_neither_the_file_nor_later_renames(self):
        def quirk(request):
            """As rclone, whose answer to the first MOVE is lost."""
            files, calls = self.far.files, self.far.calls
            target = urllib.parse.urlsplit(request.headers.get("Destination", "")).path
            if request.command == "MOVE" and calls.count("MOVE") == 1:
                files[target] = files.pop(request.path)
            if request.path in files or request.command not in ("MOVE", "DELETE"):
                return None
            if request.command == "DELETE":
                return (404,)
            if target in files and request.headers["Overwrite"] == "F":
                return (412,)
            files.pop(target, None)
            return (403,)

        for mode, path, puts in (("archive", "", 1), ("latest", "cam.jpg", 2)):
            with self.subTest(mode):
                self.use(Dav(quirk), "type=webdav", f"mode={mode}", path=path)
                self.camctl("commit")
                self.assertEqual(self.far.calls.count("PUT"), puts)
                self.assertEqual([name[-4:] for name in self.far.files], [".jpg"])
                self.camctl("commit")
                self.assertEqual(self.far.calls[-1], "MOVE")

    def test_a_move_that_lands_in_another_place_is_no_delivery(self):
        def quirk(request):
            if request.command != "MOVE":
                return None
            if request.headers["Destination"].startswith("http"):
                return (502,)
            self.far.files["/elsewhere"] = self.far.files.pop(request.path)
            return (201,)
        self.use(Dav(quirk), "mode=latest", "type=webdav", path="cam.jpg")
        self.far.files["/cam.jpg"] = b"old"
        self.camctl("commit")
        self.assertEqual(servers.Picture(self.far.files["/cam.jpg"]), self.newest())

    def test_commits_do_not_try_a_login_that_is_paused(self):
        self.use(Dav(lambda request: (401,)), "mode=latest", "user=me", "password=hush")
        self.camctl("cancel", "uplink")
        for _ in range(5):
            self.assertIn("401", self.cause())
        self.assertEqual(len(self.far.calls), 3)

    def test_an_ftp_server_that_is_full_of_clients_has_refused_no_login(self):
        full = "530 Sorry, the maximum number of clients (5) from your host are already connected."
        self.use(Ftp(lambda verb, name: full if verb == "PASS" else None), "mode=latest")
        self.assertNotIn("ban", self.cause())

    def test_a_webhook_is_not_asked_whether_a_name_is_free(self):
        self.use(Dav(), "expire=5min", path="door?filename={file}")
        self.camctl("commit")
        self.assertEqual(self.far.calls, ["PUT"])

    def test_nextcloud_keeps_its_shares_and_gets_the_pictures_time(self):
        self.use(Dav(), "type=webdav", "mode=latest", path="remote.php/dav/files/me/cam.jpg")
        self.camctl("commit")
        path = next(self.store.glob("pictures/*/*.jpg"))
        self.assertEqual((self.far.calls[-1], self.far.requests[-1]["X-OC-Mtime"]),
                         ("PUT", str(int(path.stat().st_mtime))))

    def test_s3_gets_an_md5_and_no_header_for_a_put_with_anything_else(self):
        self.use(Dav(), "type=s3", "user=a", "password=b", "header=x-amz-storage-class: GLACIER",
                 path="bucket/")
        harness.run("camctl", "-s", self.socket, "doctor")
        self.camctl("commit")
        self.assertEqual([(method, "x-amz-storage-class" in headers)
                          for method, headers in zip(self.far.calls, self.far.requests)],
                         [("GET", False), ("HEAD", False), ("PUT", True)])
        self.assertEqual(base64.b64decode(self.far.requests[-1]["Content-MD5"]),
                         hashlib.md5(*self.far.files.values()).digest())


class Explanations(Test):
    def test_the_servers_words_are_quoted_as_plain_text_and_without_secrets(self):
        login = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        for body, quote in (
                ('{"code":40014,"error":"attachments not allowed"}', "attachments not allowed"),
                ('{"error":{"message":"Quota\\nused up"}}', "Quota used up"),
                ("<Error><Code>X</Code><Message>Lock &amp; MD5</Message>", "Lock & MD5"),
                ("<d:error><s:message>It is locked</s:message></d:error>", "It is locked"),
                ("<html><title>400</title><p>Ask <b>us</b></p>", "Ask us"),
                ("\x1b[2JFull\r\nFAKE", "?[2JFull FAKE"),
                (f"Bad {PASSWORD} or {urllib.parse.quote(PASSWORD)}", "Bad ... ... or ..."),
                (f"Got Basic {login} key=hush1 X-Key: psst2", "Got Basic ... ... X-Key: ..."),
                ("word " * 900, ("word " * 26)[:127])):
            with self.subTest(body=body[:50]):
                self.use(Dav(lambda request: (400, body.encode())), "mode=latest", "user=me",
                         f"password={PASSWORD}", "header=X-Key: psst2", path="a?key=hush1")
                self.assertEqual(self.cause().partition("It says: ")[2], f'"{quote}"')

    def test_a_secret_is_known_in_another_encoding(self):
        self.use(Dav(lambda request: (400, b"No ab@cd or %D0%BF%D0%B0%D1%80")), "mode=latest",
                 "user=me", "password=\u043f\u0430\u0440", path="a?key=%61%62%40%63%64")
        self.assertEqual(self.cause().partition("It says: ")[2], '"No ... or ..."')

    def test_words_that_change_are_logged_once(self):
        self.use(Dav(lambda request: (500, b"Error %d" % len(self.far.calls))), "mode=latest")
        self.assertNotEqual(self.cause(), self.cause())
        self.assertEqual(self.log.count("It says"), 1)


class Passwords(harness.Test):
    def test_one_in_a_url_is_never_printed_and_its_remedy_is(self):
        self.configure(uplink=False)
        for password in ("2024/Garden", "Gar@den", "Gar/den", "Gar?den", "24?Garden", "/Garden",
                         "x@Gar/den", "Gar#den", "Gar den", "Gar{den}/", "Gar%den/"):
            for key in "camera.source", "uplink.nas.url":
                for option in "--check", "--print-config":
                    with self.subTest(password=password, key=key, option=option):
                        done = harness.run("camd", *self.arguments(
                            f"{key}=http://admin:{password}@127.0.0.1:9/a/"), option)
                        said = (done.stdout + done.stderr).replace(str(self.folder), "")
                        self.assertNotRegex(said, r"Gar|den\b(?<!hidden)|admin")
                        self.assertRegex(done.stderr, "%[0-9A-F]{2}")


harness.main()
