"""The quicker ways give what Ansible's own give."""

from contextlib import contextmanager, suppress

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.base import FieldAttributeBase
from ansible.playbook.block import Block
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task
from ansible.plugins import loader
from ansible.template import Templar
from hypothesis import given
from hypothesis import strategies as st
from jinja2.filters import FILTERS
from jinja2.tests import TESTS

from ansible_operator.plugins.seams import all_or_none
from ansible_operator.plugins.speedups import walks
from ansible_operator.plugins.trust import as_templates, as_text

WORDS = st.sampled_from(
    ["", "a", "{", "{ a }", "{{ a }}\n", "{{ none }}", "{# b #}", "{% if a %}c{% endif %}", "[[ a ]]"]
)
HEADED = WORDS.map("#jinja2:variable_start_string:'[[',variable_end_string:']]'\n{}".format)
LEAVES = st.none() | st.booleans() | st.integers() | (WORDS | HEADED).map(as_templates) | WORDS.map(as_text)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(WORDS, inner)
)


@contextmanager
def installed():
    with suppress(StopIteration), all_or_none():
        walks.install()
        yield
        raise StopIteration  # takes the hooks out again


@pytest.fixture(scope="module", autouse=True)
def collections():
    loader.init_plugin_loader([])


@given(VALUES, st.booleans())
def test_templating(value, keeps_newlines):
    def templated():
        templar = Templar(DataLoader(), variables={"a": 1})
        result = templar.template(value, preserve_trailing_newlines=keeps_newlines)
        return result, repr(types_in(result))

    expected = templated()
    with installed():
        assert templated() == expected


def types_in(value):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return type(value), [types_in(item) for item in inner]


@pytest.mark.parametrize("kind", [Task, Block, PlayContext])
def test_copying(kind):
    part = kind()
    part.vars, part.name, part._ds, part._finalized, part._squashed = {"a": [1]}, "a", {"b": 1}, True, True
    part._loader, part._origin = DataLoader(), None
    twin = walks.copy_fields(part)
    expected = vars(FieldAttributeBase.copy(part))
    assert {name: vars(twin)[name] for name in expected} == expected
    assert twin._vars is not part._vars and twin._vars["a"] is part._vars["a"]


def test_finding_jinjas_own_filters_and_tests():
    def found():
        pairs = [(loader.filter_loader, FILTERS), (loader.test_loader, TESTS)]
        return [
            [name for name in names if name.isidentifier() and plugins.get(name)] for plugins, names in pairs
        ]

    expected = found()
    with installed():
        assert found() == expected
    assert "random" in expected[0] and "upper" not in expected[0]
