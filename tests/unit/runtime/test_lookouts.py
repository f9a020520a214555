"""When a command that is kept running starts a run. Its lines are simulated; tests/node has real ones."""

import asyncio

from ansible_operator.base.lookout import Lookout
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.lookouts import Lookouts

LOOKOUT = Lookout("pod", "container", ("check",), period=1)


class Scripted(Lookouts):
    def __init__(self):
        self.lines, self.news, self.running = asyncio.Queue(), [], 0
        super().__init__(None, None, self.news.append)

    async def _lines(self, lookout):
        self.running += 1
        try:
            while isinstance(line := await self.lines.get(), str):
                yield line
            raise line
        finally:
            self.running -= 1

    async def say(self, *lines):
        for line in lines:
            self.lines.put_nowait(line)
        await asyncio.sleep(0.01)

    async def run(self, patience=0):
        self.begin_run()
        answer = await self.ask(LOOKOUT, "well", patience)
        self.end_run()
        return answer


def test_only_another_answer_starts_a_run_and_a_run_that_does_not_ask_ends_the_command():
    async def story():
        lookouts = Scripted()
        assert await lookouts.run() == "well"
        await lookouts.say("well", "well")
        assert not lookouts.news
        await lookouts.say("ill", "ill")
        assert len(lookouts.news) == 1 and await lookouts.run() == "ill" and lookouts.running == 1
        lookouts.begin_run()
        await lookouts.ask(LOOKOUT, "well", 0)
        await lookouts.say("well")
        assert len(lookouts.news) == 1
        lookouts.end_run()
        assert len(lookouts.news) == 2
        lookouts.begin_run(), lookouts.end_run()
        await lookouts.say()
        assert not lookouts.running

    asyncio.run(story())


def test_a_run_can_wait_for_the_first_answer_but_not_for_a_command_that_cannot_run():
    async def story():
        for first, answer in (("ill", "ill"), (ApiError(403, "forbidden"), "well")):
            lookouts = Scripted()
            asyncio.get_running_loop().call_later(0.02, lookouts.lines.put_nowait, first)
            async with asyncio.timeout(5):
                assert await lookouts.run(patience=30) == answer and not lookouts.news

    asyncio.run(story())
