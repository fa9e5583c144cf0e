import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsers import SEEDS, check


@pytest.mark.parametrize("seed", SEEDS, ids=["mjpeg", "visca", "sony", "vapix"])
@given(st.integers(2, 120), st.integers(0, 4), st.binary(max_size=6))
def test_a_damaged_reply_keeps_every_parsers_promises(seed, at, lost, noise):
    check(seed[:at] + noise + seed[at + lost :])
