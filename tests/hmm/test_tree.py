import itertools

import numpy as np
import pytest
import torch

from tedasr.features.frames import Frames
from tedasr.hmm.clustering import grow_tree
from tedasr.hmm.contexts import UNALIGNED, convert_alignment, visits
from tedasr.hmm.model import Hmm, count_transitions
from tedasr.hmm.moments import ContextMoments, gather_moments
from tedasr.hmm.questions import phone_questions
from tedasr.hmm.tree import monophone_tree, tied_states_of
from tedasr.search.transitions import BETWEEN, FIRST, FIRST_STATE, FORWARD, LAST, ONLY, POSITION_SHIFT, STATE_SHIFT
from tests.toy import random_tree

A, B, C, D = range(8, 12)  # the phones before them are not speech
HEARD = [0, 1, A, B, C, D]
LENGTHS = np.ones(12, np.int32)
STUMP = monophone_tree(LENGTHS)
PHONE_MEANS = dict(zip(HEARD, [-20, -30, 0, 0.5, 10, 10.5], strict=True))  # so A and B are alike, and C and D


def moments_of(mean_in_context, frames=100):
    contexts = np.array([(p, 0, a, b, at) for p, a, b in itertools.product(HEARD, repeat=3) for at in (FIRST, LAST)])
    means = np.array([PHONE_MEANS[row[0]] + mean_in_context(*row) for row in contexts])
    return ContextMoments(contexts, frames * np.column_stack([np.ones(len(means)), means, means**2 + 4]))


def stay(phone, position, frames):
    loop = phone << STATE_SHIFT | position << POSITION_SHIFT | FIRST_STATE
    return [loop | FORWARD] + [loop] * (frames - 1)


ALIGNMENT = np.array(
    [*stay(A, FIRST, 2), *stay(B, LAST, 1), UNALIGNED, *stay(C, ONLY, 3), *stay(0, BETWEEN, 1), *stay(D, ONLY, 1)],
    np.int32,
)
OFFSETS = np.array([0, 3, 4, 9])


def test_questions_group_phones_that_sound_alike():
    questions = {tuple(np.flatnonzero(row)) for row in phone_questions(moments_of(lambda *_: 0), LENGTHS, 12)}
    assert {(A, B), (C, D), (0,), (D,)} <= questions
    assert (B, C) not in questions


def test_the_tree_finds_the_contexts_that_matter():
    def shift(phone, _, left, right, position):
        return 4 * ((phone == A and left in (C, D)) or (phone == B and right == 0) or (phone == C and position == LAST))

    seen = moments_of(shift)
    tree = grow_tree(seen, LENGTHS, 15, 1)
    classes = [(row[0], shift(*row)) for row in seen.contexts]
    assert len(set(zip(classes, tied_states_of(tree, seen.contexts), strict=True))) == 9
    assert tree.num_states == 15
    assert (tree.phones[tied_states_of(tree, seen.contexts)] == seen.contexts[:, 0]).all()


def test_leaves_keep_enough_frames_and_silence_is_not_split():
    seen = moments_of(lambda phone, _, left, right, position: left + 2 * right, frames=10)
    tree = grow_tree(seen, LENGTHS, 1000, 150)
    assert np.bincount(tied_states_of(tree, seen.contexts), seen.moments[:, 0])[tree.is_speech].min() >= 150
    assert list(np.bincount(tree.phones) > 1) == [False] * 8 + [True] * 4


def test_contexts_cross_words_but_not_utterances():
    contexts, visit = visits(STUMP, ALIGNMENT, OFFSETS)
    assert contexts[:, [2, 0, 3]].tolist() == [[0, A, B], [A, B, 0], [0, C, 0], [C, 0, D], [0, D, 0]]
    assert visit.tolist() == [0, 0, 1, 2, 2, 2, 3, 4]


def test_moments_add_up_over_shards():
    frames = Frames(torch.arange(9.0)[:, None], OFFSETS, np.zeros(3, int))
    seen = gather_moments(STUMP, [(frames, ALIGNMENT)] * 2)
    assert seen.moments[seen.contexts[:, 0] == C].tolist() == [[6, 2 * (4 + 5 + 6), 2 * (16 + 25 + 36)]]
    assert seen.moments[:, 0].sum() == 16


def test_conversion_to_another_tree_and_back_is_lossless():
    tree = random_tree(LENGTHS, 40)
    converted = convert_alignment(ALIGNMENT, OFFSETS, STUMP, tree)
    assert converted[0] >> STATE_SHIFT == tied_states_of(tree, np.array([[A, 0, 0, B, FIRST]]))
    assert (convert_alignment(converted, OFFSETS, tree, STUMP) == ALIGNMENT).all()


def test_loop_probabilities_are_the_share_of_frames_that_stay():
    hmm = Hmm.untrained(STUMP).reestimated(count_transitions(ALIGNMENT, 12))
    assert hmm.loop_probabilities[HEARD] == pytest.approx([0.01, 0.75, 1 / 2, 0.01, 2 / 3, 0.01])
