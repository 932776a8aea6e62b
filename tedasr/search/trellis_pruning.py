"""From the CPU engine's links to a lattice's arcs, in one backward sweep and one forward."""

import numpy as np
from numba import njit

from tedasr.search.token_passing import Trellis


@njit(nogil=True, cache=True)
def prune(trellis: Trellis, frames: int, end_slacks: np.ndarray, lattice_beam: float) -> None:
    """Keep the links on paths within `lattice_beam` of the best, where ending in token i costs `end_slacks[i]` more."""
    links, first_link, token_counts = trellis
    after = np.empty(token_counts[: frames + 1].max(), np.float32)
    before = np.empty_like(after)
    for token in range(len(end_slacks)):
        after[token] = end_slacks[token]
    total = end = kept = first_link[frames]
    for frame in range(frames - 1, -1, -1):
        before[: token_counts[frame]].fill(np.inf)
        for index in range(end - 1, first_link[frame] - 1, -1):
            link = links[np.uint64(index)]
            slack = link.slack + after[link.target]
            if slack <= lattice_beam:
                before[link.source] = min(before[link.source], slack)
                kept -= 1
                links[kept] = link
        end, first_link[frame] = first_link[frame], kept
        before, after = after, before
    for index in range(kept, total):
        links[index - kept] = links[index]
    for frame in range(frames + 1):
        first_link[frame] -= kept


@njit(nogil=True, cache=True)
def number_nodes(trellis: Trellis, frames: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each link's source and target among the nodes of the whole utterance, and each node's frame.

    A frame's nodes keep the order of its tokens, so the links stay sorted by source.
    """
    links, first_link, token_counts = trellis
    sources, targets = np.empty(first_link[frames], np.int32), np.empty(first_link[frames], np.int32)
    node_frames = np.zeros(first_link[frames] + 1, np.int32)
    node_of_token = np.zeros(token_counts[: frames + 1].max(), np.int32)
    nodes = 1
    for frame in range(frames):
        span = range(first_link[frame], first_link[frame + 1])
        for index in span:
            sources[index] = node_of_token[links[index].source]
        node_of_token[: token_counts[frame + 1]].fill(0)
        for index in span:
            node_of_token[links[index].target] = 1
        for token in range(token_counts[frame + 1]):
            if node_of_token[token]:
                node_of_token[token], node_frames[nodes] = nodes, frame + 1
                nodes += 1
        for index in span:
            targets[index] = node_of_token[links[index].target]
    return sources, targets, node_frames[:nodes]
