"""As RLIMIT_AS increases, a call raises MemoryError until it returns the correct result."""

import subprocess
import sys

import pytest

PROGRAM = """
import pickle, resource, sys
import numpy as np
from fastvec import *

documents = [" ".join(f"é{i}x{j}" for j in range(300)) for i in range(1000)]
path = sys.argv[1]
exec(sys.argv[2])
call = compile(sys.argv[3], "call", "eval")
used_bytes = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
_, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
for failure_count in range(200):
    soft_limit = used_bytes + int(1.25**failure_count * 2**18)
    resource.setrlimit(resource.RLIMIT_AS, (soft_limit, hard_limit))
    try:
        result = eval(call)
        break
    except MemoryError:
        pass
resource.setrlimit(resource.RLIMIT_AS, (hard_limit, hard_limit))
print(failure_count, pickle.dumps(result) == pickle.dumps(eval(call)))
"""

CALLS = {
    "fit": ("", "CountVectorizer(stemmer=str.upper, n_jobs=2).fit(documents).vocabulary_"),
    "transform": ("model = BM25Vectorizer(n_jobs=1).fit(documents)", "model.transform(documents)"),
    "characters": ("", "TfidfVectorizer(analyzer='char', n_jobs=2).fit_transform(documents)"),
    "hashing": ("", "HashingVectorizer(ngram_range=(1, 9), n_jobs=2).transform(documents)"),
    "encoding": ("", "TokenEncoder(n_jobs=2).fit_transform(documents)"),
    "training": ("", "Word2Vec(min_count=1, n_jobs=1).fit(documents[:100]).wv.vectors"),
    "model file": ("TfidfVectorizer(n_jobs=1).fit(documents).save(path)", "load(path).vocabulary_"),
    "vector file": (
        "open(path, 'w').write(''.join(f'w{i}' + ' 1' * 500 + '\\n' for i in range(9000)))",
        "WordVectors.load(path).vectors",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
@pytest.mark.parametrize("name", CALLS)
def test_call_raises_memory_error_or_returns_correct_result(name, tmp_path):
    command = [sys.executable, "-c", PROGRAM, tmp_path / "file", *CALLS[name]]
    failure_count, is_correct = subprocess.check_output(command, text=True, timeout=300).split()
    assert int(failure_count) > 0
    assert is_correct == "True"
