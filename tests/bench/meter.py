"""Runs a program, and measures it with all that it starts."""

import concurrent.futures
import contextlib
import ctypes
import os
import pathlib
import platform
import signal
import struct
import subprocess

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "armv7l": 364, "armv6l": 364}


def open_task_clock():
    """Counts the CPU time of whatever this thread goes on to execute: see perf_event_open(2).

    Motion has its children reaped unseen, so they are in no getrusage().
    """
    software, task_clock, disabled, inherit, enable_on_exec = 1, 1, 1, 2, 1 << 12
    attributes = struct.pack("IIQ24xQ16x", software, 64, task_clock,
                             disabled | inherit | enable_on_exec)
    libc = ctypes.CDLL(None, use_errno=True)
    fd = libc.syscall(PERF_EVENT_OPEN[platform.machine()], attributes, 0, -1, -1, 0)
    if fd < 0:
        raise SystemExit(f"perf_event_open: {os.strerror(ctypes.get_errno())}. "
                         "Run this as root, or set kernel.perf_event_paranoid to 1.")
    return fd


class Metered:
    def __init__(self, command, folder, environment):
        def launch():
            self._clock = open_task_clock()
            with open(folder / "log", "ab") as log:
                return subprocess.Popen(command, cwd=folder, env=environment, stdout=log,
                                        stderr=log, stdin=subprocess.DEVNULL, process_group=0)

        self._thread = concurrent.futures.ThreadPoolExecutor(1)
        self.folder = folder
        self.process = self._thread.submit(launch).result()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._clock)
        self._thread.shutdown()

    def check(self):
        if self.process.poll() is not None:
            raise SystemExit(f"{self.process.args[0]} ended:\n{(self.folder / 'log').read_text()}")

    def cpu_ms(self):
        return struct.unpack("Q", os.read(self._clock, 8))[0] / 1e6

    def _sum(self, pattern, field):
        return sum(int(path.read_text().split(f"\n{field}:")[1].split()[0])
                   for path in pathlib.Path(f"/proc/{self.process.pid}").glob(pattern))

    def pss_mib(self):
        return self._sum("smaps_rollup", "Pss") / 1024

    def peak_mib(self):
        return self._sum("status", "VmHWM") / 1024

    def wake_ups(self):
        return self._sum("task/*/status", "voluntary_ctxt_switches")
