"""Errors and warnings that explain why a fit has no terms, or terms that cannot match."""

from dataclasses import replace
from itertools import islice
from weakref import WeakSet

import numpy as np

from ..._analysis.bigrams import LONG_UNSEGMENTED_RUNS
from ..._analysis.plan import AnalysisPlan, BoundAnalyzer
from ..._analysis.token_pattern import is_mark
from ..._kernels.core.strings import unpack_strings
from ..._model.statistics import TermStatistics
from ..._model.vocabulary import Vocabulary
from ..._utils.errors import format_items, warn
from ..corpus_pass import Corpus
from ..transform.column_mappers import VocabularyMapper
from ..transform.csr_assembly import MatrixSpec
from ..transform.documents import transform_documents

# The vocabularies that `warn_split_words` has checked.
_checked_vocabularies = WeakSet[Vocabulary]()


def check_has_terms(plan: AnalysisPlan, statistics: TermStatistics) -> None:
    if statistics.total_length:
        return
    if not statistics.document_count:
        raise ValueError(
            "empty vocabulary: there are no documents. Is the input empty or exhausted?"
        )
    causes, hint = ["are empty"], ""
    if plan.pattern and not statistics.is_from_tokens:
        length = plan.pattern.min_length
        required = {1: "one character", 2: "two characters"}.get(length, f"{length} characters")
        causes.append(f"have no token of {required} or more that matches token_pattern")
        hint = r' To keep single characters, pass token_pattern=r"\w+".' if length > 1 else ""
    elif plan.tokenize:
        causes.append("produce no tokens")
    if plan.stop_words:
        causes.append("contain only stop words")
    if plan.min_n > 1:
        causes.append(f"are too short for n-grams of {plan.min_n}")
    raise ValueError(f"empty vocabulary: the documents {', or '.join(causes)}.{hint}")


def warn_unmatchable_terms(
    lowercase: bool, vocabulary: Vocabulary, analyzer: BoundAnalyzer
) -> None:
    if analyzer.has_token_lists:  # A user's tokens may be anything.
        return
    if analyzer.plan.is_idempotent_on_terms:
        terms = _find_unmatchable_terms(analyzer.plan, vocabulary)
    else:
        terms = [term for term in vocabulary.get_terms() if lowercase and _has_uppercase(term)]
    if terms:
        has_uppercase = lowercase and any(map(_has_uppercase, terms))
        warn(
            ("Upper case characters found in vocabulary while lowercase=True. " * has_uppercase)
            + f"These terms can never match, so their columns stay zero: {format_items(terms)}. "
            "Check lowercase, token_pattern, stop_words and ngram_range."
        )


def warn_split_words(vocabulary: Vocabulary, analyzer: BoundAnalyzer) -> None:
    """Warn once if a vocabulary of segmented words has some that `analyzer` splits into bigrams."""
    is_split = analyzer.plan.bigram_rule is LONG_UNSEGMENTED_RUNS and not analyzer.has_token_lists
    if not is_split or vocabulary in _checked_vocabularies:
        return
    _checked_vocabularies.add(vocabulary)
    text, offsets = vocabulary.trie.text, vocabulary.trie.offsets
    # Every character of a run has three or four bytes in UTF-8.
    character_counts = np.diff(np.flatnonzero(text >= 0xE0).searchsorted(offsets))
    indices = np.flatnonzero(character_counts >= LONG_UNSEGMENTED_RUNS.min_cjk_length).astype(
        np.uint32
    )
    words = unpack_strings(text, offsets, indices, [])
    split_words = (word for word in words if LONG_UNSEGMENTED_RUNS.split_text(word, lambda _: []))
    if examples := list(islice(split_words, 3)):
        warn(
            f"The vocabulary has words such as {format_items(examples)}, which text can never "
            'match, since unicode="full" splits them into bigrams. If the text is already '
            'segmented into words, pass unicode="nfc".'
        )


def _has_uppercase(term: object) -> bool:
    return isinstance(term, str) and term != term.lower()


def _find_unmatchable_terms(plan: AnalysisPlan, vocabulary: Vocabulary) -> list[object]:
    """A term can match only if analyzing it as a document produces it."""
    if callable(plan.stemmer):
        return []
    if plan.stemmer:  # A stem need not be its own stem, and may be a stop word.
        plan = replace(plan, stemmer=None, stop_words=frozenset())
    terms = vocabulary.get_terms()
    texts = [term if isinstance(term, str) else "" for term in terms]
    corpus = Corpus(texts, replace(plan, prepare=None))
    spec = MatrixSpec(len(terms), np.dtype(bool), True, None)
    is_matched = transform_documents(corpus, VocabularyMapper(vocabulary), spec, 1).diagonal()
    columns = np.flatnonzero(~is_matched)
    return [terms[column] for column in columns if not _needs_context(plan, texts[column])]


def _needs_context(plan: AnalysisPlan, term: str) -> bool:
    """A bigram that starts with a spacing mark or is below `min_length` occurs only in a run."""
    rule, pattern = plan.bigram_rule, plan.pattern
    if not (rule and pattern):
        return False
    bigrams = filter(rule.is_bigram, term.split(" "))
    return any(is_mark(bigram[0]) or len(bigram) < pattern.min_length for bigram in bigrams)
