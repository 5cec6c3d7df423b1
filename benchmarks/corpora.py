"""The input of each job: a corpus file, or documents generated from one or from a seed."""

import random
import re
import uuid
from collections import Counter
from functools import cache, partial
from itertools import count, islice

from helpers.corpora import find_corpus, load_corpus, load_stdlib_paragraphs


class MissingCorpusError(Exception):
    """FASTVEC_CORPORA has no file for the corpus."""


def read_corpus(name):
    if find_corpus(name) is None:
        raise MissingCorpusError(f"FASTVEC_CORPORA has no corpus named {name}")
    return load_corpus(name)


def shuffle_paragraphs():
    documents = list(read_corpus("paragraphs"))
    random.Random(0).shuffle(documents)
    return documents


@cache
def build_templates():
    """Return shuffled `paragraphs`, with a NUL after each word that occurs only once."""
    documents = read_corpus("paragraphs")
    pattern = re.compile(r"\w\w+")
    counts = Counter(word for document in documents for word in pattern.findall(document.lower()))

    def mark_word(match):
        return match[0] + "\0" * (counts[match[0].lower()] == 1)

    shuffled = random.Random(0).sample(documents, len(documents))
    return [pattern.sub(mark_word, document) for document in shuffled]


def replicate_paragraphs(document_count, max_length=None):
    """Repeat `paragraphs`, renaming its rarest words in each copy so that the vocabulary grows."""
    documents = (
        template.replace("\0", str(copy_index or ""))[:max_length]
        for copy_index in count()
        for template in build_templates()
    )
    return list(islice(documents, document_count))


def generate_logs():
    rng = random.Random(0)
    return [
        f"2026-03-{rng.randrange(1, 32):02} {rng.choice(['INFO', 'WARN'])} GET /items/"
        f"{rng.randrange(10**8)} request={uuid.UUID(int=rng.getrandbits(128))} "
        f"trace={rng.getrandbits(128):032x} took {rng.randrange(900)}ms"
        for _ in range(100_000)
    ]


def generate_emoji():
    rng = random.Random(0)
    emoji = [*map(chr, range(0x1F600, 0x1F650)), "❤\ufe0f", "👩\u200d💻", "👍🏽"]
    return [
        " ".join(word + rng.choice(emoji) * rng.randrange(3) for word in document.split()[:20])
        for document in read_corpus("paragraphs")[::6]
    ]


def generate_chinese():
    """Return unspaced clauses of random Han words with a Zipf distribution."""
    rng = random.Random(0)
    characters = [chr(0x4E00 + offset) for offset in rng.sample(range(20_000), 4000)]
    words = ["".join(rng.choices(characters, k=rng.choice([1, 2, 2, 3]))) for _ in range(50_000)]
    tokens = iter(rng.choices(words, [1 / rank for rank in range(1, 50_001)], k=2_000_000))
    clauses = iter(lambda: "".join(islice(tokens, rng.randint(2, 7))), "")
    return list(iter(lambda: "，".join(islice(clauses, 8)), ""))


ATYPICAL_CORPORA = {
    "source-code": load_stdlib_paragraphs,
    "logs": generate_logs,
    "single-document": lambda: [" ".join(read_corpus("paragraphs")[::6])],
    "mostly-empty": lambda: [
        document for text in read_corpus("paragraphs")[::60] for document in [text] + [""] * 99
    ],
    "emoji": generate_emoji,
    "chinese": generate_chinese,
}
SHORT_CORPUS_SIZES = {"1": 1, "100": 100, "10k": 10_000, "1m": 1_000_000}
GENERATED_CORPORA = {
    **ATYPICAL_CORPORA,
    # Per-document overhead dominates at 80 characters.
    **{
        f"short-{suffix}": partial(replicate_paragraphs, document_count, max_length=80)
        for suffix, document_count in SHORT_CORPUS_SIZES.items()
    },
    "paragraphs-500k": partial(replicate_paragraphs, 500_000),
    "paragraphs-5m": partial(replicate_paragraphs, 5_000_000),
    "": list,  # For jobs that read no documents.
}


def load_documents(corpus):
    return GENERATED_CORPORA[corpus]() if corpus in GENERATED_CORPORA else read_corpus(corpus)
