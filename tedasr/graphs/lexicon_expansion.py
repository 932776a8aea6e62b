"""L∘G, built directly: the words that leave each grammar state form a prefix tree of phones.

Costs are pushed towards the root in the log semiring, so the search meets them as early as it can. Once a branch holds
one word, it joins the tail that every other way to that word and grammar state shares. The word's label is on its last
phone. All the trees grow together, a phone of depth at a time.
"""

from typing import NamedTuple

import numpy as np

from tedasr.graphs.grammar import NO_FALLBACK, Grammar
from tedasr.graphs.usage import Usage
from tedasr.search.graph import NO_WORD
from tedasr.search.transitions import BETWEEN, FIRST, LAST
from tedasr.text.lexicon import SILENCE, Lexicon, is_event

PHONE_ARC = np.dtype([("target", "i4"), ("word", "i4"), ("cost", "f4"), ("phone", "i2"), ("position", "i2")])
END = -1  # the target of the arc that stands for a final cost; to the phone before it, it sounds like silence


class PhoneGraph(NamedTuple):
    first_arc: np.ndarray  # int64 [states + 1]
    arcs: np.ndarray  # PHONE_ARC
    fallbacks: np.ndarray  # int32 [states]
    fallback_costs: np.ndarray  # float32 [states]


class _Arcs(NamedTuple):
    sources: np.ndarray
    arcs: np.ndarray


class _Branches(NamedTuple):
    """Pronunciations on their way down the trees, grouped by node and in phonetic order within one."""

    nodes: np.ndarray
    pronunciations: np.ndarray
    destinations: np.ndarray  # grammar states
    costs: np.ndarray  # what is still to pay

    def take(self, chosen: np.ndarray) -> "_Branches":
        return _Branches(*(column[chosen] for column in self))


def expand_lexicon(grammar: Grammar, lexicon: Lexicon, usage: Usage) -> PhoneGraph:
    """Grammar state s keeps its number, and `s + states` is the same after a silence.

    Silence comes after the back-off and not before it. Otherwise every history's silence would need an arc to each
    word-initial state of the unigram tree.
    """
    states = len(grammar.final_costs)
    nodes, branches, levels = 2 * states, _roots(grammar, lexicon, usage), list[_Arcs]()
    while len(branches.nodes):
        level, branches, nodes = _descend(branches, len(levels), lexicon, nodes)
        levels.append(level)
    final = np.flatnonzero(np.isfinite(grammar.final_costs))
    ends = _arcs(final, END, NO_WORD, grammar.final_costs[final], SILENCE, BETWEEN)
    sources, arcs = _joined(
        [
            *_with_optional_silence(
                _joined([*levels[:1], ends]), usage.silence_probabilities(lexicon)[grammar.last_words]
            ),
            *levels[1:],
        ]
    )

    fallbacks, fallback_costs = np.full(nodes, NO_FALLBACK, np.int32), np.zeros(nodes, np.float32)
    fallbacks[:states], fallback_costs[:states] = grammar.fallbacks, grammar.fallback_costs
    first_arc = np.r_[0, np.cumsum(np.bincount(sources, minlength=nodes))]
    return PhoneGraph(first_arc, arcs[np.argsort(sources, kind="stable")], fallbacks, fallback_costs)


def _roots(grammar: Grammar, lexicon: Lexicon, usage: Usage) -> _Branches:
    """A branch for each pronunciation of each arc's word."""
    first = lexicon.first_pronunciation[grammar.words]
    counts = lexicon.first_pronunciation[grammar.words + 1] - first
    arcs = np.repeat(np.arange(len(counts)), counts)
    pronunciations = first[arcs] + np.arange(len(arcs)) - (np.cumsum(counts) - counts)[arcs]
    ranks = lexicon.phonetic_ranks
    order = np.argsort(grammar.sources[arcs].astype(np.int64) * len(ranks) + ranks[pronunciations], kind="stable")
    costs = grammar.costs[arcs] + usage.pronunciation_costs(lexicon)[pronunciations]
    return _Branches(grammar.sources[arcs], pronunciations, grammar.targets[arcs], costs).take(order)


def _descend(branches: _Branches, depth: int, lexicon: Lexicon, nodes: int) -> tuple[_Arcs, _Branches, int]:
    """The arcs at one depth, the branches that go on below them, and the new number of nodes."""
    places = lexicon.first_phone[branches.pronunciations] + depth
    phones, last = lexicon.phone_ids[places], places + 1 == lexicon.first_phone[branches.pronunciations + 1]
    shares_arc = (branches.nodes[1:] == branches.nodes[:-1]) & (phones[1:] == phones[:-1]) & ~last[1:] & ~last[:-1]
    opens = np.r_[True, ~shares_arc]
    leaders, arc_of_branch = np.flatnonzero(opens), np.cumsum(opens) - 1
    costs = -np.logaddexp.reduceat(-branches.costs, leaders)
    lead, ends_word = branches.take(leaders), last[leaders]

    forks = np.diff(leaders, append=len(opens)) > 1
    tails = np.flatnonzero(~forks & ~ends_word)
    keys = lead.destinations[tails].astype(np.int64) * len(lexicon.first_phone) + lead.pronunciations[tails]
    _, distinct_tails, tail_numbers = np.unique(keys, return_index=True, return_inverse=True)
    targets = lead.destinations.astype(np.int64)
    targets[forks] = nodes + np.arange(forks.sum())
    targets[tails] = nodes + forks.sum() + tail_numbers

    words = lexicon.pronounced_words[lead.pronunciations]
    events = is_event(words)  # like silence, they are no words
    positions = np.where(events, BETWEEN, FIRST * (depth == 0) + LAST * ends_word)
    level = _arcs(lead.nodes, targets, np.where(ends_word & ~events, words, NO_WORD), costs, phones[leaders], positions)
    below = branches._replace(nodes=targets[arc_of_branch], costs=branches.costs - costs[arc_of_branch])
    going_on = np.r_[np.flatnonzero(forks[arc_of_branch]), leaders[tails[distinct_tails]]]
    return level, below.take(going_on), nodes + int(forks.sum()) + len(distinct_tails)


def _with_optional_silence(top: _Arcs, probabilities: np.ndarray) -> list[_Arcs]:
    """The arcs that leave grammar states: directly, into silence, and after it."""
    states = len(probabilities)
    mass = np.bincount(top.sources, np.exp(-top.arcs["cost"].astype(np.float64)), states)
    live = np.unique(top.sources)
    lookahead = -np.log(mass.clip(1e-300))
    direct, after = top.arcs.copy(), top.arcs.copy()
    direct["cost"] -= np.log1p(-probabilities)[top.sources]
    after["cost"] -= lookahead[top.sources]
    silences = _arcs(live, live + states, NO_WORD, lookahead[live] - np.log(probabilities[live]), SILENCE, BETWEEN)
    return [_Arcs(top.sources, direct), silences, _Arcs(top.sources + states, after)]


def _arcs(sources: np.ndarray, *fields: np.ndarray | int) -> _Arcs:
    arcs = np.empty(len(sources), PHONE_ARC)
    for name, values in zip(PHONE_ARC.names or (), fields, strict=True):
        arcs[name] = values
    return _Arcs(sources, arcs)


def _joined(parts: list[_Arcs]) -> _Arcs:
    return _Arcs(np.concatenate([part.sources for part in parts]), np.concatenate([part.arcs for part in parts]))
