"""Shared by the two text targets: option parsing, and comparison with the Python analyzer."""

import random
from collections import Counter
from functools import cache
from itertools import pairwise

from helpers.random_inputs import RUN_PATTERNS, generate_documents

from fastvec import CountVectorizer, HashingVectorizer
from fastvec._analysis import plan
from fastvec._kernels.simd import dispatch

# The option combinations outnumber the entries of the character table cache.
plan.get_character_table = cache(plan.get_character_table.__wrapped__)

# One input byte selects one option, so that a mutation changes a single option.
CHOICES = {
    "instruction_set": dispatch.list_instruction_sets(),
    "block_size": [1 << 15, 90, 1],
    "analyzer": ["word", "word", "word", "char", "char_wb"],
    "token_pattern": RUN_PATTERNS[:2] * 6 + RUN_PATTERNS,
    "tokenizer": [None, None, "cjk"],
    "lowercase": [True, False],
    "strip_accents": [None, None, "ascii", "unicode"],
    "unicode": ["full", "full", "nfc", "sklearn"],
    "ngram_range": [(1, 1), (1, 1), (1, 2), (2, 3)],
    "stop_words": [None, None, ["ab", "the", "é"]],
    "decode_error": ["strict", "replace", "ignore"],
}
DOCUMENT_END = b"\x1e"


def generate_text_seeds():
    for seed in range(100):
        rng = random.Random(seed)
        documents = [
            document[:40].encode() for document in generate_documents(rng, max_document_count=4)
        ]
        yield rng.randbytes(len(CHOICES)) + DOCUMENT_END.join(documents)


def parse_input(data):
    """Set the instruction set and block size from `data`; return its options and raw documents."""
    selectors = zip(CHOICES.items(), data.ljust(len(CHOICES), b"\0"), strict=False)
    options = {name: values[byte % len(values)] for (name, values), byte in selectors}
    dispatch.set_instruction_set(options.pop("instruction_set"))
    plan.BLOCK_SIZE = options.pop("block_size")
    return options, data[len(CHOICES) :].split(DOCUMENT_END)


def analyze_in_python(options, documents):
    return list(map(CountVectorizer(**options).build_analyzer(), documents))


def assert_counts(options, documents, terms):
    """The native stages must produce `terms`, which has one list per document."""
    if not any(terms):  # `fit` would reject an empty vocabulary.
        assert HashingVectorizer(**options).transform(documents).nnz == 0
        return
    vectorizer = CountVectorizer(**options)
    X = vectorizer.fit_transform(documents)
    names = vectorizer.get_feature_names_out()
    assert names.tolist() == sorted(set().union(*terms))
    entries = list(zip(names[X.indices], X.data.tolist(), strict=True))
    rows = [dict(entries[start:stop]) for start, stop in pairwise(X.indptr.tolist())]
    assert rows == list(map(Counter, terms))
