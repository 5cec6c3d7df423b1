"""Train Word2Vec with gensim and with fastvec on two threads, and compare times and scores."""

import argparse
import sys
from functools import partial

import numpy as np
import workloads
from corpora import shuffle_paragraphs
from gensim.models import Word2Vec
from gensim.test.utils import datapath
from jobs import TRAINING_JOBS, select_names
from measurement import (
    format_speedup,
    format_times,
    print_header,
    print_row,
    run_in_new_process,
    time_call,
)

import fastvec

SEEDS = [1, 2, 3]
# The maximum by which fastvec's mean score may be below gensim's.
SCORE_TOLERANCE = 0.015


def score_vectors(vectors):
    return (
        vectors.evaluate_word_analogies(datapath("questions-words.txt"))[0],
        vectors.evaluate_word_pairs(datapath("wordsim353.tsv"))[1].statistic,
        vectors.evaluate_word_pairs(datapath("simlex999.txt"))[1].statistic,
    )


def train_gensim(parameters):
    with workloads.RESOURCES:
        path = workloads.create_temporary_path("tokens.txt")
        lines = (" ".join(workloads.find_words(text.lower())) for text in shuffle_paragraphs())
        path.write_text("\n".join(lines), "utf-8")
        seconds, model = time_call(lambda: Word2Vec(corpus_file=str(path), workers=2, **parameters))
    return seconds, fastvec.WordVectors(model.wv.index_to_key, model.wv.vectors)


def train_fastvec(parameters):
    documents = shuffle_paragraphs()
    seconds, model = time_call(lambda: fastvec.Word2Vec(n_jobs=2, **parameters).fit(documents))
    return seconds, model.wv


def measure_training(train, parameters, seeds):
    """Return the median seconds, the mean scores and the vocabulary over `seeds`."""
    durations, scores = [], []
    for seed in seeds:
        seconds, vectors = train(parameters | {"seed": seed})
        durations.append(seconds)
        scores.append(score_vectors(vectors))
    return np.median(durations), np.mean(scores, axis=0), set(vectors.index_to_key)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", default="all", help="comma-separated names or globs")
    parser.add_argument("--gensim-seeds", type=int, choices=SEEDS, default=len(SEEDS))
    arguments = parser.parse_args()
    names = select_names(arguments.jobs, TRAINING_JOBS)
    violations = []
    print_header("Job", "Peer → fastvec", "2 threads", "Analogies", "WordSim-353", "SimLex-999")
    for name in names:
        parameters, min_speedup = TRAINING_JOBS[name]
        peer_seconds, peer_scores, peer_words = measure_training(
            partial(run_in_new_process, train_gensim), parameters, SEEDS[: arguments.gensim_seeds]
        )
        seconds, scores, words = measure_training(train_fastvec, parameters, SEEDS)
        speedup = peer_seconds / seconds
        score_cells = map("{:.3f} → {:.3f}".format, peer_scores, scores, strict=True)
        print_row(
            f"`{name}`", format_times(peer_seconds, seconds), format_speedup(speedup), *score_cells
        )
        if words != peer_words:
            violations.append(f"{name}: {len(words ^ peer_words)} words are in one vocabulary only")
        if speedup < min_speedup:
            violations.append(f"{name}: speedup {speedup:.2f} < {min_speedup}")
        if not (scores >= peer_scores - SCORE_TOLERANCE).all():
            violations.append(f"{name}: a score is over {SCORE_TOLERANCE} below gensim's")
    if violations:
        sys.exit("\n" + "\n".join(violations))


if __name__ == "__main__":
    main()
