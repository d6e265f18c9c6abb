"""The queue's order of work, seen from the steps that it asks of the real model."""

import asyncio
from types import SimpleNamespace

import pytest
from asking import LONG_TEXT
from fastapi import HTTPException
from running import NOTICE, library

from kse_edge.runtime.server import fair_queue, limits
from kse_edge.runtime.server.jobs import Progress
from kse_edge.runtime.server.schemas import ExtractRequest


class Watched:
    """The shared extractor, a window at a time. It notes whose window each step scored."""

    threads = 1

    def __init__(self):
        self.steps, self.started, self.sizes = [], [], []

    def start(self, request):
        self.started.append(len(request.document.text))
        return library().start(request)

    def step(self, tasks, tokens):
        self.steps.append(next(task.chars for task in tasks if not task.is_done))
        self.sizes.append(tokens)
        library().step(tasks, 1)


def run(queue, text, write=lambda job, outcomes: outcomes[0]):
    return asyncio.create_task(queue.run(ExtractRequest(text=text).job(), write, Progress()))


def queue_test(test):
    async def scenario():
        watched = Watched()
        await asyncio.wait_for(test(fair_queue.FairQueue(watched), watched), 120)

    return lambda: asyncio.run(scenario())


async def first_step(watched):
    while not watched.steps:
        await asyncio.sleep(0.001)


@queue_test
async def test_short_texts_and_the_oldest_take_turns(queue, watched):
    long = run(queue, LONG_TEXT)
    await first_step(watched)
    begun = len(watched.steps)
    rankings = await asyncio.gather(*(run(queue, NOTICE) for _ in range(3)))
    assert [ranking.text for ranking in rankings] == [NOTICE] * 3
    assert not long.done()
    first = watched.steps.index(len(NOTICE))
    assert first <= begun + 1
    assert watched.steps[first : first + 4] == [len(NOTICE), len(LONG_TEXT)] * 2
    assert (await long).text == LONG_TEXT


@queue_test
async def test_a_withdrawn_request_gets_no_further_step(queue, watched):
    written = []
    long = run(queue, LONG_TEXT, lambda *answer: written.append(answer))
    await first_step(watched)
    long.cancel()
    await asyncio.wait([long])
    begun = len(watched.steps)
    await run(queue, NOTICE)
    await asyncio.sleep(0.1)
    assert (watched.steps[begun:], written) == ([len(NOTICE)], [])


@queue_test
async def test_a_full_queue_of_long_texts_refuses_more_and_lets_short_ones_pass(queue, watched):
    text = LONG_TEXT * 8
    waiting = [run(queue, text) for _ in range(limits.MAX_QUEUED_REQUESTS + 1)]
    with pytest.raises(HTTPException, match="503"):
        await run(queue, text)
    assert (await run(queue, NOTICE)).text == NOTICE
    await first_step(watched)
    assert watched.started.count(len(text)) <= 1  # the others hold no tokens yet
    assert all(each.cancel() for each in waiting)


@queue_test
async def test_a_crash_leaves_no_client_waiting(queue, watched):
    watched.step = lambda *_: 1 / 0
    outcomes = await asyncio.gather(run(queue, NOTICE), run(queue, ""), return_exceptions=True)
    assert [type(each) for each in outcomes] == [ZeroDivisionError] * 2
    del watched.step
    assert (await run(queue, NOTICE)).text == NOTICE


def step_sizes(monkeypatch, texts, tokens_a_second):
    """The tokens that each step is given, by a clock on which the model has this speed."""
    watched = Watched()
    clock = SimpleNamespace(perf_counter=lambda: sum(watched.sizes) / tokens_a_second)
    monkeypatch.setattr(fair_queue, "time", clock)

    async def scenario():
        queue = fair_queue.FairQueue(watched)
        await asyncio.gather(*(run(queue, text) for text in texts))

    asyncio.run(scenario())
    return watched.sizes


@pytest.mark.parametrize("speed", [500, 4000])
@pytest.mark.full
def test_steps_follow_the_models_speed(monkeypatch, speed):
    assert step_sizes(monkeypatch, [LONG_TEXT], speed)[-1] == pytest.approx(0.3 * speed, abs=5)


@pytest.mark.parametrize("text", [NOTICE, LONG_TEXT], ids=["short", "medium"])
def test_a_crowd_gets_longer_steps(monkeypatch, text):
    first, *_, last = step_sizes(monkeypatch, [text] * 4, 1000)
    assert (first, last) == pytest.approx((700, 300), abs=10)
