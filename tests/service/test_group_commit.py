import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from index.descriptors import Descriptors
from service.store import group_commit
from tests.services import eventually


@pytest.fixture
def queued(monkeypatch):
    """Queues requests behind one that is being written. A crop is a number, and 0 is faulty."""
    transactions, release = [], threading.Event()

    def add_crops(_database, store, new, described):
        transactions.append((store, new))
        release.wait(10)
        return [
            value / crop for crop, value in zip(new, described.vectors[:, 0].tolist(), strict=True)
        ]

    def run(*requests):
        commits, results = group_commit.GroupCommit(None, lambda: None), []
        with ThreadPoolExecutor(8) as pool:
            for store, new in [("old", [1]), *requests]:
                described = Descriptors(np.square(new)[:, None], np.empty((len(new), 0, 0)))
                results.append(pool.submit(commits.add, store, new, described))
                eventually(lambda: transactions and len(commits._waiting) == len(results) - 1)
            release.set()
        return results[1:], sorted(transactions[1:])

    monkeypatch.setattr(group_commit, "add_crops", add_crops)
    return run


def test_waiting_requests_of_one_model_share_a_transaction_and_get_their_own_outcomes(queued):
    results, transactions = queued(("old", [2, 3]), ("new", [4]), ("old", [5]))
    assert [result.result() for result in results] == [[2, 3], [4], [5]]
    assert transactions == [("new", [4]), ("old", [2, 3, 5])]


def test_one_requests_fault_fails_no_other(queued):
    (before, faulty, after), _ = queued(("old", [2]), ("old", [0]), ("old", [3]))
    assert (before.result(), type(faulty.exception()), after.result()) == (
        [2],
        ZeroDivisionError,
        [3],
    )
