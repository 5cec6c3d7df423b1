import random
from collections import Counter

import numpy as np
import pytest
from helpers.corpora import load_stdlib_paragraphs
from helpers.random_inputs import generate_documents

from fastvec import CountVectorizer
from fastvec._model.non_string_features import NonStringFeatures
from fastvec._model.statistics import merge_statistics
from fastvec._model.vocabulary import materialize_terms
from fastvec._pipeline.fit.statistics import compute_statistics
from fastvec._pipeline.transform.column_mappers import VocabularyMapper
from fastvec._pipeline.transform.documents import count_rows
from fastvec._utils.thread_pool import ThreadPool

NGRAM_RANGES = [(1, 1), (1, 2), (2, 4)]


@pytest.mark.parametrize("ngram_range", NGRAM_RANGES)
@pytest.mark.parametrize("seed", range(20))
def test_merged_statistics_match_reference_counts(seed, ngram_range):
    rng = random.Random(seed)
    vectorizer, documents = CountVectorizer(ngram_range=ngram_range), generate_documents(rng)
    split_index = rng.randint(0, len(documents))
    with ThreadPool(2) as pool:
        first, second = (
            compute_statistics(vectorizer._open_corpus(partition), None, pool)[0]
            for partition in (documents[:split_index], documents[split_index:])
        )
        merged = merge_statistics(first, second, pool)
    nodes = np.arange(merged.first_term_node, len(merged.trie), dtype=np.uint32)
    terms = materialize_terms(merged.trie, nodes, NonStringFeatures())

    analyzed = [*map(vectorizer.build_analyzer(), documents)]
    term_frequencies = Counter(term for document_terms in analyzed for term in document_terms)
    document_frequencies = Counter(
        term for document_terms in analyzed for term in set(document_terms)
    )
    assert dict(zip(terms, merged.frequencies[nodes].tolist(), strict=True)) == {
        term: [document_frequencies[term], term_frequencies[term]] for term in term_frequencies
    }
    assert (merged.document_count, merged.total_length) == (
        len(documents),
        term_frequencies.total(),
    )


@pytest.mark.parametrize("ngram_range", NGRAM_RANGES)
def test_row_lengths_are_counted_before_pruning(ngram_range):
    documents = load_stdlib_paragraphs()[:300]
    vectorizer = CountVectorizer(ngram_range=ngram_range, max_features=5).fit(documents)
    _, vocabulary = vectorizer._get_model()
    with ThreadPool(2) as pool:
        chunks = count_rows(vectorizer._open_corpus(documents), VocabularyMapper(vocabulary), pool)
    lengths = np.concatenate([chunk.lengths for chunk in chunks])
    assert lengths.tolist() == [len(vectorizer.build_analyzer()(text)) for text in documents]


def test_pruned_trie_contains_only_selected_terms_and_prefixes():
    vectorizer = CountVectorizer(ngram_range=(2, 2), max_features=10).fit(load_stdlib_paragraphs())
    _, vocabulary = vectorizer._get_model()
    assert len(vocabulary.trie) <= 30
