"""Draw the README's chart from the tables of the benchmark page."""

import re
import sys
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

JOB_LABELS = {
    "tfidf-words": "TF-IDF of words",
    "tfidf-bigrams": "with bigrams",
    "tfidf-char": "character n-grams",
    "hashing-words": "hashing",
    "bm25": "BM25, against bm25s",
    "word2vec-skip-gram": "skip-gram, against gensim",
}


def parse_figures(page, name):
    """Return the two-thread speedup and the times in the table row of the job `name`."""
    match = re.search(rf"^\| `{name}` \| ([^|]+ → [^|]+) \|.* ([\d.]+)x \|", page, re.MULTILINE)
    if match is None:
        sys.exit(f"the page has no table row with times and a speedup for {name!r}")
    return float(match[2]), match[1]


def main(page_path, output_path):
    page = Path(page_path).read_text("utf-8")
    figures = [parse_figures(page, name) for name in JOB_LABELS]
    speedups = [speedup for speedup, _ in figures]
    labels = [f"{speedup:.0f}x   {times}" for speedup, times in figures]
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastvec"}):
        figure = Figure(figsize=(7.5, 2.3), layout="constrained")
        axes = figure.subplots()
        bars = axes.barh(list(JOB_LABELS.values()), speedups, color="#2b6cb0")
        axes.bar_label(bars, labels, padding=5)
        axes.set(xlim=(0, 1.45 * max(speedups)), xticks=[], frame_on=False)
        axes.set_title("Times faster than scikit-learn, on two cores", loc="left")
        axes.tick_params(left=False)
        axes.invert_yaxis()
        figure.savefig(output_path, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
