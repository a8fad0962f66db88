"""Random programs for the oracle, and their parser.

A program is in prefix notation, and runs as task 0. X and Y are programs.

  s MS              sleep; 0 yields
  z MS MS           two sleeps, of which the C side drops the first one's result
  f                 fail
  q N X...          a sequence of N
  F X Y             try X, finally Y
  C X               run X, and swallow a cancel
  R X               run X, and swallow a failure or a timeout
  w MS X            run X under a deadline, which may be zero or less
  p ID X            spawn X as task ID
  G SUP X           run X as the body of a group, which supervises if SUP is 1
  m ID X            spawn X into the innermost open group, or else into the task's own, if any
  g RX N (ID X)...  spawn N tasks and gather them, with errors returned if RX is 1
  a RX N ID...      gather N tasks that exist
  k ID, j ID, h ID  cancel, join, join through a shield
  e, v              set the event, wait for it
  l LOCK X          run X holding lock 0 or 1
  u, t              put into the queue, get from it

A task that has not been spawned is passed over. When nothing can run any more, the tasks that are
left are cancelled, oldest first. Seeds take turns among the families. None of these covers
shutdown, descriptors or workers, which the tests in ../runtime do.
"""
import random
from typing import NamedTuple


class Family(NamedTuple):
    """How programs are drawn. A choice that is listed twice is twice as likely."""
    leaves: str
    branches: str
    timeouts: range = range(1, 5)
    tasks: int = 3
    depth: int = 5


FAMILIES = {
    'trees': Family('sssszzfkkkjjhevut', 'qqqqFFCRwwwppggs'),
    'locks': Family('sssszkkkkfj', 'qqqlllllFCRwwp', tasks=5, depth=4),
    'zeros': Family('ssszfkkkkjhvt', 'qqqqFFCRRRwwwwpg', timeouts=range(-1, 3)),
    # Many shallow tasks, so that getters queue up and a cancel often meets a woken one.
    'queues': Family('uuukkkks', 'qqqqtttttwFC', tasks=10, depth=3),
    'mixed': Family('sssszzfkkkjjhaaevut', 'qqqqFFCRwwwppggsll', timeouts=range(0, 5)),
    'groups': Family('sssssszfffkkj', 'GGGGmmmqqFFRww', tasks=2, depth=4),
    'groups-and-all': Family('sssszffkkjjhaevut', 'GGGmmmqqqFFCRwwpgl', timeouts=range(0, 5),
                             tasks=2, depth=4),
}


class Generator:
    def __init__(self, family, seed):
        self.family = family
        self.random = random.Random(seed)
        self.last_id = 0

    def duration(self):
        return self.random.choice((0, 0, 1, 1, 2, 2, 3, 5))     # few values, many ties

    def later_task(self, me):
        """Tasks wait only for those with higher IDs, so that there are no cycles."""
        return self.random.randint(me + 1, max(me + 1, self.last_id))

    def task(self, depth):
        self.last_id += 1
        me = self.last_id
        return [me, *self.node(depth - 1, me)]

    def node(self, depth, me):
        op = self.random.choice(self.family.branches if depth > 0 else self.family.leaves)
        return [op, *self.operands(op, depth, me)]

    def operands(self, op, depth, me):
        between = self.random.randint
        match op:
            case 's':
                return [self.duration()]
            case 'z':
                return [self.duration(), self.duration()]
            case 'k':
                return [between(0, self.last_id + 1)]
            case 'j' | 'h':
                return [self.later_task(me)]
            case 'F':
                return self.node(depth - 1, me) + self.node(depth - 2, me)
            case 'C' | 'R':
                return self.node(depth - 1, me)
            case 'w':
                return [self.random.choice(self.family.timeouts), *self.node(depth - 1, me)]
            case 'l':
                return [between(0, 1), *self.node(depth - 1, me)]
            case 'p' | 'm':
                return self.task(depth)
            case 'G':
                count = between(0, 3)
                members = [word for _ in range(count) for word in ('m', *self.task(depth))]
                return [int(between(0, 3) == 0), 'q', count + 1, *members,
                        *self.node(depth - 1, me)]
            case 'q':
                return counted(between(2, 4), lambda: self.node(depth - between(1, 3), me))
            case 'g':
                count = between(0, 3)
                return [between(0, 1), *counted(count, lambda: self.task(depth))]
            case 'a':
                return [between(0, 1), *counted(between(1, 3), lambda: [self.later_task(me)])]
        return []

    def program(self):
        """Task 0 spawns some tasks, then does four things whatever comes of each."""
        words = ['q', self.family.tasks + 4]
        for _ in range(self.family.tasks):
            words += ['p', *self.task(self.family.depth)]
        for _ in range(4):
            words += ['R', 'C', *self.node(self.random.randint(0, 3), 0)]
        return ' '.join(map(str, words))


def counted(count, make):
    return [count, *(word for _ in range(count) for word in make())]


def generate(seed, family=None):
    """The seed's program. Unless one is named, the families take turns."""
    family = family or list(FAMILIES)[seed % len(FAMILIES)]
    return Generator(FAMILIES[family], seed).program()


def parse(line):
    """The program as nested tuples, each an opcode and its operands."""
    words = iter(line.split())

    def number():
        return int(next(words))

    def several(read):
        return [read() for _ in range(number())]

    def node():
        match op := next(words):
            case 's' | 'k' | 'j' | 'h':
                return op, number()
            case 'z':
                return op, number(), number()
            case 'C' | 'R':
                return op, node()
            case 'F':
                return op, node(), node()
            case 'w' | 'p' | 'l' | 'm' | 'G':
                return op, number(), node()
            case 'q':
                return op, several(node)
            case 'g':
                return op, number(), several(lambda: (number(), node()))
            case 'a':
                return op, number(), several(number)
        return op,

    return node()
