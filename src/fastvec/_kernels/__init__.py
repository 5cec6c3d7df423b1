"""The performance-critical loops, in Cython. This package imports nothing else from fastvec.

The calling thread collects documents into chunks (`input`). A worker releases the GIL and reads a
chunk through its own chain of stages (`analysis`), one cache-sized block at a time:

    readers -> tokenizer -> token_filters -> ngrams -> a consumer

The consumers are `term_accumulator`, which assigns term ids and accumulates frequencies,
`term_lookup`, which applies a vocabulary, and `feature_hasher`. After accumulation, `word_sort`
sorts the words, `ngram_sort` assigns n-gram ids, and `trie_merge` merges batches.
`word_table` and `ngram_table` are the hash tables, and `frequency_counter` holds the frequencies.
`csr_builder` builds sorted CSR rows, and `weighting` scales them.

`embeddings` trains, parses, pools and ranks word vectors. `core` and `simd` serve all the others.

Kernels do not validate ids and offsets, which come from other kernels or from Python code that has
validated them.
"""
