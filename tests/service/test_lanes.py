import asyncio

import pytest

from service.api.lanes import Carpool, Queue
from service.domain.errors import BusyError


def ride(requests, work, capacity=100):
    async def together():
        carpool = Carpool(Queue("crops", capacity), work)
        first = await asyncio.gather(*map(carpool.run, requests), return_exceptions=True)
        return first, await carpool.run([7])

    return asyncio.run(together())


def test_waiting_requests_share_a_call_and_each_gets_its_own_results():
    calls = []
    results = ride([[1], [2, 3], [4]], lambda items: calls.append(items) or [-i for i in items])
    assert results == ([[-1], [-2, -3], [-4]], [-7])
    assert calls == [[1, 2, 3, 4], [7]]


def test_a_failure_reaches_every_rider_and_no_later_request():
    failed, later = ride([[0], [2]], lambda items: [7 / item for item in items])
    assert [type(error) for error in failed] == [ZeroDivisionError] * 2
    assert later == pytest.approx([1])


def test_a_full_lane_refuses_until_it_has_room():
    (first, second), later = ride([[1, 2], [3]], list, capacity=2)
    assert (first, type(second), later) == ([1, 2], BusyError, [7])
