"""H∘C∘LG, built directly by subset construction over tied states, with back-off arcs closed over as they are met.

A phone's tied states depend on the phone after it. So a graph state is an HMM state together with its *followers*:
the phone arcs that may come next, given the tied states so far. States with the same future are one state. The result
is deterministic over tied states within a phone, which is why closing over back-off arcs adds so few arcs.

States are numbered depth first, so that a chain lies together in memory.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import int64, njit

from tedasr.graphs.grammar import NO_FALLBACK
from tedasr.graphs.lexicon_expansion import END, PhoneGraph
from tedasr.hmm.tree import Tree, tied_state
from tedasr.search.graph import ARC, NO_WORD, Graph
from tedasr.search.transitions import FIRST_STATE, FORWARD, POSITION_SHIFT, POSITIONS, STATE_SHIFT
from tedasr.text.lexicon import SILENCE

# `loop` is the state's looping transition id, and `left` any one of the left contexts that lead to it.
STATE = np.dtype([("loop", "i4"), ("left", "i4"), ("first_follower", "i4"), ("followers", "i4"), ("number", "i4")])
# The followers that share the next tied state.
GROUP = np.dtype([("tied", "i8"), ("key", "i8"), ("cost", "f8"), ("size", "i8")])
HASH_MULTIPLIER = 0x2545F4914F6CDD1D
FULL = -1
WORTH_REMEMBERING = 4  # followers


class _Room(NamedTuple):
    """Only the pages in use take memory, so these can be generous."""

    first_arc: np.ndarray
    arcs: np.ndarray
    final_costs: np.ndarray
    states: np.ndarray
    followers: np.ndarray
    stack: np.ndarray


def expand_contexts(
    phones: PhoneGraph, start: int, tree: Tree, transition_costs: np.ndarray, expected_arcs: int
) -> Graph:
    capacity = expected_arcs
    while True:
        kinds = (np.int32, ARC, np.float32, STATE, np.int32, np.int32)
        room = _Room(*(np.empty(capacity + 2, kind) for kind in kinds))
        states, arcs = _expand(phones, start, tree, transition_costs, room)
        if states != FULL:
            return Graph(room.first_arc[: states + 1], room.arcs[:arcs], room.final_costs[:states])
        capacity *= 4


@njit(nogil=True, cache=True)
def _expand(phones: PhoneGraph, start: int, tree: Tree, transition_costs: np.ndarray, room: _Room) -> tuple[int, int]:
    """Fill `room`. Returns the numbers of states and arcs, or FULL."""
    first_arc, arcs, final_costs, states, followers, stack = room
    capacity = len(arcs) - 2
    state_of_key, arcs_of_entry, entry_key = {0: 0}, {0: (0, 0, 0.0)}, 0
    entries = [(0, 0, 0, 0, 0, 0.0, 0, 0) for _ in range(0)]
    groups, group_of = np.empty(tree.phones.size, GROUP), np.empty(capacity, np.int32)
    states[0].number, stack[0] = 0, 0
    found, depth, numbered, arc_count, follower_count = 1, 1, 0, 0, 0
    while depth:
        depth -= 1
        index = stack[depth]
        state = states[index]
        state.number, first_arc[numbered] = numbered, arc_count
        entries.clear()
        if index == 0:
            final_cost = _start(phones, start, entries)
        else:
            if arc_count >= capacity:
                return FULL, FULL
            _set_arc(arcs[arc_count], index, state.loop, NO_WORD, transition_costs[state.loop >> STATE_SHIFT, 0])
            arc_count += 1
            final_cost = _leave(phones, tree, state, followers, entries)
        final_costs[numbered] = final_cost
        numbered += 1

        for phone, position, hmm_state, left, word, cost, first, count in entries:
            if max(arc_count, follower_count) + count > capacity:
                return FULL, FULL
            # Every history that backs off to a state enters it by the same arcs, so those are copied.
            if hmm_state == 0 and count >= WORTH_REMEMBERING:
                entry_key = _mix(_mix(first, left), phone * POSITIONS + position)
                if entry_key in arcs_of_entry:
                    begin, end, paid = arcs_of_entry[entry_key]
                    for arc in arcs[begin:end]:
                        _set_arc(arcs[arc_count], arc.target, arc.transition, word, arc.cost - paid + cost)
                        arc_count += 1
                    continue
            flags = position << POSITION_SHIFT | (FIRST_STATE if hmm_state == 0 else 0)
            size = _group(
                phones.arcs, tree, phone, position, hmm_state, left, followers, first, count, groups, group_of
            )
            if hmm_state == 0 and count >= WORTH_REMEMBERING:
                arcs_of_entry[entry_key] = (arc_count, arc_count + size, cost)
            for number in range(size):
                group = groups[number]
                loop = group.tied << STATE_SHIFT | flags
                key = _mix(group.key, loop)
                target = state_of_key.get(key, 0)
                if target == 0:
                    target = state_of_key[key] = stack[depth] = found
                    new = states[found]
                    new.loop, new.left, new.first_follower, new.followers = loop, left, follower_count, group.size
                    for member in range(count):
                        if group_of[member] == number:
                            followers[follower_count] = _follower(followers, hmm_state, first, member)
                            follower_count += 1
                    found, depth = found + 1, depth + 1
                total = cost + group.cost + transition_costs[group.tied, 1]
                _set_arc(arcs[arc_count], target, loop | FORWARD, word, total)
                arc_count += 1
    first_arc[numbered] = arc_count
    for index in range(arc_count):
        arcs[index].target = states[arcs[index].target].number
    return numbered, arc_count


# An HMM state to enter: phone, position, HMM state, left phone, word, cost, and the first and number of its followers.
Entry = tuple[int, int, int, int, int, float, int, int]


@njit(nogil=True, cache=True)
def _start(phones: PhoneGraph, state: int, entries: list[Entry]) -> float:
    cost = 0.0
    while state != NO_FALLBACK:
        for arc in range(phones.first_arc[state], phones.first_arc[state + 1]):
            if phones.arcs[arc].target != END:
                _enter_phone(phones, arc, SILENCE, cost, entries)
        cost += phones.fallback_costs[state]
        state = phones.fallbacks[state]
    return np.inf


@njit(inline="always")
def _leave(phones: PhoneGraph, tree: Tree, state: np.void, followers: np.ndarray, entries: list[Entry]) -> float:
    """List the HMM states that can come after a graph state. Returns its final cost."""
    first, count, loop = int64(state["first_follower"]), int64(state["followers"]), int64(state["loop"])
    phone, next_state = int64(tree.phones[loop >> STATE_SHIFT]), tree.hmm_states[loop >> STATE_SHIFT] + 1
    prepaid = final_cost = np.inf
    for member in range(first, first + count):
        prepaid = _log_add(prepaid, phones.arcs[followers[member]].cost)
    if next_state < tree.lengths[phone]:
        position = loop >> POSITION_SHIFT & POSITIONS - 1
        entries.append((phone, position, next_state, int64(state["left"]), NO_WORD, -prepaid, first, count))
    else:
        for member in range(first, first + count):
            if phones.arcs[followers[member]].target == END:
                final_cost = phones.arcs[followers[member]].cost - prepaid
            else:
                _enter_phone(phones, followers[member], phone, -prepaid, entries)
    return final_cost


@njit(inline="always")
def _enter_phone(phones: PhoneGraph, index: int, left: int, cost: float, entries: list[Entry]) -> None:
    """Take a phone arc: one entry for the state that it leads to, and one for each that it backs off to."""
    arc = phones.arcs[index]
    state, total = arc.target, cost + arc.cost
    while state != NO_FALLBACK:
        first, count = phones.first_arc[state], phones.first_arc[state + 1] - phones.first_arc[state]
        entries.append((int64(arc.phone), int64(arc.position), 0, left, int64(arc.word), total, first, count))
        total += phones.fallback_costs[state]
        state = phones.fallbacks[state]


@njit(inline="always")
def _group(
    phone_arcs: np.ndarray,
    tree: Tree,
    phone: int,
    position: int,
    hmm_state: int,
    left: int,
    followers: np.ndarray,
    first: int,
    count: int,
    groups: np.ndarray,
    group_of: np.ndarray,
) -> int:
    """Sort an entry's followers into groups by tied state. A group's key covers all the rest of the phone."""
    size = 0
    for member in range(count):
        arc = _follower(followers, hmm_state, first, member)
        right = phone_arcs[arc].phone
        tied, future = int64(0), int64(arc)
        for state in range(tree.lengths[phone] - 1, hmm_state - 1, -1):
            tied = tied_state(tree, phone, state, left, right, position)
            future = _mix(future, tied)
        number = 0
        while number < size and groups[number].tied != tied:
            number += 1
        group = groups[number]
        if number == size:
            group.tied, group.key, group.cost, group.size = tied, 0, np.inf, 0
            size += 1
        group.key += future
        group.cost = _log_add(group.cost, phone_arcs[arc].cost)
        group.size += 1
        group_of[member] = number
    return size


@njit(inline="always")
def _follower(followers: np.ndarray, hmm_state: int, first: int, member: int) -> int:
    """At a phone's start the followers are a range of phone arcs; after it they are listed."""
    return first + member if hmm_state == 0 else followers[first + member]


@njit(inline="always")
def _set_arc(arc: np.void, target: int, transition: int, word: int, cost: float) -> None:
    arc["target"], arc["transition"], arc["word"], arc["cost"] = target, transition, word, cost


@njit
def _log_add(cost: float, other: float) -> float:
    return other if cost == np.inf else min(cost, other) - math.log1p(math.exp(-abs(cost - other)))


@njit
def _mix(key: int, value: int) -> int:
    key = (key + 1) * HASH_MULTIPLIER
    key = (key ^ key >> 32 & 0xFFFFFFFF ^ value) * HASH_MULTIPLIER
    return key ^ key >> 29 & 0x7FFFFFFFF
