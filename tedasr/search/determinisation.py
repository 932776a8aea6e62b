"""Pruned determinisation over words, which keeps each word's frames on its own arc.

A subset holds the lattice nodes where one word sequence can end, with their costs above the best of them. Plain
determinisation makes each subset a node, and loses the times. Here each *element* of a subset is a node, and gets one
arc from each subset that leads to its own: the best. Followed back from its end, a word sequence then has one path.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numba import int64, njit

from tedasr.search.graph import NO_WORD

# Subsets whose costs agree this closely are merged. That can change which of two near-equal alignments a word
# sequence keeps, but never the costs along the one that it does keep.
COST_QUANTUM = 1 / 16
HASH_MULTIPLIER = 0x2545F4914F6CDD1D
NONE = -1
EXPANDED = -np.inf

# A step extends a path by one arc: (cost, node, word so far, arc, previous step, element that the path left from).
Step = tuple[float, int, int, int, int, int]


class Automaton(NamedTuple):
    first_arc: np.ndarray  # [nodes + 1]
    targets: np.ndarray
    words: np.ndarray
    costs: np.ndarray
    closes_word: np.ndarray  # [arcs]: a word that is under way ends before this arc
    can_close: np.ndarray  # [nodes]: it has such an arc, or is final
    node_frames: np.ndarray
    final_costs: np.ndarray
    remaining: np.ndarray  # [nodes]: the cost of the best way to finish


@njit(nogil=True, cache=True)
def determinise(lattice: Automaton, beam: float, max_steps: int) -> tuple[np.ndarray, ...]:
    """Expand subsets best first, while they are within `beam`; past `max_steps`, only until the best path is whole.

    Returns each element's lattice node and whether it is final; and for the word arcs that lead to an end, their
    source and target elements, their words, and the lattice arcs along them with their offsets.
    """
    limit = lattice.remaining[0] + beam
    nodes, residuals, first_element, subset_of_hash = [0], [0.0], [0, 1], {0: 0}
    cost_to_subset = [0.0]  # EXPANDED once it has left the queue
    steps = [(0.0, 0, 0, 0, 0, 0) for _ in range(0)]
    word_arcs = [(0, 0, 0) for _ in range(0)]  # source's frame, last step, target element
    finals = [0 for _ in range(0)]
    queue = [(lattice.remaining[0], 0)]
    latest_step = np.full(len(lattice.node_frames), NONE)
    best_finish = np.inf
    while queue and (len(steps) < max_steps or queue[0][0] < best_finish - 1e-6):
        _, subset = heapq.heappop(queue)
        so_far, cost_to_subset[subset] = cost_to_subset[subset], EXPANDED
        if so_far == EXPANDED:
            continue
        elements = range(first_element[subset], first_element[subset + 1])
        word_ends, ending = _follow_one_word(lattice, elements, nodes, residuals, steps, latest_step)

        finish = np.inf if ending == NONE else so_far + steps[ending][0] + lattice.final_costs[steps[ending][1]]
        if finish <= limit:
            best_finish = min(best_finish, finish)
            if steps[ending][3] == NONE:
                finals.append(steps[ending][5])
            else:  # silence follows the last word
                word_arcs.append((lattice.node_frames[nodes[steps[ending][5]]], ending, len(nodes)))
                finals.append(len(nodes))
                nodes.append(steps[ending][1])
                residuals.append(0.0)
                first_element.append(len(nodes))
                cost_to_subset.append(EXPANDED)

        start = 0
        while start < len(word_ends):
            end, least, estimate, key = _describe_subset(lattice, word_ends, start, steps)
            if so_far + estimate <= limit:
                if key not in subset_of_hash:
                    subset_of_hash[key] = len(first_element) - 1
                    cost_to_subset.append(np.inf)
                    for index in range(start, end):
                        nodes.append(word_ends[index][1])
                        residuals.append(steps[word_ends[index][2]][0] - least)
                    first_element.append(len(nodes))
                reached = subset_of_hash[key]
                if so_far + least < cost_to_subset[reached]:
                    cost_to_subset[reached] = so_far + least
                    heapq.heappush(queue, (so_far + estimate, reached))
                first = first_element[reached]
                for index in range(start, end):
                    step = word_ends[index][2]
                    word_arcs.append((lattice.node_frames[nodes[steps[step][5]]], step, first + index - start))
            start = end
    return _trim_and_trace(nodes, finals, word_arcs, steps)


@njit(nogil=True, cache=True)
def _follow_one_word(
    lattice: Automaton,
    elements: range,
    nodes: list[int],
    residuals: list[float],
    steps: list[Step],
    latest_step: np.ndarray,
) -> tuple[list[tuple[int, int, int]], int]:
    """Viterbi search from a subset through any silence and one word.

    Returns the sorted (word, node, step) at which words end, and the best step that finishes with no word.
    """
    first_arc, targets, words, costs, closes_word, can_close, node_frames, final_costs, _ = lattice
    word_ends = [(0, 0, 0) for _ in range(0)]
    ending, ending_cost = NONE, np.inf
    base = current = len(steps)
    same_node = [0 for _ in range(0)]  # for each step from `base` on, an earlier one at its node with another word
    element = elements.start
    while current < len(steps) or element < elements.stop:
        frame = node_frames[steps[current][1] if current < len(steps) else nodes[element]]
        while element < elements.stop and node_frames[nodes[element]] == frame:
            steps.append((residuals[element], nodes[element], NO_WORD, NONE, NONE, element))
            same_node.append(NONE)
            element += 1
        frame_end = len(steps)
        for step in range(current, frame_end):
            cost, node, word, last_arc, _, origin = steps[step]
            if word != NO_WORD and can_close[node]:
                word_ends.append((word, node, step))
            elif word == NO_WORD and cost + final_costs[node] < ending_cost:
                ending, ending_cost = step, cost + final_costs[node]
            leaves_word = last_arc == NONE and node != 0
            for arc in range(first_arc[node], first_arc[node + 1]):
                if (word != NO_WORD and closes_word[arc]) or (leaves_word and not closes_word[arc]):
                    continue
                target, said = int64(targets[arc]), max(word, int64(words[arc]))
                extended = (cost + costs[arc], target, said, int64(arc), step, origin)
                head = latest_step[target] if latest_step[target] >= frame_end else NONE
                rival = head
                while rival != NONE and steps[rival][2] != said:
                    rival = same_node[rival - base]
                if rival == NONE:
                    latest_step[target] = len(steps)
                    steps.append(extended)
                    same_node.append(head)
                elif extended[0] < steps[rival][0]:
                    steps[rival] = extended
        current = frame_end
    word_ends.sort()
    return word_ends, ending


@njit(nogil=True, cache=True)
def _describe_subset(
    lattice: Automaton, word_ends: list[tuple[int, int, int]], start: int, steps: list[Step]
) -> tuple[int, float, float, int]:
    """For the run of one word from `start`: its end, its least cost, its least cost to finish, and its hash."""
    end, least, estimate = start, np.inf, np.inf
    while end < len(word_ends) and word_ends[end][0] == word_ends[start][0]:
        _, node, step = word_ends[end]
        least = min(least, steps[step][0])
        estimate = min(estimate, steps[step][0] + _cost_after_word(lattice, node))
        end += 1
    key = 1
    for index in range(start, end):
        _, node, step = word_ends[index]
        key = (key ^ (node << 24 | round((steps[step][0] - least) / COST_QUANTUM))) * HASH_MULTIPLIER
        key ^= key >> 29
    return end, least, estimate, key


@njit(inline="always")
def _cost_after_word(lattice: Automaton, node: int) -> float:
    cost = np.float64(lattice.final_costs[node])
    for arc in range(lattice.first_arc[node], lattice.first_arc[node + 1]):
        if lattice.closes_word[arc]:
            cost = min(cost, lattice.costs[arc] + lattice.remaining[lattice.targets[arc]])
    return cost


@njit(nogil=True, cache=True)
def _trim_and_trace(
    nodes: list[int], finals: list[int], word_arcs: list[tuple[int, int, int]], steps: list[Step]
) -> tuple[np.ndarray, ...]:
    """Going back in time, keep the word arcs that lead to an end, and collect their lattice arcs, last first."""
    is_final = np.zeros(len(nodes), np.bool_)
    for element in finals:
        is_final[element] = True
    useful = is_final.copy()
    sources, targets, words, path, offsets = [0][:0], [0][:0], [0][:0], [0][:0], [0]
    word_arcs.sort()
    for index in range(len(word_arcs) - 1, -1, -1):
        _, step, target = word_arcs[index]
        if useful[target]:
            useful[steps[step][5]] = True
            sources.append(steps[step][5])
            targets.append(target)
            words.append(steps[step][2])
            while steps[step][3] != NONE:
                path.append(steps[step][3])
                step = steps[step][4]
            offsets.append(len(path))
    return (
        np.array(nodes),
        is_final,
        np.array(sources),
        np.array(targets),
        np.array(words),
        np.array(path),
        np.array(offsets),
    )
