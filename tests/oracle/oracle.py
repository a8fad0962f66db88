#!/usr/bin/env python3
"""Compares libevtask with real asyncio on random programs, both on a virtual clock.

Every event must come at the same time, in the same order, with the same outcome. On a difference,
`diff` prints the shortest program that shows one, with both traces. It needs CPython 3.13, whose
private names the model uses. recorded.txt is the output of `record 1 280`.

evtask(7) lists the deliberate differences from asyncio. A trace can show six, which have the names
here that they have there: swallow, zero, gather, shield, cleanup and repeat.

The mode `contract` adds these to asyncio, and compares whole traces. `stock` leaves asyncio as it
is, and compares each trace up to the first such departure.

A word of a trace is TIME:TASK:WHAT. Each step reports its letter (see programs.py) and its outcome:
K for success, F for failure, C for cancelled and T for timed out. hit, got, held, all and refused
tell what a cancel, a get, a lock, a gather and a spawn gave, and end how each task ended.

  $ echo 'w 2 F s 5 s 1' | tests/oracle-interpreter
  2:0:sC 3:0:sK 3:0:FC 3:0:wT 3:0:endT
"""
import argparse
import collections
import subprocess
import sys

from model import Run
from programs import FAMILIES, generate

BATCH = 5000    # programs for one run of the interpreter, which bounds the memory used


def trace(mode, program):
    return Run(contract=mode == 'contract').execute(program)


def seeds(options):
    return range(options.first, options.first + options.count)


def print_programs(options):
    for seed in seeds(options):
        print(generate(seed, options.family))


def print_traces(options):
    for program in sys.stdin:
        print(*trace(options.mode, program))


def record(options):
    for seed in seeds(options):
        program = generate(seed, options.family)
        print(program, ' '.join(trace('contract', program)), sep='\t')


def interpreted(options):
    """Each program with the interpreter's trace of it."""
    for start in range(0, options.count, BATCH):
        programs = [generate(seed, options.family) for seed in seeds(options)[start:start + BATCH]]
        output = subprocess.run(options.command, input='\n'.join(programs) + '\n', text=True,
                                stdout=subprocess.PIPE, check=True).stdout
        yield from zip(programs, output.splitlines(), strict=True)


def compare(options):
    tally = collections.Counter(differ=0, events=0)
    differences = []
    for program, line in interpreted(options):
        wanted = trace(options.mode, program)
        cut = next((i for i, word in enumerate(wanted) if word.startswith('CUT:')), None)
        if cut is not None:
            tally[wanted[cut]] += 1
        tally['events'] += len(wanted[:cut])
        if wanted[:cut] != line.split()[:cut]:
            tally['differ'] += 1
            differences.append((program, ' '.join(wanted), line))

    print(f'{options.mode}: {options.count} programs from seed {options.first},',
          ', '.join(f'{count} {what}' for what, count in tally.items()))
    if differences:
        shortest = min(differences, key=lambda difference: len(difference[0]))
        sys.exit('program: {}\nasyncio: {}\nevtask:  {}'.format(*shortest))


def parse_arguments():
    mode = argparse.ArgumentParser(add_help=False)
    mode.add_argument('mode', choices=('stock', 'contract'))
    draw = argparse.ArgumentParser(add_help=False)
    draw.add_argument('--family', choices=FAMILIES, help='by default, each in turn')
    draw.add_argument('first', type=int, help='the first seed')
    draw.add_argument('count', type=int)

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    gen = commands.add_parser('gen', parents=[draw], help='print programs, one a line')
    gen.set_defaults(action=print_programs)
    run = commands.add_parser('run', parents=[mode], help="print asyncio's trace of each line")
    run.set_defaults(action=print_traces)
    rec = commands.add_parser('record', parents=[draw], help='print programs with their traces')
    rec.set_defaults(action=record)
    diff = commands.add_parser('diff', parents=[mode, draw], help='compare with an interpreter')
    diff.add_argument('command', nargs=argparse.REMAINDER)
    diff.set_defaults(action=compare)
    return parser.parse_args()


if __name__ == '__main__':
    arguments = parse_arguments()
    if arguments.action is not print_programs and sys.version_info < (3, 13):
        sys.exit('The oracle needs CPython 3.13, whose TaskGroup it follows.')
    arguments.action(arguments)
