"""What each route of the web server answers."""

import contextlib
import re

import visitor
from visitor import harness, servers


class Page(visitor.Test):
    def test_the_page_has_all_of_its_files_and_names_no_other_site(self):
        self.serve()
        folder = harness.SOURCE / "src/web/page"
        types = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml",
                 ".html": "text/html"}
        self.assertEqual(self.visit("/").body, (folder / "index.html").read_bytes())
        for path in folder.iterdir():
            answer = self.visit(f"/page/{path.name}")
            self.assertEqual(answer.body, path.read_bytes())
            self.assertEqual(answer.headers.get_content_type(), types[path.suffix])
            self.assertEqual(re.findall(r"https?://(?!www.w3.org/2000/svg)", answer.text), [])

    def test_a_file_that_the_browser_has_is_not_sent_again(self):
        self.serve()
        first = self.visit("/page/app.js")
        known = {"If-None-Match": first.headers["ETag"]}
        again = self.visit("/page/app.js", headers=known, status=304)
        self.assertEqual((again.body, again.headers["ETag"]), (b"", first.headers["ETag"]))
        self.assertEqual(first.headers.get_all("Cache-Control"), ["no-cache"])
        self.visit("/page/api.js", headers=known)
        self.assertEqual(self.visit("/").headers["Cache-Control"], "no-store")

    def test_a_wrong_path_or_method_is_explained(self):
        self.serve()
        for path in "/nothing", "/page/", "/page/nothing.js", "/api/status/", "/api/days/1/2":
            self.assertIn("camd-web(7)", self.visit(path, status=404).text)
        for path in "/api/import", "/api/delete":
            self.visit(path, status=404)
        self.assertEqual(self.visit("/api/snap", status=405).headers["Allow"], "POST")
        self.assertEqual(self.visit("/healthz", {}, status=405).headers["Allow"], "GET, HEAD")
        self.assertEqual(self.stored(), {})


class Health(visitor.Test):
    def test_status_and_tasks_are_what_camctl_prints(self):
        self.serve()
        self.snap()
        status, own = self.visit("/api/status").json, self.ask("status")
        self.assertEqual(status.keys(), own.keys())
        self.assertEqual(status["store"]["newest"], own["store"]["newest"])
        names = {task["name"] for task in self.visit("/api/tasks").json["tasks"]}
        self.assertLessEqual({"main", "control", "web", "uplink:nas"}, names)

    def test_healthz_names_the_problems(self):
        self.serve()
        self.assertEqual(self.visit("/healthz").text, "ok\n")
        self.camctl("cancel", "uplink")
        self.assertEqual(self.visit("/healthz", status=503).text, self.problems() + "\n")
        metrics = self.visit("/metrics")
        self.assertIn("version=0.0.4", metrics.headers["Content-Type"])
        self.assertIn("\ncamd_healthy 0\n", metrics.text)


class Pictures(visitor.Test):
    def test_a_picture_is_served_by_its_id_and_by_nothing_else(self):
        self.serve()
        self.assertIn("no pictures", self.visit("/latest.jpg", status=404).text)
        first, second = self.snap(2)
        latest = self.visit("/latest.jpg")
        self.assertEqual(latest.body, second.read_bytes())
        self.assertEqual(latest.headers["Content-Type"], "image/jpeg")
        self.assertEqual(latest.headers.get_all("Cache-Control"), ["no-store"])
        self.assertEqual(latest.headers.get_filename(), second.name)
        self.assertEqual(self.visit("/pictures/1.jpg").body, first.read_bytes())

        head = self.visit("/latest.jpg", method="HEAD")
        self.assertEqual((head.body, int(head.headers["Content-Length"])), (b"", len(latest.body)))
        for name in ("3.jpg", "0.jpg", "-1.jpg", "1", "1.jpg.", "9" * 30 + ".jpg", first.name,
                     f"{first.parent.name}/{first.name}", "../index.db", "%2e%2e%2findex.db"):
            self.visit(f"/pictures/{name}", status=404)
        first.unlink()
        self.visit("/pictures/1.jpg", status=404)

    def test_a_width_gives_just_that_width(self):
        self.serve("camera.source=pattern", "camera.resolution=640x480")
        path, = self.snap()
        for width, size in (1, (1, 1)), (80, (80, 60)), (81, (81, 61)), (639, (639, 479)):
            self.assertEqual(servers.size_of(self.visit(f"/latest.jpg?width={width}").body), size)
        self.assertEqual(self.visit("/pictures/1.jpg?width=99999").body, path.read_bytes())
        for width in "0", "-1", "wide", "", "100000", "1e3":
            self.assertIn("width", self.visit(f"/latest.jpg?width={width}", status=400).text)
        path.write_bytes(b"not a picture")
        self.assertIn("Cannot scale", self.visit("/latest.jpg?width=80", status=503).text)


class Actions(visitor.Test):
    def test_snap_and_commit_answer_as_camctl_does(self):
        self.serve()
        note = "<b>ä</b> \"\n"
        self.assertEqual(self.visit("/api/snap", method="POST").json["id"], 1)
        self.assertEqual(self.visit("/api/snap", {"note": note}).json["note"], note)
        outcome = self.visit("/api/commit", {"note": None}).json
        self.assertEqual(outcome["delivered"], ["nas"])
        self.assertEqual(outcome, self.ask("wait", "commit:3"))
        self.assertEqual(self.visit("/api/commit", {"no_wait": True}).json, {"task": "commit:4"})
        self.assertEqual(self.visit("/api/wait", {"task": "commit:4"}).json["id"], 4)
        self.assertEqual(self.visit("/api/flush", {"uplink": "nas"}).json, {"pending": 0})
        self.assertEqual(len(self.server.files), 4)

        self.camera.script.append((404,))
        self.assertIn("404", self.visit("/api/snap", {}, status=503).text)

    def test_a_bad_body_is_explained_and_does_nothing(self):
        self.serve()
        for path, body, words in [
                ("snap", b"{", "not JSON"),
                ("snap", b"[" * 5000, "nested"),
                ("snap", [], "object"),
                ("snap", {"nose": "x"}, '"nose"'),
                ("snap", {"note": 7}, "a string"),
                ("snap", {"note": "x" * 1025}, "1024 bytes"),
                ("commit", {"no_wait": 1}, "true or false"),
                ("wait", {}, '"task"'),
                ("commit", {"progress": True}, 'no parameter "progress"'),
                ("flush", {"retry": True}, 'no parameter "retry"'),
                ("series", {"action": "start"}, "a name"),
                ("film", {"film": "none"}, "no [film none]"),
                ("film", {"style": {"fps": "0"}}, "fps must be"),
                ("film", {"style": {"hours": "soon"}}, "hours: "),
                ("film", {"since": "2021-03-02", "until": "2021-02-01"}, "ends before"),
                ("cancel", {"tasks": []}, "1 to 64"),
                ("cancel", {"tasks": ["uplink"] * 65}, "1 to 64"),
                ("cancel", {"tasks": ["uplink", 7]}, "strings"),
                ("start", {"tasks": "uplink"}, "array")]:
            self.assertIn(words, self.visit(f"/api/{path}", body, status=400).text)
        self.assertEqual((self.stored(), self.problems()), ({}, ""))

    def test_tasks_are_cancelled_and_started_but_not_those_that_let_one_in(self):
        self.serve()
        self.assertEqual(self.visit("/api/cancel", {"tasks": ["uplink:nas"]}).json,
                         {"cancelled": ["uplink:nas"]})
        self.assertEqual(self.tasks()["uplink:nas"]["state"], "cancelled")
        self.visit("/api/start", {"tasks": ["uplink:nas"]})
        for name in "web", "WEB", "control", "main":
            self.visit("/api/cancel", {"tasks": ["uplink", name]}, status=409)
        self.visit("/api/wait", {"task": "web"}, status=409)
        self.assertIn("did you mean", self.visit("/api/start", {"tasks": ["nas"]}, status=404).text)
        self.assertEqual({task["state"] for task in self.tasks().values()}, {"running"})

    def test_a_client_that_leaves_cancels_its_snap_but_not_its_commit(self):
        self.serve()
        self.camera.hang()
        snapper = self.client().begin("/api/snap", {})
        harness.until(lambda: self.camera.held)
        snapper.close()
        harness.until(lambda: self.camera.abandoned)

        self.client().begin("/api/commit", {}).close()
        harness.until(lambda: self.camera.held and not self.requests())
        self.visit("/api/cancel", {"tasks": ["commit:2"]}, status=409)
        self.camera.resume()
        self.assertEqual(self.ask("wait", "commit:2")["delivered"], ["nas"])
        self.assertEqual(self.stored_ids(), [2])

    def test_a_timeout_ends_a_snap_but_not_a_commit(self):
        self.serve()
        self.camera.hang()
        self.assertEqual(self.visit("/api/snap", {"timeout_ms": 10}, status=504).text,
                         "Timed out after 10ms. No picture was stored.\n")
        answer = self.visit("/api/commit", {"timeout_ms": 10}, status=504)
        self.camera.resume()
        self.visit("/api/wait", {"task": re.search(r"commit:\d+", answer.text)[0]})
        self.assertEqual(len(self.stored()), 1)

    def test_a_request_that_is_cancelled_is_told_so(self):
        self.serve()
        self.camera.hang()
        client = self.client().begin("/api/snap", {})
        harness.until(lambda: self.camera.held)
        self.camctl("cancel", "web:1")
        self.assertEqual(client.answer()[::2], (503, b"No picture was stored.\n"))
        self.assertEqual(client.begin("/healthz").answer().status, 200)


class Live(visitor.Test):
    def test_viewers_share_fresh_frames_and_none_is_stored(self):
        self.serve()
        head = self.visit("/stream.mjpg", method="HEAD")
        self.assertEqual(head.headers["Content-Type"], "multipart/x-mixed-replace; boundary=frame")
        self.assertEqual(self.camera.requests, [])

        self.camera.hang()
        viewers = [self.client().begin("/stream.mjpg") for _ in range(8)]
        harness.until(lambda: len(self.requests()) == 8)
        self.assertIn("8 viewers", self.visit("/stream.mjpg", status=503).text)
        self.camera.resume()
        for viewer in viewers:
            first, second = viewer.frame(), viewer.frame()
            self.assertEqual(first, self.camera.frames[0])
            self.assertGreater(self.camera.frames.index(second), 0)
            viewer.close()

        harness.until(lambda: not self.requests())
        self.assertEqual(self.stored(), {})
        self.assertEqual(self.ask("snap")["id"], 1)

    def test_the_last_viewer_to_leave_frees_the_camera(self):
        self.serve()
        viewer = self.client().begin("/stream.mjpg")
        viewer.frame()
        self.camera.hang()
        harness.until(lambda: self.camera.held)
        viewer.close()
        harness.until(lambda: self.camera.abandoned and not self.requests())

    def test_a_stuck_viewer_holds_up_nobody_and_then_skips_to_the_present(self):
        self.camera.size = 1_000_000
        self.serve()
        stuck = self.client().begin("/stream.mjpg")
        harness.until(lambda: self.requests() == ["the client to read"])
        lively = self.client().begin("/stream.mjpg")
        newest = [self.camera.frames.index(lively.frame()) for _ in range(10)][-1]
        self.snap()
        seen = [self.camera.frames.index(stuck.frame()) for _ in range(3)]
        self.assertEqual(seen[0], 0)
        self.assertGreaterEqual(seen[-1], newest)

    def test_a_stuck_viewer_that_leaves_is_let_go(self):
        self.camera.size = 8_000_000
        self.serve()
        stuck = self.client().begin("/stream.mjpg")
        harness.until(lambda: self.requests() == ["the client to read"])
        stuck.close()
        harness.until(lambda: not self.requests())
        self.assertEqual(len(self.camera.requests), 1)

    def test_a_frame_that_hangs_gives_way_to_a_picture(self):
        self.serve()
        self.camera.hang()
        viewer = self.client().begin("/stream.mjpg")
        harness.until(lambda: self.camera.held)
        snapper = self.begin("snap")
        harness.until(lambda: self.camera.abandoned)
        self.camera.resume()
        self.finish(snapper, 0)
        self.assertTrue(viewer.frame())

    def test_a_camera_that_fails_ends_the_stream_and_is_named(self):
        self.serve()
        viewer = self.client().begin("/stream.mjpg")
        viewer.frame()
        self.camera.stop()
        while viewer.frame():
            pass
        self.assertIn("Camera", self.visit("/stream.mjpg", status=503).text)

    def test_health_follows_the_cameras_last_answer_to_a_viewer_or_for_a_picture(self):
        def view():
            with contextlib.closing(self.client()) as viewer:
                return viewer.begin("/stream.mjpg").getresponse().status == 200

        def snap():
            return self.visit("/api/snap", {}, status=None).status == 200

        self.serve()
        for fails, succeeds in (view, snap), (snap, view):
            self.camera.stop()
            self.assertFalse(fails())
            self.assertRegex(self.visit("/healthz", status=503).text, r"\ACamera .*\n\Z")
            self.camera.start()
            harness.until(succeeds)
            self.visit("/healthz")


class Days(visitor.Test):
    def whole(self, path, member):
        pages = [self.visit(path).json]
        while pages[-1]["next"]:
            pages.append(self.visit(f"{path}&next={pages[-1]['next']}").json)
        return [item for page in pages for item in page[member]], len(pages)

    def ids_on(self, date):
        return [picture["id"] for picture in self.whole(f"/api/days/{date}?", "pictures")[0]]

    def test_days_and_their_pictures_come_in_pages(self):
        self.plant([f"2021-01-{day:02} 12:00" for day in range(1, 32)] +
                   [f"2021-03-01 {minute // 60:02}:{minute % 60:02}" for minute in range(130)])
        self.serve(uplink=False)
        self.await_index(161)

        days, pages = self.whole("/api/days?", "days")
        self.assertEqual((len(days), pages, days[-1]["date"]), (32, 2, "2021-01-01"))
        self.assertEqual({**days[0], "cover": days[0]["cover"]["id"]},
                         {"date": "2021-03-01", "first": "2021-03-01T00:00:00.000+00:00",
                          "last": "2021-03-01T02:09:00.000+00:00", "cover": 97})

        pictures, pages = self.whole("/api/days/2021-03-01?", "pictures")
        self.assertEqual(([picture["id"] for picture in pictures], pages), ([*range(32, 162)], 3))
        self.assertEqual(pictures[0], self.ask("list")["pictures"][31])
        pictures, _ = self.whole("/api/days/2021-03-01?from=00:45&every=30min", "pictures")
        self.assertEqual([picture["time"][11:16] for picture in pictures],
                         ["00:45", "01:00", "01:30", "02:00"])
        self.assertEqual(self.visit("/api/days/2021-02-01").json,
                         {"pictures": [], "next": None, "previous": None, "step": 1})

    def test_a_day_can_be_read_backwards_from_any_picture_and_thinned_by_count(self):
        self.plant(["2021-02-28 23:59:59"] + ["2021-03-01 00:00"] * 70 +
                   [f"2021-03-01 {20 + minute // 60}:{minute % 60:02}" for minute in range(130)] +
                   ["2021-03-02 00:00"])
        self.serve(uplink=False)
        self.await_index(202)

        def backwards(query, start):
            pages = [self.visit(f"/api/days/2021-03-01?{query}&{start}").json]
            while previous := pages[0]["previous"]:
                pages[:0] = [self.visit(f"/api/days/2021-03-01?{query}&previous={previous}").json]
            return [[picture["id"] for picture in page["pictures"]] for page in pages]

        self.assertEqual(backwards("", "picture=150"),
                         [[*range(2, 30)], [*range(30, 90)], [*range(90, 150)], [*range(150, 202)]])
        self.assertEqual(backwards("every=1h", "from=21:30"), [[2, 72, 132], [162, 192]])
        self.assertEqual(backwards("every=1h", "from=23:00"), [[2, 72, 132, 192], []])
        for number in 1, 202, 203:
            self.visit(f"/api/days/2021-03-01?picture={number}", status=404)
        for most, step in (200, 1), (199, 2), (67, 3), (1, 200):
            pictures, _ = self.whole(f"/api/days/2021-03-01?most={most}", "pictures")
            self.assertEqual([picture["id"] for picture in pictures], [*range(2, 202, step)])

    def test_the_time_zone_comes_as_its_changes(self):
        self.serve(environment={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"})
        spans = self.visit("/api/zone").json["spans"]
        self.assertEqual(spans[:1] + spans[43:45], [
            {"since": "2000-01-01T01:00:00.000+01:00", "name": "CET"},
            {"since": "2021-03-28T03:00:00.000+02:00", "name": "CEST"},
            {"since": "2021-10-31T02:00:00.000+01:00", "name": "CET"}])
        self.assertGreater(spans[-1]["since"], self.ask("status")["time"])

    def test_imports_show_by_their_dates_and_are_not_the_latest(self):
        old = self.folder / "old"
        old.mkdir()
        for name in "a_20210301_130000", "b_20200101_080000", "c_20210301_110000":
            (old / f"{name}.jpg").write_bytes(servers.jpeg(name))
        self.plant(["2021-03-01 12:00"])
        self.serve(uplink=False)
        self.await_index(1)
        self.assertIn("\ncamd_series_open 0\n", self.visit("/metrics").text)
        self.camctl("series", "start", "private")
        self.camctl("import", old)

        self.assertEqual([day["date"] for day in self.visit("/api/days").json["days"]],
                         ["2021-03-01", "2020-01-01"])
        self.assertEqual([(each["time"][11:13], each["trigger"] == "import", each["series"])
                          for each in self.visit("/api/days/2021-03-01").json["pictures"]],
                         [("11", True, None), ("12", False, None), ("13", True, None)])
        self.assertEqual(self.visit("/latest.jpg").body, servers.jpeg("2021-03-01 12:00"))
        metrics = self.visit("/metrics").text
        for line in "pictures_imported_total 3", "pictures_taken_total 0", "series_open 1":
            self.assertIn(f"\ncamd_{line}\n", metrics)
        self.assertNotIn("private", metrics)

    def test_the_list_comes_in_pages_and_takes_the_methods_filters(self):
        self.plant([f"2021-03-01 {minute // 60:02}:{minute % 60:02}" for minute in range(130)])
        self.serve(uplink=False)
        self.await_index(130)
        taken = self.ask("snap")["id"]
        self.assertEqual(self.whole("/api/list?", "pictures"), (self.ask("list")["pictures"], 2))
        for query, ids in (("trigger=request&best=false", [taken]), ("since=1h", [taken]),
                           ("best=true", []), ("event=7", [])):
            self.assertEqual([each["id"] for each in
                              self.visit(f"/api/list?{query}").json["pictures"]], ids)
        for query in "trigger=wind", "event=-1", "best=%ff", "event=" + "9" * 30, "reverse=true":
            self.assertIn(query.split("=")[0], self.visit(f"/api/list?{query}", status=400).text)

    def test_days_follow_clocks_that_change_at_midnight(self):
        """On from 0:00 on 14 March, and on 7 November back to 0:00, or back from it."""
        self.plant(["2021-03-14 04:59", "2021-03-14 05:00", "2021-03-15 03:59", "2021-03-15 04:00",
                    "2021-11-07 03:59", "2021-11-07 04:00", "2021-11-08 04:59", "2021-11-08 05:00"])
        for hour, sixth, seventh in (1, [5], [6, 7]), (0, [5, 6], [7]):
            self.serve(uplink=False, environment={"TZ": f"CST5CDT,M3.2.0/0,M11.1.0/{hour}"})
            self.await_index(8)
            self.assertEqual({day["date"][5:]: self.ids_on(day["date"])
                              for day in self.visit("/api/days").json["days"]},
                             {"03-13": [1], "03-14": [2, 3], "03-15": [4],
                              "11-06": sixth, "11-07": seventh, "11-08": [8]})
            self.stop()

    def test_pictures_that_were_deleted_by_hand_are_left_out(self):
        self.plant([f"2021-03-0{day} {minute // 60:02}:{minute % 60:02}"
                    for day in (1, 2) for minute in range(250)])
        self.serve(uplink=False)
        self.await_index(500)
        for path in self.store.glob("pictures/*/*"):
            if int(path.name[:9]) != 250:
                path.unlink()
        self.assertEqual(self.ids_on("2021-03-01"), [250])
        days, _ = self.whole("/api/days?", "days")
        self.assertEqual([(day["date"], day["cover"]["id"]) for day in days], [("2021-03-01", 250)])

    def test_an_argument_that_cannot_be_read_is_named(self):
        self.serve()
        self.assertEqual(self.visit("/api/days").json, {"days": [], "next": None})
        for path, words in [("/", "date"), ("/today", "date"), ("/2021-02-30", "date"),
                            ("/2021-2-3", "date"), ("/2021-02-03?from=noon", '"from"'),
                            ("/2021-02-03?every=often", '"every"'), ("?next=1", '"next"'),
                            ("/2021-02-03?every=25h", "up to 1d"), ("/2021-02-03?most=0", '"most"'),
                            ("/2021-02-03?most=9&every=1h", "does not go"),
                            ("/2021-02-03?picture=-1", '"picture"'),
                            ("/2021-02-03?previous=x", '"previous"'),
                            (f"/2021-02-03?next={'9' * 30}_1", '"next"')]:
            self.assertIn(words, self.visit(f"/api/days{path}", status=400).text)


harness.main()
