"""cuts-record.py PICTURES LOG
In the guest: camd at work on ext4 with everything on, while dm-log-writes records what reaches the
disk, in order. Marks in that log say what camd had promised by then. cuts-replay.py reads it.
"""

import fcntl
import os
import socket
import struct
import sys
import threading
import time
import unittest

import cuts
import drives
import harness
import marked
import servers
from drives import run
from harness import until

NAME = "logged"
harness.PATIENCE = 300  # ffmpeg is slow to start under emulation

# From <linux/dm-ioctl.h>. Running dmsetup instead would put each mark long after its event.
DM_IOCTL = struct.Struct("=3III20x8x128s136x")
DM_TARGET_MSG = 0xC000FD0E | DM_IOCTL.size << 16


class Recording(drives.Test):
    def mark(self, *words):
        message = struct.pack("=Q", 0) + f"mark {':'.join(map(str, words))}\0".encode()
        head = DM_IOCTL.pack(4, 0, 0, DM_IOCTL.size + len(message), DM_IOCTL.size, NAME.encode())
        fcntl.ioctl(self.mapper, DM_TARGET_MSG, head + message)

    def receiver(self, kind):
        def judge(path):
            self.mark(kind, os.path.basename(path))
            return 201
        return judge

    def note_events(self, watcher):
        for line in iter(watcher.receive, None):
            event = line.get("params", {})
            if event.get("event") == "film" or event.get("trigger") == "motion":
                self.mark("film" if "film" in event else "stored", os.path.basename(event["path"]))
            elif event.get("event") == "motion_end":
                self.mark("ended", event["event_id"], event["best"])

    def begin_run(self, zone):
        self.start(*cuts.settings(self), f"store.max_size={cuts.MAX_SIZE}B",
                   environment=harness.at_full_priority({"TZ": zone, "TMPDIR": self.place}))
        self.client = self.connect()
        watcher = self.connect()
        watcher.call("watch")
        watcher.socket.settimeout(None)
        self.addCleanup(watcher.socket.shutdown, socket.SHUT_RD)
        threading.Thread(target=self.note_events, args=[watcher], daemon=True).start()

    def take(self, method):
        picture = self.call(method)
        self.mark("stored", os.path.basename(picture["path"]))
        self.note_kept()

    def note_kept(self):
        """What the limit has left. The first mark tells that this look came after a cut."""
        self.mark("looking")
        names = [path.name for path in self.store.glob("pictures/*/*.jpg")]
        self.mark("kept", *(int(name[:9]) for name in names))

    def set_series(self, name):
        self.mark("asked", name)
        self.call("series", **({"action": "start", "series": name} if name else {"action": "stop"}))
        self.mark("series", name)

    def await_films(self, count):
        def has_them():
            films = self.call("status")["films"][0]
            self.assertFalse(films["failing"], self.log)
            return films["stored"] == count or time.sleep(0.5)

        until(has_them)

    def record_event(self):
        def motion():
            return self.call("status")["motion"]

        self.call("profile", profile="watch")
        frames = motion()["frames"]
        until(lambda: motion()["frames"] > frames + 2)
        self.camera.has_visitor = True
        until(lambda: motion()["moving"])
        self.take("snap")
        self.camera.has_visitor = False
        until(lambda: not motion()["moving"])
        self.call("profile", profile="none")

    def work(self, steps):
        """In rounds of ten: delivery at once, then a backlog that a commit overtakes. Every third
        round from the first has a series, whose film is made during the next, and an event."""
        for step in steps:
            if step % 10 == 4:
                self.call("flush")
                self.call("cancel", tasks=["uplink"])
            if step % 30 in (3, 11):
                self.set_series(f"print-{step}" if step % 30 == 3 else "")
            if step % 30 == 13:  # or max_size would take its pictures
                self.await_films(step // 30 + 1)
            if step % 30 == 8:
                self.record_event()
            self.take("commit" if step % 5 == 2 else "snap")
            if step % 10 == 9:
                self.call("start", tasks=["uplink"])

    def finish_work(self, count):
        self.set_series("")
        self.client.call("start", tasks=["uplink"])
        self.await_films(len(range(3, count, 30)))
        self.call("flush")
        until(lambda: all((self.place / f"copy-{event}").exists()
                          for event in ("film", "motion_end")))
        self.note_kept()
        for name, content in self.server.files.items():
            self.mark("content", name, cuts.digest(content), len(content.whole))
        for name, content in self.stored().items():
            self.assertTrue(content == self.server.files[name])

    def runTest(self):
        count = int(sys.argv[1])
        self.camera = self.peer(marked.Camera(*cuts.FRAME))
        self.phone = self.peer(servers.Server())
        self.server.judge = self.receiver("received")
        self.phone.judge = self.receiver("rang")
        data = self.add_device("image", cuts.DISK_SIZE)
        log = self.add_device("writes", 400 * drives.MIB)
        run("dmsetup", "create", "--noudevsync", NAME, "--table",
            f"0 {cuts.DISK_SIZE // 512} log-writes {data} {log}")
        run("dmsetup", "mknodes", NAME)
        self.mapper = self.enterContext(open("/dev/mapper/control"))
        run(*drives.MAKE["ext4"], f"/dev/mapper/{NAME}")
        self.mount(f"/dev/mapper/{NAME}")
        self.mark("mounted")

        # The zones are over a day apart, so the second run needs a new folder and empties the old.
        self.begin_run("WEST12")
        self.work(range(7))
        self.kill()
        self.begin_run("EAST-13")
        self.work(range(7, count))
        self.finish_work(count)
        self.stop()

        self.unmount()
        run("dmsetup", "remove", "--noudevsync", "--retry", NAME)
        with open(self.folder / "writes", "rb") as writes, open(sys.argv[2], "wb") as copy:
            size = cuts.log_size(writes)
            writes.seek(0)
            copy.write(writes.read(size))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
