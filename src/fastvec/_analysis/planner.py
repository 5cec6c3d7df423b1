"""Decides which stages run natively. A user-defined callable replaces as few as possible."""

import codecs
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from .._input.documents import TOKEN_LIST_TYPES
from .._utils.typing import DocumentTransform
from .normalization import ACCENT_STRIPPERS, FunctionChain, TextNormalizer
from .plan import AnalysisPlan
from .stemming import StemmerParameter
from .stop_words import WORD_COLLECTIONS
from .token_pattern import CharacterRunPattern, CjkTokenizer, PatternTokenizer

# No document has more units than this, so a larger n changes nothing.
_MAX_N = 1 << 31


class AnalyzerConfig(NamedTuple):
    """An estimator's stages as Python callables, in the order in which they run."""

    input: str
    encoding: str
    decode: DocumentTransform
    decode_bytes: DocumentTransform
    preprocess: DocumentTransform
    analyzer: str
    tokenize: DocumentTransform | None
    stop_words: Collection[str] | None
    stemmer: StemmerParameter | None
    ngram_range: tuple[int, int]
    has_custom_tokenizer: bool


def create_python_plan(analyze: DocumentTransform, reason: str) -> AnalysisPlan:
    """Return the plan that runs the whole analyzer in Python."""
    reasons = (("analysis", reason), ("counting", None))
    return AnalysisPlan(tokenize=FunctionChain([analyze, _to_list]), python_reasons=reasons)


def has_string_stop_words(config: AnalyzerConfig) -> bool:
    words = config.stop_words
    return words is None or (
        isinstance(words, WORD_COLLECTIONS) and all(isinstance(word, str) for word in words)
    )


def create_plan(config: AnalyzerConfig) -> AnalysisPlan:
    decode, preprocess, tokenize = config.decode, config.preprocess, config.tokenize
    pattern, normalizer = _get_native_pattern(tokenize), _get_native_normalizer(preprocess)
    has_custom_tokenizer = config.has_custom_tokenizer and not pattern
    min_n, max_n = (min(int(n), _MAX_N) for n in config.ngram_range)
    plan = AnalysisPlan(
        accepts_token_lists=tokenize is not None and not has_custom_tokenizer,
        is_idempotent_on_terms=bool(normalizer)
        and bool(
            tokenize is None
            or pattern
            or (
                isinstance(tokenize, PatternTokenizer)
                and not has_custom_tokenizer
                and not tokenize.needs_context
            )
        ),
        decode=config.decode_bytes,
        bytes_are_utf8=_is_utf8(config.encoding),
        normalizer=normalizer or TextNormalizer(),
        analyzer=config.analyzer,
        pattern=pattern,
        bigram_rule=getattr(tokenize, "bigram_rule", None) if pattern else None,
        stop_words=frozenset(config.stop_words or ()),
        stemmer=config.stemmer,
        min_n=min_n,
        max_n=max_n,
        python_reasons=_explain_stages(config, max_n),
    )
    if tokenize is not None and has_custom_tokenizer:
        return replace(plan, tokenize=FunctionChain([decode, preprocess, tokenize, _to_list]))
    if not normalizer:
        plan = replace(plan, prepare=FunctionChain([decode, preprocess, _check_preprocessed]))
    elif decode is not config.decode_bytes or config.input != "content":
        plan = replace(plan, prepare=decode)
    if tokenize is not None and not pattern:
        steps = [None if plan.prepare else decode, normalizer, tokenize]
        plan = replace(plan, tokenize=FunctionChain(step for step in steps if step is not None))
    return plan


def _explain_stages(config: AnalyzerConfig, max_n: int) -> tuple[tuple[str, str | None], ...]:
    reasons: dict[str, str | None] = {"decoding": None, "preprocessing": None}
    if config.tokenize is not None:
        reasons["tokenizing"] = None
        if not _get_native_pattern(config.tokenize):
            reasons["preprocessing"] = "tokenizing runs there"
            reasons["tokenizing"] = "token_pattern is not a run of one character class"
            if config.has_custom_tokenizer:
                reasons["tokenizing"] = "the tokenizer is user-defined"
            elif isinstance(config.tokenize, CjkTokenizer):
                reasons["tokenizing"] = (
                    r"tokenizer='cjk' has a token_pattern that is not a run of \w"
                )
    if not _get_native_normalizer(config.preprocess):
        reasons["preprocessing"] = "the preprocessor or strip_accents is user-defined"
    if config.decode is not config.decode_bytes:
        reasons["decoding"] = "decode is overridden"
    elif config.input != "content":
        reasons["decoding"] = f"input={config.input!r}"
    elif reasons["preprocessing"]:
        reasons["decoding"] = "preprocessing runs there"
    if config.stop_words:
        reasons["stop words"] = None
    if config.stemmer is not None:
        reasons["stemming"] = "the stemmer is a Python object; its results are cached"
    if max_n > 1 or config.analyzer != "word":
        reasons["n-grams"] = None
    return (*reasons.items(), ("counting", None))


def _get_native_normalizer(preprocess: DocumentTransform) -> TextNormalizer | None:
    if not isinstance(preprocess, TextNormalizer):
        return None
    return preprocess if preprocess.strip_accents in (None, *ACCENT_STRIPPERS.values()) else None


def _get_native_pattern(tokenize: DocumentTransform | None) -> CharacterRunPattern | None:
    if isinstance(tokenize, CjkTokenizer):
        pattern = _get_native_pattern(tokenize.others)
        return pattern if pattern and pattern.members.is_word_class else None
    return tokenize.run if isinstance(tokenize, PatternTokenizer) else None


def _is_utf8(encoding: str) -> bool:
    try:
        return codecs.lookup(encoding).name == "utf-8"
    except LookupError:  # An unknown encoding is an error only if a document is bytes.
        return False


def _to_list(tokens: Any) -> list[Any]:
    """Run a generator now, so that a failure can name its document."""
    return tokens if type(tokens) is list else list(tokens)


def _check_preprocessed(text: Any) -> Any:
    if not isinstance(text, (str, *TOKEN_LIST_TYPES)):
        raise TypeError(f"the preprocessor must return a str, not {type(text).__name__}")
    return text
