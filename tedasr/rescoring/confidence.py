"""Confidences: a logistic regression, fitted on dev, of whether a word is right on what its lattice says of it."""

import numpy as np

from tedasr.rescoring.bayes_risk import Choice
from tedasr.search.transitions import BETWEEN, positions, starts_phone
from tedasr.search.word_lattice import WordLattice

FEATURES = 9
UNCALIBRATED = (0.0, 1.0, *[0.0] * (FEATURES - 2))  # the posterior as it is
PRIOR = 1.0  # draws the coefficients towards those, so that a dev set with few errors gives sane ones
CERTAINTY = 1e-3  # no word is surer than this
NEIGHBOURHOOD = 4  # words on each side
NEWTON_STEPS = 30


def evidence(lattice: WordLattice, choice: Choice) -> np.ndarray:
    """[words, FEATURES]: the posteriors of a word and of those around it, its rivals' number, its length and cost."""
    if not len(choice.arcs):
        return np.zeros((0, FEATURES))
    posteriors = choice.posteriors.astype(np.float64).clip(CERTAINTY, 1 - CERTAINTY)
    odds = np.log(posteriors / (1 - posteriors))
    padded = np.pad(odds, NEIGHBOURHOOD, mode="mean")
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * NEIGHBOURHOOD + 1)
    spoken = [each[positions(each) != BETWEEN] for each in map(lattice.alignment, choice.arcs)]
    frames, phones = np.array([(len(each), starts_phone(each).sum()) for each in spoken]).T
    middles = lattice.node_frames[lattice.targets[choice.arcs]] - frames / 2
    starts, ends = (np.sort(lattice.node_frames[nodes]) for nodes in (lattice.sources, lattice.targets))
    rivals = np.searchsorted(starts, middles, "right") - np.searchsorted(ends, middles)
    beside = around[:, [NEIGHBOURHOOD - 1, NEIGHBOURHOOD + 1]].min(1)
    lengths = np.log1p(frames), np.log1p(phones)
    costs = np.log1p(lattice.graph_costs[choice.arcs].clip(min=0))
    return np.column_stack(
        [np.ones_like(odds), odds, posteriors, beside, around.mean(1), np.log1p(rivals), *lengths, costs]
    )


def confidences(features: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return (0.5 + 0.5 * np.tanh(features @ coefficients / 2)).clip(CERTAINTY, 1 - CERTAINTY)


def calibrate(features: np.ndarray, right: np.ndarray) -> list[float]:
    """Newton's method on the log-likelihood, with the curvature's bound where a full step would overshoot."""
    start, prior = np.array(UNCALIBRATED), PRIOR * np.eye(FEATURES)

    def loss(coefficients: np.ndarray) -> float:
        logits, moved = features @ coefficients, coefficients - start
        return float((np.logaddexp(0, logits) - right * logits).sum() + moved @ prior @ moved / 2)

    best = start
    for _ in range(NEWTON_STEPS):
        p = 0.5 + 0.5 * np.tanh(features @ best / 2)
        gradient = features.T @ (p - right) + prior @ (best - start)
        curvatures = ((features.T * spread) @ features + prior for spread in (p * (1 - p), 0.25))
        best = min((best - np.linalg.solve(curvature, gradient) for curvature in curvatures), key=loss)
    return best.round(5).tolist()
