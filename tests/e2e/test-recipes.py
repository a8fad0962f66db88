"""The manual's short recipes. test-jobs.py has the long ones, and tests/vm those for a board."""

import re

import harness
import recipes
import servers
from recipes import daemons, example, examples


class Recipes(recipes.Test):
    def test_each_configuration_is_sound(self):
        pages = "recipes", "cameras", "store", "service", "motion", "films", "remote"
        configurations = [text for page in pages for text in examples(f"camd-{page}")
                          if re.match(r"\[[a-z]", text)]
        self.assertGreater(len(configurations), 10)
        for text in configurations:
            with self.subTest(text):
                self.config.write_text(self.localize(text, recipes.SECRET))
                done = harness.run("camd", "-c", self.config, "--check",
                                   environment={"HOME": str(self.folder)})
                self.skip_unless_built(done)
                self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_weather_underground_gets_a_small_picture_under_its_name(self):
        site, host = self.serve(daemons.Vsftpd(self.folder / "site"))
        self.follow(example("[uplink wunderground]").replace("webcam.wunderground.com", host),
                    "camera.source=pattern", "uplink.wunderground.user=anonymous")
        self.camctl("commit")
        self.assertEqual(list(site.sizes()), ["image.jpg"])
        self.assertLessEqual(site.sizes()["image.jpg"], 80000)

    def test_prusa_connect_gets_a_picture_and_the_token(self):
        self.follow(example("type = prusa"), f"uplink.prusa.url={self.server.url}v1/snapshot")
        path, picture = harness.until(lambda: self.server.uploads[1:])[0]
        self.assertEqual(path, "/v1/snapshot")
        self.assertIn(picture, map(servers.published, self.camera.frames))
        self.assertEqual(self.server.requests[0]["Token"], daemons.PASSWORD)

    def test_a_board_of_the_fleet_has_a_prefix_of_its_own(self):
        s3, host = self.serve(daemons.Minio(self.folder / "s3"))
        self.follow(example("s3://").replace("s3://example-cameras", f"http://{host}/{s3.BUCKET}"),
                    "uplink.s3.type=s3", f"uplink.s3.region={s3.REGION}",
                    f"uplink.s3.user={daemons.USER}")
        [path] = self.snap()
        self.camctl("flush")
        self.assertEqual(s3.read(f"test/{path.parent.name}/{path.name}"), path.read_bytes())


harness.main()
