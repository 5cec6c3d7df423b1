"""Any bytes, in a list or an Arrow array, produce the Python analyzer's terms or its error."""

import pyarrow as pa
import pytest
from analyzers import analyze_in_python, assert_counts, generate_text_seeds, parse_input

from fastvec import CountVectorizer

ARROW_TYPES = [None, None, pa.binary(), pa.binary_view()]

generate_seeds = generate_text_seeds


def check_input(data):
    options, raw = parse_input(data)
    documents = pa.array(raw, arrow_type) if (arrow_type := ARROW_TYPES[len(data) % 4]) else raw
    try:
        terms = analyze_in_python(options, raw)
    except UnicodeDecodeError as expected:
        assert_same_decode_error(options, documents, expected)
    else:
        assert_counts(options, documents, terms)


def assert_same_decode_error(options, documents, expected):
    with pytest.raises(UnicodeDecodeError) as raised:
        CountVectorizer(**options).fit(documents)
    assert (raised.value.object, raised.value.start) == (expected.object, expected.start)
