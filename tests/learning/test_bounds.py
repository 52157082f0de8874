import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from replygate.core.policy.bounds import meets, reviews_needed, standing_bound, turned_bad, upper_bound

examples = settings(max_examples=60)


@examples
@given(st.integers(0, 50_000), st.integers(0, 2000))
def test_it_bounds_the_rate_from_above_and_moves_with_each_review(right, wrong):
    bound = upper_bound(right + wrong, wrong)
    assert wrong / max(right + wrong, 1) <= bound <= 1
    assert upper_bound(right + wrong + 1, wrong) <= bound + 1e-8
    assert upper_bound(right + wrong + 1, wrong + 1) >= bound - 1e-8


@examples
@given(st.lists(st.sampled_from([False] * 9 + [True]), max_size=200))
def test_it_never_stands_below_every_bound_so_far_or_below_the_rate_seen(were_wrong):
    so_far = [upper_bound(count, sum(were_wrong[:count])) for count in range(len(were_wrong) + 1)]
    assert max(min(so_far), sum(were_wrong) / max(len(were_wrong), 1)) <= standing_bound(were_wrong) <= so_far[-1]


def test_it_seldom_certifies_a_stream_over_budget_however_often_it_looks():
    streams = (np.random.default_rng(1).random((300, 600)) < 0.101).cumsum(axis=1).tolist()
    certified = sum(any(meets(at, wrong, 0.1) for at, wrong in enumerate(stream, 1)) for stream in streams)
    assert 0 < certified <= 18


def test_it_forecasts_the_reviews_that_are_still_needed():
    more = reviews_needed(100, 0, 0.02)
    assert upper_bound(100 + more, 0) <= 0.02 < upper_bound(99 + more, 0)
    assert reviews_needed(100, 3, 0.02) is None


def test_it_raises_the_alarm_as_soon_after_a_long_good_record_as_after_a_short_one():
    assert turned_bad([False] * 10_000 + [True] * 4, 0.02) == turned_bad([True] * 4, 0.02) == (4, 4)
    assert turned_bad(([False] * 199 + [True]) * 20, 0.02) is None
