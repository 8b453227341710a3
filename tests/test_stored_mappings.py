"""Finding one column's mappings in their stored text gives what decoding them all does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineage_gql.graph.mappings import StoredMappings, Wanted, mappings_json
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import Direction, Transformation

names = st.text("aA.[],*", min_size=1, max_size=3) | st.sampled_from(["a", "A.a", 'a"', "a\\", "É", "K", '["a"'])
mappings = st.builds(ColumnMapping, names, st.none() | names, names)


@given(st.lists(mappings, max_size=5), names, st.sampled_from(Direction))
def test_the_wanted_mappings_are_found(stored, column, direction):
    name = column.lower()
    ends = [(m, m.source_column if direction is Direction.DOWNSTREAM else m.destination_column) for m in stored]
    expected = [m for m, end in ends if end is None or end.lower() == name or end.lower().startswith(f"{name}.")]
    wanted = Wanted(frozenset([name]), (f"{name}.",))
    assert StoredMappings(mappings_json(stored)).starting_at(wanted, direction) == expected


@pytest.mark.parametrize(
    ("text", "how", "is_copy", "role"),
    [
        ("DIRECT_COPY", Transformation.DIRECT_COPY, True, "VALUE"),
        ("RENAME", Transformation.RENAME, True, "VALUE"),
        ("INDIRECT", Transformation.INDIRECT, False, "ROWS"),
        ("UNUSED", Transformation.UNUSED, False, "NAMED"),
        ("unused, I think", Transformation.EXPRESSION, False, "VALUE"),
    ],
)
def test_free_text_is_an_expression_unless_it_is_one_of_our_words(text, how, is_copy, role):
    mapping = ColumnMapping.of("a", "b", text)
    assert (mapping.how, mapping.is_copy, mapping.role) == (how, is_copy, role)
