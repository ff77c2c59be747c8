"""An edited file is parsed again from its last tree, and must come out as it would from nothing."""

from hypothesis import given
from hypothesis import strategies as st

from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.parsing import Reparser, parse

BLOCKS = (
    "x = 'é'\n",
    "def f(a):\n    return a\n",
    "class A:\n    '''Doc.\n    '''\n",
    "\n",
    "# Why.\n",
    "y = [\n  1,\n]\n",
)


def shape(tree):
    return str(tree.root_node), [(it.start_point, it.end_point, it.text) for it in tree.root_node.children]


@given(st.lists(st.lists(st.sampled_from(BLOCKS), max_size=6).map("".join), min_size=2, max_size=5))
def test_each_state_parses_as_it_would_alone_and_earlier_trees_stay_as_they_were(texts):
    reparser = Reparser(PYTHON)
    trees = [reparser.parse(text) for text in texts]
    assert list(map(shape, trees)) == [shape(parse(text, PYTHON)) for text in texts]


def test_a_line_that_ends_in_a_dot_stays_apart_while_other_lines_change():
    reparser = Reparser(PYTHON)
    for text in ("a\nb = 1\nc = 1\n", "a.\nb = 1\nc = 1\n", "a.\nb = 1\nc = 2\n"):
        assert reparser.parse(text).root_node.named_child_count == 3
