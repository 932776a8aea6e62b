"""The tree's questions, found by clustering phones, so that any phone set serves."""

import numpy as np

from tedasr.hmm.moments import ContextMoments, log_likelihood, sum_rows, variance_floor
from tedasr.search.transitions import FIRST, INSIDE, LAST, ONLY

POSITION_QUESTIONS = ([FIRST, ONLY], [LAST, ONLY], [INSIDE], [FIRST], [LAST], [ONLY])


def position_questions(values: int) -> np.ndarray:
    return np.stack([np.isin(np.arange(values), question) for question in POSITION_QUESTIONS])


def phone_questions(seen: ContextMoments, lengths: np.ndarray, values: int) -> np.ndarray:
    """bool [questions, values]: every cluster that forms when phones are merged by their start, middle or end."""
    phones, hmm_states = seen.contexts[:, 0], seen.contexts[:, 1]
    floor = variance_floor(seen.moments)
    clusters = []
    for state in (np.zeros_like(lengths), lengths // 2, lengths - 1):
        chosen = hmm_states == state[phones]
        clusters += _merge_bottom_up(sum_rows(seen.moments[chosen], phones[chosen], values), floor)
    return np.unique(clusters, axis=0)


def _merge_bottom_up(moments: np.ndarray, floor: np.ndarray) -> list[np.ndarray]:
    """Join the two clusters that lose least likelihood by it, until two are left."""
    heard = moments[:, 0] > 0
    members, moments = np.eye(len(moments), dtype=bool)[heard], moments[heard]
    clusters = list(members.copy())
    while len(members) > 2:
        apart = log_likelihood(moments, floor)
        loss = apart[:, None] + apart - log_likelihood(moments[:, None] + moments, floor)
        np.fill_diagonal(loss, np.inf)
        kept, merged = np.unravel_index(loss.argmin(), loss.shape)
        members[kept] |= members[merged]
        moments[kept] += moments[merged]
        clusters.append(members[kept].copy())
        members, moments = np.delete(members, merged, 0), np.delete(moments, merged, 0)
    return clusters
