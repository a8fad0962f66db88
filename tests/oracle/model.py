"""Runs the oracle's programs on real asyncio, with a virtual clock."""
import asyncio
import collections
import contextlib
import selectors
import types

from programs import parse


class Failure(Exception):
    pass


class Idle(selectors.SelectSelector):
    """Never waits: jumps the clock to the next timer, or stops the loop if there is none."""

    def __init__(self, loop):
        super().__init__()
        self.loop = loop

    def select(self, timeout=None):
        if timeout is None:
            self.loop.stop()
        else:
            self.loop.now += int(timeout)
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """One loop 'second' is one program millisecond, so time stays a whole number."""

    def __init__(self):
        self.now = 0
        self.armed = 0
        super().__init__(Idle(self))
        self._clock_resolution = 0.5    # private: timers of one millisecond fire in one pass

    def time(self):
        return self.now

    def call_at(self, when, *args, **keywords):
        self.armed += 1                 # heapq is unstable; a tiny fraction makes ties FIFO
        return super().call_at(when + self.armed / 2**24, *args, **keywords)


def outcome(value):
    for kind, letter in ((asyncio.CancelledError, 'C'), (TimeoutError, 'T'), (Failure, 'F')):
        if isinstance(value, kind):
            return letter
    if isinstance(value, BaseException):
        return 'BUG-' + type(value).__name__
    return 'K'


class Task(asyncio.Task):
    """Knows what the departures need to know of it."""
    group = None        # the innermost that it has open, or else its own
    shielded = False
    asked = 0           # cancels, by something other than its own deadline or group
    cleanups = 0        # that a cancel has begun

    def cancel(self, *message, **named):
        """asyncio passes a message only with a cancel that it forwards."""
        if message or named:
            if self.shielded and not self.done() and self.run.departs('shield'):
                return False
            self.asked += 1
        return super().cancel()

    def ask(self):
        self.asked += 1
        return self.cancel()


class OrderedSet(dict):
    add = dict.setdefault

    def discard(self, item):
        self.pop(item, None)


class Group(asyncio.TaskGroup):
    """All names that begin with an underscore are asyncio's."""

    def __init__(self, run, supervises):
        super().__init__()
        self.run = run
        self.supervises = supervises
        self._tasks = OrderedSet()      # to cancel in the order of spawning

    async def __aenter__(self):
        await super().__aenter__()
        owner = self._parent_task
        self._parent_task = types.SimpleNamespace(
            done=owner.done, cancel=owner.cancel, uncancel=owner.uncancel,
            cancelling=lambda: owner.cancelling() and not self.run.departs('repeat'))
        return self

    def _abort(self):
        self._aborting = True
        for task in self._tasks:
            if task.done() or task.shielded and self.run.departs('shield'):
                continue
            if not (task.asked and self.run.departs('cleanup')):
                task.ask()

    def _on_task_done(self, task):
        failed = not task.cancelled() and task.exception()
        if failed and self.supervises and not self._aborting:
            self._tasks.discard(task)
            task = self._loop.create_future()
            task.set_result(None)
        super()._on_task_done(task)


@types.coroutine
def at_first_suspension(action, coroutine):
    try:
        request = coroutine.send(None)
        action()
        while True:
            try:
                yield request
            except BaseException as error:
                request = coroutine.throw(error)
            else:
                request = coroutine.send(None)
    except StopIteration:
        return


class Run:
    """One program. With `contract`, the departures that oracle.py names are applied; without, the
    trace gets a word CUT:<departure> where they would be."""

    def __init__(self, contract):
        self.contract = contract
        self.loop = VirtualLoop()
        self.loop.set_exception_handler(lambda *_: None)    # these depend on the collector
        self.loop.set_task_factory(lambda loop, body, **named: Task(body, loop=loop, **named))
        self.tasks = {}
        self.trace = []
        self.event = asyncio.Event()
        self.locks = collections.defaultdict(asyncio.Lock)
        self.queue = asyncio.Queue()
        self.puts = 0

    def note(self, me, what):
        self.trace.append(f'{self.loop.now}:{me}:{what}')

    def departs(self, departure):
        if not self.contract:
            self.trace.append('CUT:' + departure)
        return self.contract

    def spawn(self, ident, body, group=None):
        task = self.tasks[ident] = (group or self.loop).create_task(self.step(ident, body))
        task.run = self
        task.group = group
        return task

    async def step(self, me, node):
        try:
            await self.act(me, node)
        except BaseException as error:
            self.note(me, node[0] + outcome(error))
            raise
        self.note(me, node[0] + 'K')
        task = self.tasks[me]
        if task.asked and not task._must_cancel and not task.cleanups:
            if node[0] in 'CR' or self.departs('swallow'):
                for _ in range(task.asked):
                    task.uncancel()
            task.asked = 0

    async def act(self, me, node):
        match node:
            case 's' | 'z', *durations:
                for duration in durations:
                    await asyncio.sleep(duration)
            case ['f']:
                raise Failure
            case 'q', children:
                for child in children:
                    await self.step(me, child)
            case 'F', body, cleanup:
                await self.try_finally(me, body, cleanup)
            case 'C', body:
                with contextlib.suppress(asyncio.CancelledError):
                    await self.step(me, body)
            case 'R', body:
                with contextlib.suppress(Failure, TimeoutError):
                    await self.step(me, body)
            case 'w', timeout, body:
                await self.wait_for(me, timeout, body)
            case 'p', ident, body:
                self.spawn(ident, body)
            case 'm', ident, body:
                try:
                    self.spawn(ident, body, self.tasks[me].group)
                except RuntimeError:
                    self.note(me, 'refused')
            case 'G', supervises, body:
                await self.in_group(me, supervises, body)
            case 'g', keep_errors, children:
                await self.gather(me, keep_errors, [self.spawn(*child) for child in children])
            case 'a', keep_errors, idents:
                await self.gather(me, keep_errors,
                                  [self.tasks[ident] for ident in idents if ident in self.tasks])
            case ['e']:
                self.event.set()
            case ['v']:
                await self.event.wait()
            case 'l', ident, body:
                async with self.locks[ident]:
                    self.note(me, f'held{ident}')
                    await self.step(me, body)
            case ['u']:
                self.puts += 1
                self.queue.put_nowait(self.puts)
            case ['t']:
                self.note(me, f'got{await self.queue.get()}')
            case 'k', ident if ident in self.tasks:
                self.note(me, f'hit{self.tasks[ident].ask():d}')
            case 'j', ident if ident in self.tasks:
                task = self.tasks[ident]
                is_safe = task.shielded and not task.done() and self.departs('shield')
                await (asyncio.shield(task) if is_safe else task)
            case 'h', ident if ident in self.tasks:
                self.tasks[ident].shielded = True
                await asyncio.shield(self.tasks[ident])

    async def try_finally(self, me, body, cleanup):
        task = self.tasks[me]
        is_unwinding = False
        try:
            await self.step(me, body)
        except BaseException:
            is_unwinding = task.cancelling() > task._must_cancel
            raise
        finally:
            task.cleanups += is_unwinding
            try:
                await self.step(me, cleanup)
            finally:
                task.cleanups -= is_unwinding

    async def in_group(self, me, supervises, body):
        task = self.tasks[me]
        outer = task.group
        try:
            async with Group(self, supervises) as task.group:
                await self.step(me, body)
        except ExceptionGroup as failures:
            raise failures.exceptions[0]
        finally:
            task.group = outer

    async def wait_for(self, me, timeout, body):
        def expire():
            if self.departs('zero'):
                scope._on_timeout()

        async with asyncio.timeout(timeout if timeout > 0 else None) as scope:
            operation = self.step(me, body)
            await (operation if timeout > 0 else at_first_suspension(expire, operation))
        if scope.expired() and self.departs('swallow'):
            raise TimeoutError

    async def gather(self, me, keep_errors, children):
        joint = asyncio.gather(*children, return_exceptions=bool(keep_errors))
        try:
            values = await joint
        finally:
            late = [child for child in children if not child.done()]
            if late and joint._cancel_requested and self.departs('gather'):
                await asyncio.gather(*late, return_exceptions=True)
        self.note(me, 'all' + ''.join(map(outcome, values)))

    def execute(self, line):
        self.spawn(0, parse(line))
        self.loop.run_forever()                         # until nothing can happen any more
        # In creation order; asyncio.run would cancel them in the order of a set.
        while any([task.ask() for task in self.tasks.values()]):
            self.loop.run_forever()
        for ident, task in self.tasks.items():
            self.note(ident, 'end' + ('C' if task.cancelled() else outcome(task.exception())))
        self.loop.close()
        return self.trace
