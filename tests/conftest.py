import pytest

from fastvec._analysis import plan
from fastvec._kernels.simd import dispatch
from fastvec._model import trie, word_sort
from fastvec._pipeline.fit import accumulation, ngram_sort


@pytest.fixture(params=dispatch.list_instruction_sets())
def instruction_set(request):
    original = dispatch.get_instruction_set()
    dispatch.set_instruction_set(request.param)
    yield request.param
    dispatch.set_instruction_set(original)


@pytest.fixture(scope="session")
def gensim():
    """The baseline library for word vectors. `make .venv/gensim` builds it."""
    pytest.importorskip("gensim.test.utils")
    return pytest.importorskip("gensim")


@pytest.fixture(scope="session")
def datapath(gensim):
    """Return a function that locates a gensim test data file by name."""
    return gensim.test.utils.datapath


@pytest.fixture
def small_chunk_sizes(monkeypatch):
    """Make a few short documents cross block, chunk, task and batch boundaries."""
    monkeypatch.setattr(plan, "CHUNK_SIZE", 400)
    monkeypatch.setattr(plan, "BLOCK_SIZE", 90)
    monkeypatch.setattr(accumulation, "MAX_TABLE_WORDS", 10)
    monkeypatch.setattr(accumulation, "MAX_SEQUENCE_WORDS", 40)
    monkeypatch.setattr(word_sort, "MIN_RANGE_SIZE", 4)
    monkeypatch.setattr(ngram_sort, "SORT_TASK_SIZE", 8)
    monkeypatch.setattr(trie, "RANK_TASK_SIZE", 10)
    monkeypatch.setattr(trie, "MERGE_TASK_SIZE", 10)
