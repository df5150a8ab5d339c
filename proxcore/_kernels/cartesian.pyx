"""The binary tree that ranked splits of a sequence define, in linear time."""


def link(const Py_ssize_t[::1] ranks, Py_ssize_t[:, ::1] children, Py_ssize_t[::1] stack):
    """Fill each split's left and right child, given the splits' ranks from left to right.

    Nodes are numbered with the splits first, by rank, and then the leaves, from left to right.
    """
    cdef Py_ssize_t n_splits = ranks.shape[0], height = 0, place, split, left
    with nogil:
        for place in range(n_splits):
            split = ranks[place]
            left = n_splits + place
            while height > 0 and stack[height - 1] > split:
                height -= 1
                left = stack[height]
            children[split, 0] = left
            children[split, 1] = n_splits + place + 1
            if height > 0:
                children[stack[height - 1], 1] = split
            stack[height] = split
            height += 1


def descend(
    const Py_ssize_t[::1] splits,
    const Py_ssize_t[:, ::1] children,
    const double[::1] mass_before,
    Py_ssize_t[:, ::1] nodes,
):
    """Fill each node's start, stop, depth and origin from the root's, which are given.

    The heavier child keeps its parent's origin; the lighter one's origin is the parent.
    """
    cdef Py_ssize_t split, start, middle, stop, left, right
    cdef bint left_heavier
    with nogil:
        # A parent's rank is below its children's, so rank order runs from the top down.
        for split in range(splits.shape[0]):
            start, middle, stop = nodes[split, 0], splits[split], nodes[split, 1]
            left, right = children[split, 0], children[split, 1]
            left_heavier = (
                mass_before[middle] - mass_before[start] >= mass_before[stop] - mass_before[middle]
            )
            nodes[left, 0], nodes[left, 1] = start, middle
            nodes[right, 0], nodes[right, 1] = middle, stop
            nodes[left, 2] = nodes[split, 2] + 1
            nodes[right, 2] = nodes[split, 2] + 1
            nodes[left, 3] = nodes[split, 3] if left_heavier else split
            nodes[right, 3] = split if left_heavier else nodes[split, 3]
