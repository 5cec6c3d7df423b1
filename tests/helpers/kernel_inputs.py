"""Builds the inputs of the kernels and decodes their outputs, without the Python pipeline."""

from collections import Counter
from itertools import accumulate, pairwise

import numpy as np

from fastvec._kernels.analysis.character_table import CharacterTable
from fastvec._kernels.analysis.readers import TextReader
from fastvec._kernels.input.chunks import TextChunk
from fastvec._kernels.vocabulary.frequency_counter import FrequencyTotals
from fastvec._kernels.vocabulary.term_accumulator import TermAccumulator
from fastvec._kernels.vocabulary.word_table import WordTable

INVALID_ID = 2**32 - 1
UNLIMITED = 1 << 40
# The placeholder bytes for characters outside the token class. UTF-8 never uses them.
OTHER_WORD_CHARACTER, SEPARATOR = b"\xfe", b"\xff"


def compute_offsets(rows):
    return np.array([0, *accumulate(map(len, rows))], np.int64)


def pack_rows(rows, dtype):
    """Return the concatenated values of `rows`, and the row offsets."""
    return np.array([value for row in rows for value in row], dtype), compute_offsets(rows)


def unpack_rows(values, offsets):
    values = values.tolist()
    return [values[start:stop] for start, stop in pairwise(offsets.tolist())]


def pack_words(words):
    return np.frombuffer(b"".join(words), np.uint8).copy(), compute_offsets(words)


def unpack_words(text, offsets):
    return [bytes(row) for row in unpack_rows(text, offsets)]


def list_ngrams(words, n):
    return [tuple(words[start : start + n]) for start in range(len(words) - n + 1)]


def count_frequencies(documents):
    """Map each term to [document frequency, term frequency]."""
    document_counts = Counter(term for terms in documents for term in set(terms))
    term_counts = Counter(term for terms in documents for term in terms)
    return {term: [document_counts[term], count] for term, count in term_counts.items()}


def generate_trie_nodes(rng, words, max_n, document_count):
    """Return the n-grams of random documents, as tuples in node order: by length, then by words."""
    documents = [rng.choices(words, k=rng.randrange(8)) for _ in range(document_count)]
    lengths = range(1, max_n + 1)
    return sort_nodes(
        {ngram for tokens in documents for n in lengths for ngram in list_ngrams(tokens, n)}
    )


def sort_nodes(ngrams):
    return sorted(ngrams, key=lambda ngram: (len(ngram), ngram))


def pack_trie(nodes):
    """Return `text`, `offsets`, `prefixes` and `last_words` for n-gram tuples in node order."""
    node_ids = {ngram: node_id for node_id, ngram in enumerate(nodes)}
    words = [ngram[0] for ngram in nodes if len(ngram) == 1]
    return (
        *pack_words(words),
        np.array([node_ids[ngram[:-1]] for ngram in nodes[len(words) :]], np.uint32),
        np.array([node_ids[ngram[-1:]] for ngram in nodes[len(words) :]], np.uint32),
    )


def encode_utf8(text):
    return text.encode("utf-8", "surrogatepass")


def create_character_table(
    get_flags=lambda _: 0, normalize=encode_utf8, lowercase=False, joins_marks=False
):
    return CharacterTable(get_flags, normalize, lowercase, joins_marks)


IDENTITY_TABLE = create_character_table()


def create_text_reader(table, block_size=1 << 15):
    return TextReader(table, IDENTITY_TABLE, block_size)


def decode_document(document, _index):
    return document.decode(errors="replace") if isinstance(document, bytes) else document


def create_text_chunk(documents):
    chunk = TextChunk(0, UNLIMITED, decode_document)
    assert not chunk.fill(iter(documents), UNLIMITED, True)
    return chunk


def read_tokens(stage, chunk):
    """Return the tokens that `stage` produces for each document of `chunk`, as bytes."""
    table = WordTable()
    ids, offsets, _ = TermAccumulator(stage, table, FrequencyTotals()).count_and_encode(
        chunk, np.zeros
    )
    words = unpack_words(*table.export_words())
    return [[words[word_id] for word_id in row] for row in unpack_rows(ids, offsets)]
