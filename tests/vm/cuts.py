"""What the recording and the replay of power cuts share, and the log of dm-log-writes."""

import collections
import datetime
import hashlib
import struct

import marked

DISK_SIZE = 24 << 20  # a film needs over 8 MiB to spare
FRAME = 320, 240, 110  # the width, the height and the grain for some 35 kB
MAX_SIZE = 450000  # a dozen pictures
SYNCED_CLAIM = 16000  # camd saves the budget's count before it sends anything this large

MAGIC = 0x6A736677736872
HEAD = struct.Struct("<QQQI")  # magic, version, entries, sector size
ENTRY = struct.Struct("<QQQQ")  # sector, sectors, flags, length of the mark
FLUSH, FUA, DISCARD, MARK = 1, 2, 4, 8

# All that comes before a barrier is on the disk for good.
Write = collections.namedtuple("Write", "offset data is_barrier")


def digest(picture):
    return hashlib.sha256(picture.whole).hexdigest()


def settings(test):
    """Everything is on. The archive is test.server, and test.phone gets each event's best."""
    far_day = (datetime.date.today().day + 13) % 28 + 1
    return [marked.MASK, "network.budget=1GB/month", f"network.reset_day={far_day}",
            "film.prints.every=series", "film.prints.uplinks=nas", "film.prints.width=160",
            "profile.watch.motion.enabled=yes", "motion.rate=3", "motion.min_duration=0",
            "motion.before=500ms", "motion.after=0", "motion.spacing=500ms",
            f"uplink.phone.url={test.phone.url}", "uplink.phone.only=motion",
            "uplink.phone.per_event=best", "hook.copy.on=motion_end, film",
            f'hook.copy.command=cp "$CAMD_PATH" "{test.store.parent}/copy-$CAMD_EVENT"']


def read_log(log):
    """Yields each Write, and each mark as a list of words."""
    magic, _, count, sector_size = HEAD.unpack(log.read(HEAD.size))
    assert magic == MAGIC
    log.seek(sector_size)
    for _ in range(count):
        entry = log.read(sector_size)
        sector, sectors, flags, length = ENTRY.unpack_from(entry)
        assert not flags & DISCARD
        if flags & MARK:
            yield entry[ENTRY.size:][:length].decode().split(":")
        else:
            yield Write(sector * sector_size, log.read(sectors * sector_size),
                        bool(flags & (FLUSH | FUA)))


def log_size(log):
    for _ in read_log(log):
        pass
    return log.tell()
