"""Agglomeration of a weighted graph into a spanning tree.

Two clusters score (the sum of the links between them) / (m_a m_b)^exponent, for masses m.
"""

import numpy as np

cimport cython
from libc.math cimport pow
from libc.stdint cimport int32_t


cdef inline int32_t find(int32_t* parent, int32_t node) noexcept nogil:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


def best_links(
    const int32_t[:, ::1] ends, const double[::1] weights, const double[::1] discounts
):
    """Each node's highest-scoring link (-1 for none) and its score, given m^-exponent."""
    links = np.full(discounts.shape[0], -1, np.int32)
    scores = np.full(discounts.shape[0], -1.0)
    cdef int32_t[::1] best = links
    cdef double[::1] top = scores
    cdef Py_ssize_t link
    cdef int32_t node
    cdef int side
    cdef double score
    cdef bint better
    with nogil:
        for link in range(ends.shape[0]):
            score = weights[link] * (discounts[ends[link, 0]] * discounts[ends[link, 1]])
            for side in range(2):
                node = ends[link, side]
                better = score > top[node]
                best[node] = <int32_t>link if better else best[node]
                top[node] = score if better else top[node]
    return links, scores


def join(const int32_t[:, ::1] ends, Py_ssize_t n_nodes):
    """Join along the links in turn.

    Returns each node's component, numbered by first node, and which links joined two.
    """
    components = np.arange(n_nodes, dtype=np.int32)
    joined = np.zeros(ends.shape[0], np.uint8)
    cdef int32_t[::1] parent = components
    cdef unsigned char[::1] used = joined
    cdef Py_ssize_t link, node
    cdef int32_t a, b, count = 0
    with nogil:
        for link in range(ends.shape[0]):
            a = find(&parent[0], ends[link, 0])
            b = find(&parent[0], ends[link, 1])
            if a != b:
                parent[max(a, b)] = min(a, b)
                used[link] = 1
        # Parents precede their children, so they are already numbered.
        for node in range(n_nodes):
            if parent[node] == node:
                parent[node] = count
                count += 1
            else:
                parent[node] = parent[parent[node]]
    return components, joined.view(bool)


def contract(
    const int32_t[:, ::1] ends,
    const double[::1] weights,
    const int32_t[::1] groups,
    Py_ssize_t n_groups,
):
    """The graph between groups: its ends, summed weights, and the heaviest link in each sum."""
    cdef Py_ssize_t n_links = ends.shape[0], link, at, group, count = 0, first
    cdef int32_t[::1] starts = np.zeros(n_groups + 2, np.int32)
    cdef int32_t[::1] slots = np.full(n_groups, -1, np.int32)
    cdef int32_t[::1] crossing = np.empty(n_links + 1, np.int32)
    cdef Py_ssize_t n_crossing = 0
    cdef int32_t a, b, slot
    with nogil:
        for link in range(n_links):
            a, b = groups[ends[link, 0]], groups[ends[link, 1]]
            crossing[n_crossing] = <int32_t>link
            n_crossing += a != b
            starts[min(a, b) + 2] += a != b
        for group in range(n_groups):
            starts[group + 2] += starts[group + 1]
    cdef int32_t[:, ::1] bucketed = np.empty((n_crossing, 2), np.int32)
    new_ends = np.empty((n_crossing, 2), np.int32)
    new_weights = np.empty(n_crossing)
    heaviest_links = np.empty(n_crossing, np.int32)
    cdef int32_t[:, ::1] pairs = new_ends
    cdef double[::1] sums = new_weights
    cdef int32_t[::1] heaviest = heaviest_links
    with nogil:
        for at in range(n_crossing):
            link = crossing[at]
            a, b = groups[ends[link, 0]], groups[ends[link, 1]]
            slot = starts[min(a, b) + 1]
            starts[min(a, b) + 1] += 1
            bucketed[slot, 0] = <int32_t>link
            bucketed[slot, 1] = max(a, b)
        for group in range(n_groups):
            first = count
            for at in range(starts[group], starts[group + 1]):
                link, b = bucketed[at, 0], bucketed[at, 1]
                slot = slots[b]
                if slot < first:
                    slots[b] = <int32_t>count
                    pairs[count, 0], pairs[count, 1] = <int32_t>group, b
                    sums[count] = weights[link]
                    heaviest[count] = <int32_t>link
                    count += 1
                else:
                    sums[slot] += weights[link]
                    if weights[link] > weights[heaviest[slot]]:
                        heaviest[slot] = <int32_t>link
    return new_ends[:count], new_weights[:count], heaviest_links[:count]


@cython.final
cdef class _Greedy:
    """Clusters with linked lists of half-links, and a tournament over their best scores.

    A cluster's entry is refreshed only when it wins: the score of a pair is always known to
    whichever of the two changed last, so a stale entry is an upper bound that hides nothing.
    """

    cdef int32_t[::1] parent, head, tail, following, target, heaviest, slots, choice, winners
    cdef double[::1] sums, masses, discounts, keys
    cdef const double[::1] weights
    cdef Py_ssize_t n_nodes

    def __init__(self, const int32_t[:, ::1] ends, weights, masses, double exponent):
        cdef Py_ssize_t n = len(masses), half
        cdef int32_t node
        self.n_nodes = n
        self.weights = weights
        self.masses = np.array(masses)
        self.discounts = np.array(masses) ** -exponent
        self.parent = np.arange(n, dtype=np.int32)
        self.head, self.tail, self.slots, self.choice = np.full((4, n), -1, np.int32)
        self.keys = np.full(n, -1.0)
        self.winners = np.tile(self.parent, 2)
        self.sums = np.repeat(weights, 2)
        self.heaviest = np.arange(2 * ends.shape[0], dtype=np.int32) // 2
        self.following, self.target = np.empty((2, 2 * ends.shape[0]), np.int32)
        for half in range(2 * ends.shape[0]):
            node = ends[half // 2, half % 2]
            self.target[half] = ends[half // 2, 1 - half % 2]
            self.following[half] = self.head[node]
            self.head[node] = <int32_t>half
        for node in range(n):
            self.refresh(node)

    cdef void rank(self, int32_t node, double key) noexcept nogil:
        cdef Py_ssize_t at = (node + self.n_nodes) // 2
        cdef int32_t left, right
        self.keys[node] = key
        while at:
            left, right = self.winners[2 * at], self.winners[2 * at + 1]
            self.winners[at] = left if self.keys[left] >= self.keys[right] else right
            at //= 2

    cdef void refresh(self, int32_t node) noexcept nogil:
        """Sum the node's parallel half-links, drop its inner ones, and choose the best."""
        cdef int32_t half = self.head[node], last = -1, other, kept
        cdef double score, best = -1
        while half >= 0:
            other = find(&self.parent[0], self.target[half])
            kept = self.slots[other]
            if other != node and kept < 0:
                self.slots[other] = half
                self.target[half] = other
                last = half
            else:
                if other != node:
                    self.sums[kept] += self.sums[half]
                    if self.weights[self.heaviest[half]] > self.weights[self.heaviest[kept]]:
                        self.heaviest[kept] = self.heaviest[half]
                if last < 0:
                    self.head[node] = self.following[half]
                else:
                    self.following[last] = self.following[half]
            half = self.following[half]
        self.tail[node] = last
        half = self.head[node]
        while half >= 0:
            self.slots[self.target[half]] = -1
            score = self.sums[half] * (self.discounts[node] * self.discounts[self.target[half]])
            if score > best:
                best = score
                self.choice[node] = half
            half = self.following[half]
        self.rank(node, best)


def merge_greedily(
    const int32_t[:, ::1] ends, const double[::1] weights, const double[::1] masses, double exponent
):
    """Merge the best pair until none is linked: each merge's heaviest link, and their sum."""
    cdef _Greedy state = _Greedy(ends, weights, masses, exponent)
    merge_links = np.empty(masses.shape[0], np.int32)
    merge_flows = np.empty(masses.shape[0])
    cdef int32_t[::1] links = merge_links
    cdef double[::1] flows = merge_flows
    cdef Py_ssize_t count = 0
    cdef int32_t a, b
    with nogil:
        while state.keys[state.winners[1]] >= 0:
            a = state.winners[1]
            state.refresh(a)
            if state.winners[1] != a or state.keys[a] < 0:
                continue
            b = state.target[state.choice[a]]
            links[count] = state.heaviest[state.choice[a]]
            flows[count] = state.sums[state.choice[a]]
            count += 1
            state.parent[b] = a
            state.following[state.tail[a]] = state.head[b]
            state.masses[a] += state.masses[b]
            state.discounts[a] = pow(state.masses[a], -exponent)
            state.rank(b, -1)
            state.refresh(a)
    return merge_links[:count], merge_flows[:count]


def line_up(const int32_t[:, ::1] ends):
    """Order the nodes so that joining along a spanning tree's links, in turn, only joins runs.

    A link's first end comes first. Returns the order, and for each link the position at
    which its two runs meet.
    """
    cdef Py_ssize_t n = ends.shape[0] + 1, link, at
    order_array = np.empty(n, np.intp)
    split_array = np.empty(n - 1, np.intp)
    cdef Py_ssize_t[::1] order = order_array, splits = split_array
    cdef int32_t[::1] parent = np.arange(n, dtype=np.int32)
    cdef int32_t[::1] sizes = np.ones(n, np.int32), offsets = np.zeros(n, np.int32)
    cdef int32_t[::1] absorbed = np.empty(n, np.int32), absorber = np.empty(n, np.int32)
    cdef int32_t a, b
    with nogil:
        for link in range(n - 1):
            a, b = find(&parent[0], ends[link, 0]), find(&parent[0], ends[link, 1])
            parent[b] = a
            absorber[link], absorbed[link] = a, b
            offsets[b] = sizes[a]
            sizes[a] += sizes[b]
        for link in range(n - 2, -1, -1):
            offsets[absorbed[link]] += offsets[absorber[link]]
            splits[link] = offsets[absorbed[link]]
        for at in range(n):
            order[offsets[at]] = at
    return order_array, split_array


def lighter_sides(const int32_t[:, ::1] ends, const double[::1] masses):
    """The mass of the lighter cluster that each link joins, as a forest's are taken in turn."""
    side_array = np.empty(ends.shape[0])
    cdef double[::1] lighter = side_array
    cdef double[::1] totals = np.array(masses)
    cdef int32_t[::1] parent = np.arange(masses.shape[0], dtype=np.int32)
    cdef Py_ssize_t link
    cdef int32_t a, b
    with nogil:
        for link in range(ends.shape[0]):
            a, b = find(&parent[0], ends[link, 0]), find(&parent[0], ends[link, 1])
            lighter[link] = min(totals[a], totals[b])
            parent[max(a, b)] = min(a, b)
            totals[min(a, b)] = totals[a] + totals[b]
    return side_array
