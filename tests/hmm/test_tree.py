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

LENGTHS = np.ones(6, np.int32)
STUMP = monophone_tree(LENGTHS)
PHONE_MEANS = np.array([-20, -30, 0, 0.5, 10, 10.5])  # so phones 2 and 3 are alike, and 4 and 5


def moments_of(mean_in_context, frames=100):
    contexts = np.array([(p, 0, a, b, at) for p, a, b in itertools.product(range(6), repeat=3) for at in (FIRST, LAST)])
    means = np.array([PHONE_MEANS[row[0]] + mean_in_context(*row) for row in contexts])
    return ContextMoments(contexts, frames * np.column_stack([np.ones(len(means)), means, means**2 + 4]))


def stay(phone, position, frames):
    loop = phone << STATE_SHIFT | position << POSITION_SHIFT | FIRST_STATE
    return [loop | FORWARD] + [loop] * (frames - 1)


ALIGNMENT = np.array(
    [*stay(2, FIRST, 2), *stay(3, LAST, 1), UNALIGNED, *stay(4, ONLY, 3), *stay(0, BETWEEN, 1), *stay(5, ONLY, 1)],
    np.int32,
)
OFFSETS = np.array([0, 3, 4, 9])


def test_questions_group_phones_that_sound_alike():
    questions = {tuple(np.flatnonzero(row)) for row in phone_questions(moments_of(lambda *_: 0), LENGTHS, 8)}
    assert {(2, 3), (4, 5), (0,), (5,)} <= questions
    assert (3, 4) not in questions


def test_the_tree_finds_the_contexts_that_matter():
    def shift(phone, _, left, right, position):
        return 4 * ((phone == 2 and left in (4, 5)) or (phone == 3 and right == 0) or (phone == 4 and position == LAST))

    seen = moments_of(shift)
    tree = grow_tree(seen, LENGTHS, 9, 1)
    classes = [(row[0], shift(*row)) for row in seen.contexts]
    assert len(set(zip(classes, tied_states_of(tree, seen.contexts), strict=True))) == tree.num_states == 9
    assert (tree.phones[tied_states_of(tree, seen.contexts)] == seen.contexts[:, 0]).all()


def test_leaves_keep_enough_frames_and_silence_is_not_split():
    seen = moments_of(lambda phone, _, left, right, position: left + 2 * right, frames=10)
    tree = grow_tree(seen, LENGTHS, 1000, 150)
    assert np.bincount(tied_states_of(tree, seen.contexts), seen.moments[:, 0]).min() >= 150
    assert list(np.bincount(tree.phones) > 1) == [False, False, True, True, True, True]


def test_contexts_cross_words_but_not_utterances():
    contexts, visit = visits(STUMP, ALIGNMENT, OFFSETS)
    assert contexts[:, [2, 0, 3]].tolist() == [[0, 2, 3], [2, 3, 0], [0, 4, 0], [4, 0, 5], [0, 5, 0]]
    assert visit.tolist() == [0, 0, 1, 2, 2, 2, 3, 4]


def test_moments_add_up_over_shards():
    frames = Frames(torch.arange(9.0)[:, None], OFFSETS, np.zeros(3, int))
    seen = gather_moments(STUMP, [(frames, ALIGNMENT)] * 2)
    assert seen.moments[seen.contexts[:, 0] == 4].tolist() == [[6, 2 * (4 + 5 + 6), 2 * (16 + 25 + 36)]]
    assert seen.moments[:, 0].sum() == 16


def test_conversion_to_another_tree_and_back_is_lossless():
    tree = random_tree(LENGTHS, 40)
    converted = convert_alignment(ALIGNMENT, OFFSETS, STUMP, tree)
    assert converted[0] >> STATE_SHIFT == tied_states_of(tree, np.array([[2, 0, 0, 3, FIRST]]))
    assert (convert_alignment(converted, OFFSETS, tree, STUMP) == ALIGNMENT).all()


def test_loop_probabilities_are_the_share_of_frames_that_stay():
    hmm = Hmm.untrained(STUMP).reestimated(count_transitions(ALIGNMENT, 6))
    assert hmm.loop_probabilities == pytest.approx([0.01, 0.75, 1 / 2, 0.01, 2 / 3, 0.01])
