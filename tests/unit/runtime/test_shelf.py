"""The memory in which forks share compiled templates gives a key's own value, or none."""

from hypothesis import given
from hypothesis import strategies as st

from ansible_operator.plugins.speedups.shelf import Shelf

ENTRIES = st.dictionaries(st.binary(max_size=4), st.binary(max_size=40), max_size=30)


@given(ENTRIES)
def test_all_is_kept_while_there_is_room(entries):
    shelf = Shelf(size=2000)
    for key, value in entries.items():
        shelf.put(key, value)
    assert {key: shelf.get(key) for key in entries} == entries
    assert shelf.get(b"absent") is None


@given(ENTRIES, st.lists(st.tuples(st.integers(8, 400), st.integers(0, 255)), max_size=8))
def test_a_full_or_torn_shelf_gives_no_wrong_value(entries, tears):
    shelf = Shelf(size=200, slots=8)
    for key, value in entries.items():
        shelf.put(key, value)
    for place, byte in tears:
        shelf._memory[place] = byte
    assert all(shelf.get(key) in (value, None) for key, value in entries.items())
