"""Input for property tests."""

from hypothesis import strategies as st


def soup(*pieces):
    """These pieces in any order, with a little arbitrary text among them."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=25).map("".join)
