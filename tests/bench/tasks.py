#!/usr/bin/env python3
"""Compares libevtask with this Python's asyncio, and fails if a target is missed.

  tasks.py PROGRAM          the comparison; PROGRAM is built from tasks.c
  tasks.py --asyncio NAME   one figure of asyncio's, as PROGRAM NAME gives the runtime's
"""
import asyncio
import platform
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 7
CROWD = 10000

# In yields of their own, what libdill takes, to a tenth.
MOST_YIELDS = {'spawn': 3.6, 'cancel': 9}


async def do_nothing():
    pass


async def park():
    await asyncio.get_running_loop().create_future()


async def yields(count):
    for _ in range(count):
        await asyncio.sleep(0)


async def spawns(count):
    for _ in range(count):
        await asyncio.create_task(do_nothing())


async def cancels(count):
    for _ in range(count):
        task = asyncio.create_task(park())
        await asyncio.sleep(0)
        task.cancel()
        try:
            await task
        except asyncio.CancelledError:
            pass


async def time_operation(repeat, count, width):
    start = time.process_time_ns()
    await asyncio.gather(*(repeat(count) for _ in range(width)))
    return (time.process_time_ns() - start) / count / width


async def start_crowd(size, body):
    crowd = [asyncio.create_task(body()) for _ in range(size)]
    await asyncio.sleep(0)
    return crowd


async def end_crowd(crowd):
    for task in crowd:
        task.cancel()
    await asyncio.wait(crowd)


async def time_crowd():
    start = time.process_time_ns()
    await end_crowd(await start_crowd(CROWD, park))
    return (time.process_time_ns() - start) / CROWD


async def time_later_crowd():
    await time_crowd()
    await asyncio.sleep(0.01)
    return await time_crowd()


def resident_kib():
    return int(Path('/proc/self/smaps_rollup').read_text().split('Rss:')[1].split()[0])


async def weigh_crowd():
    before = resident_kib()
    crowd = await start_crowd(CROWD, park)
    after = resident_kib()
    await end_crowd(crowd)
    return (after - before) / CROWD


async def weigh_remains():
    before = resident_kib()
    await time_crowd()
    await asyncio.sleep(3)
    return (resident_kib() - before) / CROWD


async def time_lateness(count, width):
    crowd = await start_crowd(width, lambda: yields(sys.maxsize))
    start = time.monotonic_ns()
    for _ in range(count):
        await asyncio.sleep(0.001)
    lateness = (time.monotonic_ns() - start) / count - 1e6
    await end_crowd(crowd)
    return lateness


def faster(times):
    return lambda ours, theirs: (f'{times} times', theirs >= ours * times)


def within(kib):
    return lambda ours, _: (f'{kib} KiB', ours <= kib)


# The title, asyncio's side, and the target if there is one.
BENCHMARKS = {
    'yield': ('yield, ns', lambda: time_operation(yields, 20000, 2), faster(70)),
    'spawn': ('spawn and join, ns', lambda: time_operation(spawns, 10000, 1), faster(70)),
    'cancel': ('park, cancel and join, ns', lambda: time_operation(cancels, 5000, 1), faster(70)),
    'memory': ('a parked task, KiB resident', weigh_crowd, within(5)),
    'yield-100': ('yield among 100 tasks, ns', lambda: time_operation(yields, 500, 100), None),
    'crowd': ('park, cancel and join 10,000 at once, ns each', time_crowd, faster(1)),
    'crowd-again': ('the same a second time, ns each', time_later_crowd, faster(20)),
    'remains': ('left of a crowd 3 s later, KiB each', weigh_remains, within(0.5)),
    'lateness': ('a timer among 100 busy tasks, ns late', lambda: time_lateness(50, 100), None),
}


def figure(*command):
    return float(subprocess.check_output(command))


def compare(program):
    print(f'| | libevtask | {platform.python_implementation()} {platform.python_version()} '
          '| asyncio / libevtask | target |\n|---|---|---|---|---|')
    all_met = True
    figures = {}
    for name, (title, _, target) in BENCHMARKS.items():
        # In turns, so that a busy spell of the machine falls on both.
        rounds = [(figure(program, name), figure(sys.executable, __file__, '--asyncio', name))
                  for _ in range(1 if name == 'remains' else ROUNDS)]
        ours, theirs = map(min, zip(*rounds))
        figures[name] = ours
        verdict = ''
        if target:
            goal, met = target(ours, theirs)
            verdict = f'{goal}: {"met" if met else "MISSED"}'
            all_met &= met
        print(f'| {title} | {ours:,.1f} | {theirs:,.1f} | {theirs / ours:.1f} | {verdict} |',
              flush=True)
    for name, most in MOST_YIELDS.items():
        yields_taken = round(figures[name] / figures['yield'], 1)
        print(f'| {name}, in yields | {yields_taken:.1f} | | | '
              f'{most}: {"met" if yields_taken <= most else "MISSED"} |')
        all_met &= yields_taken <= most
    return all_met


if __name__ == '__main__':
    match sys.argv[1:]:
        case ['--asyncio', name]:
            print(asyncio.run(BENCHMARKS[name][1]()))
        case [program]:
            sys.exit(0 if compare(program) else 'A target was missed.')
        case _:
            sys.exit(__doc__)
