"""Word2Vec's training loops. Threads update the same matrices without locks."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from ..core.common cimport INVALID_ID, UINT32_MAX, folded_multiply, get_pointer, prefetch
from ..core.common cimport select_u32
from ..core.interrupts cimport check_interrupts
from ..core.memory cimport Buffer
from ..simd.dispatch cimport MAX_INPUTS, MAX_OUTPUTS, ROW_MULTIPLE, SCORE_STRIDE, Primitives
from ..simd.dispatch cimport SgdStep, align_row, get_primitives
from .row_cache cimport RowCache, find_row, get_row_for_update

import numpy as np

cdef enum:
    # How many words ahead rows are prefetched.
    PREFETCH_DISTANCE = 3
    # Loading a negative's row is the most expensive part of a step. So each sample is used for
    # REUSE_COUNT words, REUSE_LAG apart: in different windows, but while the row is in cache.
    REUSE_COUNT = 5
    REUSE_LAG = 13
    RING_SIZE = 64  # Exceeds the distance from the last reuse to the prefetch position.
    # Vector elements processed between interrupt polls: tens of milliseconds.
    INTERRUPT_INTERVAL = 1 << 26

# A step sums its inputs' updates to an output, which overshoots if they are many and large. This
# limit fits the default window in one step at the default learning rate.
cdef float MAX_SUMMED_RATE = 0.251


def compute_padded_size(int64_t size):
    """Return the row width for vectors of `size` elements. The padding must be zero."""
    return (size + ROW_MULTIPLE - 1) // ROW_MULTIPLE * ROW_MULTIPLE


def build_huffman_tree(const int64_t[::1] counts):
    """Return the parent link of each word, then of each inner node. `counts` must be descending.

    A link is `2 * parent + branch`, where `parent` indexes the inner nodes. Those are in descending
    order of weight, so the root is first. Its link is INVALID_ID.
    """
    cdef int64_t inner, child, word_count = counts.shape[0], word = word_count - 1, queue_head = 0
    links = np.full(2 * word_count - 1, INVALID_ID, np.uint32)
    cdef uint32_t[::1] link_view = links
    cdef int64_t[::1] weights = np.zeros(word_count, np.int64)
    # Inner nodes are created in ascending order of weight, so two queues replace a heap.
    for inner in range(word_count - 1):
        for branch in range(2):
            if word >= 0 and (queue_head == inner or counts[word] <= weights[queue_head]):
                child, word = word, word - 1
                weights[inner] += counts[child]
            else:
                weights[inner] += weights[queue_head]
                child, queue_head = 2 * word_count - 2 - queue_head, queue_head + 1
            link_view[child] = 2 * (word_count - 2 - inner) + branch
    return links


def build_alias_table(const double[::1] probabilities):
    """Return Walker's alias table: row i is (threshold, alias).

    A sample is i if 32 random bits are below the threshold, and the alias otherwise.
    """
    cdef int64_t i, small, large = 0, count = probabilities.shape[0]
    table = np.empty((count, 2), np.uint32)
    cdef uint32_t[:, ::1] entries = table
    cdef double[::1] scaled = np.multiply(probabilities, count)
    for i in range(count):
        entries[i, 0], entries[i, 1] = UINT32_MAX, i
    for i in range(count):
        small = i
        while scaled[small] < 1:
            while large < count and scaled[large] < 1:
                large += 1
            if large == count:  # Only rounding error remains.
                return table
            entries[small, 0], entries[small, 1] = <uint32_t>(scaled[small] * 2.0**32), large
            scaled[large] -= 1 - scaled[small]
            if large > i:  # The outer loop has yet to visit it.
                break
            small = large
    return table


@cython.final
cdef class Word2VecTrainer:
    """One thread's training state.

    `outputs` and `aliases` are for negative sampling, and `inner_nodes` and `links` for
    hierarchical softmax; either pair may be None. Subsampling keeps a word if 32 random bits are <=
    its entry in `keep_thresholds`.
    """

    cdef RowCache vectors, outputs, inner_nodes
    cdef const uint32_t[:, ::1] aliases
    cdef const uint32_t[::1] links, keep_thresholds
    cdef int64_t window, negative_count, samples_per_word
    cdef bint skip_gram, has_tree
    cdef Buffer sampled_words, context, inputs, scores, sample_ring, negatives
    cdef const Primitives* simd
    cdef SgdStep step
    cdef float* error
    cdef uint64_t random_state
    cdef uint32_t next_candidate
    cdef double loss
    cdef int64_t prediction_count, rows_since_poll

    def __cinit__(
        self,
        RowCache vectors not None,
        RowCache outputs,
        const uint32_t[:, ::1] aliases,
        RowCache inner_nodes,
        const uint32_t[::1] links,
        const uint32_t[::1] keep_thresholds not None,
        int64_t window,
        int64_t negative_count,
        bint skip_gram,
    ):
        self.vectors, self.outputs, self.inner_nodes = vectors, outputs, inner_nodes
        self.aliases, self.links, self.keep_thresholds = aliases, links, keep_thresholds
        self.window, self.negative_count = window, negative_count
        self.skip_gram, self.has_tree = skip_gram, links is not None
        self.sampled_words = Buffer.create(sizeof(uint32_t))
        self.context = Buffer.create(sizeof(float*))
        self.inputs = Buffer.create(sizeof(float))
        self.scores = Buffer.create(sizeof(float))
        self.sample_ring = Buffer.create(sizeof(uint32_t))
        self.negatives = Buffer.create(sizeof(uint32_t))
        self.negatives.reserve(negative_count)
        self.samples_per_word = (negative_count + REUSE_COUNT - 1) // REUSE_COUNT
        self.sample_ring.reserve(RING_SIZE * self.samples_per_word)
        self.simd = get_primitives()
        self.step.size = vectors.row_size
        self.error = align_row(self.inputs.reserve((MAX_INPUTS + 1) * self.step.size))
        self.step.inputs = self.error + self.step.size
        self.step.scores = <float*>self.scores.reserve(MAX_INPUTS * SCORE_STRIDE)

    def train(
        self,
        const uint32_t[::1] ids,
        const int64_t[::1] offsets,
        const uint32_t[::1] word_of_id,
        double first_rate,
        double last_rate,
        uint64_t seed,
    ):
        """Train on consecutive documents; return the total loss and the number of predictions."""
        cdef int64_t i, j, count, start = 0, stop = -1, window_size, first, last
        self.random_state, self.loss, self.prediction_count = seed, 0, 0
        words = <uint32_t*>self.sampled_words.reserve(ids.shape[0] + offsets.shape[0])
        context = <float**>self.context.reserve(min(2 * self.window, ids.shape[0]))
        with nogil:
            count = self.subsample(ids, offsets, word_of_id, words)
            slope = (last_rate - first_rate) / max(1, count)
            for i in range(RING_SIZE):
                self.sample_negatives(i)
            for i in range(count):
                self.prefetch_position(words, i + PREFETCH_DISTANCE, count)
                if i > stop:
                    start = stop = i
                    while words[stop] != INVALID_ID:
                        stop += 1
                if i == stop:
                    continue
                window_size = 1 + (<uint64_t>self.generate_random() * self.window >> 32)
                first, last = max(start, i - window_size), min(stop - 1, i + window_size)
                for j in range(first, last):
                    context[j - first] = get_row_for_update(self.vectors, words[j + (j >= i)])
                rate = first_rate + slope * i
                self.train_word(words[i], last - first, self.gather_negatives(i), rate)
        return self.loss, self.prediction_count

    def train_single_step(
        self, uint32_t word, const uint32_t[::1] context, const uint32_t[::1] negatives, float rate
    ):
        """Run one deterministic step of `train`, and return its loss."""
        self.context.reserve(context.shape[0])
        for i in range(context.shape[0]):
            (<float**>self.context.data)[i] = get_row_for_update(self.vectors, context[i])
        self.loss = 0
        self.train_word(word, context.shape[0], get_pointer(negatives), rate)
        return self.loss

    cdef inline uint32_t generate_random(self) noexcept nogil:
        self.random_state += 0x9E3779B97F4A7C15ULL
        return folded_multiply(self.random_state, self.random_state ^ 0xD1342543DE82EF95ULL)

    cdef int64_t subsample(
        self,
        const uint32_t[::1] ids,
        const int64_t[::1] offsets,
        const uint32_t[::1] word_of_id,
        uint32_t* words,
    ) noexcept nogil:
        """Write the words that subsampling keeps, with INVALID_ID after each document."""
        cdef int64_t row, i, count = 0
        for row in range(offsets.shape[0] - 1):
            for i in range(offsets[row], offsets[row + 1]):
                prefetch(&word_of_id[ids[min(i + 32, ids.shape[0] - 1)]])
                words[count] = word = word_of_id[ids[i]]
                if word != INVALID_ID:
                    count += self.generate_random() <= self.keep_thresholds[word]
            words[count] = INVALID_ID
            count += 1
        return count

    cdef inline void prefetch_position(
        self, const uint32_t* words, int64_t i, int64_t count
    ) noexcept nogil:
        """Sample the negatives of position `i`, and prefetch the rows first used there."""
        cdef int64_t incoming = i + min(self.window, <int64_t>8)
        self.sample_negatives(i)
        if incoming < count and words[incoming] != INVALID_ID:
            self.simd.prefetch_row(find_row(self.vectors, words[incoming]), self.step.size)
        if self.negative_count and i < count and words[i] != INVALID_ID:
            self.simd.prefetch_row(find_row(self.outputs, words[i]), self.step.size)

    cdef inline void sample_negatives(self, size_t i) noexcept nogil:
        sample_ring = <uint32_t*>self.sample_ring.data + i % RING_SIZE * self.samples_per_word
        for j in range(self.samples_per_word):
            # Choose each candidate one sample early, to hide the latency of loading its entry.
            candidate = self.next_candidate
            self.next_candidate = <uint64_t>self.generate_random() * self.aliases.shape[0] >> 32
            prefetch(&self.aliases[self.next_candidate, 0])
            entry = &self.aliases[candidate, 0]
            sample_ring[j] = select_u32(self.generate_random() < entry[0], candidate, entry[1])
            self.simd.prefetch_row(find_row(self.outputs, sample_ring[j]), self.step.size)

    cdef inline const uint32_t* gather_negatives(self, size_t i) noexcept nogil:
        cdef const uint32_t* sample_ring = <uint32_t*>self.sample_ring.data
        negatives = <uint32_t*>self.negatives.data
        for j in range(<size_t>self.negative_count):
            slot = (i - j % REUSE_COUNT * REUSE_LAG) % RING_SIZE
            negatives[j] = sample_ring[slot * self.samples_per_word + j // REUSE_COUNT]
        return negatives

    cdef int train_word(
        self, uint32_t word, int64_t context_count, const uint32_t* negatives, float rate
    ) except -1 nogil:
        """Train on predicting `word` from the context's mean (CBOW) or each row (skip-gram).

        Skip-gram's predictions share their negatives (Ji et al., 2016), which makes the step a
        small matrix product.
        """
        context = <float**>self.context.data
        cdef size_t size = self.step.size
        if not self.skip_gram and context_count:
            self.step.input_count, self.step.targets = 1, &self.error
            self.simd.sum_rows(context, context_count, size, 1.0 / context_count, self.step.inputs)
            memset(self.error, 0, size * sizeof(float))
            self.train_outputs(word, negatives, rate)
            self.simd.add_to_rows(context, context_count, size, self.error)
            self.poll_after_rows(context_count)
        while self.skip_gram and context_count:
            group_size = min(context_count, <int64_t>MAX_INPUTS)
            while group_size > 1 and group_size * rate > MAX_SUMMED_RATE:
                group_size -= 1
            self.step.input_count, self.step.targets = group_size, context
            self.simd.gather_rows(context, group_size, size, self.step.inputs)
            self.train_outputs(word, negatives, rate)
            context += group_size
            context_count -= group_size
            self.poll_after_rows(group_size)
        return 0

    cdef inline int poll_after_rows(self, int64_t row_count) except -1 nogil:
        """Poll by elements processed, since a prediction's cost varies with the parameters."""
        self.rows_since_poll += row_count
        if self.rows_since_poll * self.step.size >= INTERRUPT_INTERVAL:
            self.rows_since_poll = 0
            check_interrupts()
        return 0

    cdef inline void train_outputs(
        self, uint32_t word, const uint32_t* negatives, float rate
    ) noexcept nogil:
        cdef uint32_t link = self.links[word] if self.has_tree else INVALID_ID
        while link != INVALID_ID:
            self.add_output(
                get_row_for_update(self.inner_nodes, link >> 1), 1 - 2 * <int>(link & 1), rate
            )
            link = self.links[self.vectors.matrix.shape[0] + (link >> 1)]
        if self.negative_count:
            self.add_output(get_row_for_update(self.outputs, word), 1, rate)
        for i in range(self.negative_count):
            if negatives[i] != word:
                self.add_output(get_row_for_update(self.outputs, negatives[i]), -1, rate)
        if self.step.output_count:
            self.run_sgd_step(rate)
        self.prediction_count += self.step.input_count

    cdef inline void add_output(self, float* row, float sign, float rate) noexcept nogil:
        self.step.outputs[self.step.output_count] = row
        self.step.signs[self.step.output_count] = sign
        self.step.output_count += 1
        if self.step.output_count == MAX_OUTPUTS:
            self.run_sgd_step(rate)

    cdef inline void run_sgd_step(self, float rate) noexcept nogil:
        self.simd.compute_scores(&self.step)
        self.loss += self.simd.compute_gradients(&self.step, rate)
        self.simd.apply_gradients(&self.step)
        self.rows_since_poll += self.step.input_count * self.step.output_count
        self.step.output_count = 0
