from dataclasses import replace

import numpy as np
import pytest
import torch
from lightning import Callback

from tedasr.errors import InputError
from tedasr.gmm.training import EmSchedule
from tedasr.graphs.compiler import training_graphs
from tedasr.hmm.contexts import UNALIGNED
from tedasr.search.acoustic import GivenScores, Scorable
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.engine import AlignOptions
from tedasr.search.transitions import tied_states
from tedasr.text.lexicon import SPOKEN_NOISE
from tests.gmm.flat_start import flat_start
from tests.toy import LEXICON, spoken_shard


def test_a_flat_start_finds_the_phones_and_their_durations(device):
    shard, truth = spoken_shard(200, 0, ("ab", "abc", "bd", "ca", "a", "unheard"))
    module = flat_start([shard], device)
    phones = module.hmm.tree.phones[tied_states(module.alignments[0])]
    assert (phones == truth).mean() > 0.9
    assert (phones[truth == SPOKEN_NOISE] == SPOKEN_NOISE).mean() > 0.9
    assert (1 / (1 - module.hmm.loop_probabilities[module.hmm.tree.is_speech])).mean() == pytest.approx(4, abs=0.3)
    assert len(module.gmm.means) == 50


def test_likelihood_does_not_fall_from_one_iteration_to_the_next(device):
    likelihoods = []

    class Record(Callback):
        def on_train_epoch_end(self, trainer, module):
            likelihoods.append(float(module.statistics.log_likelihood))

    flat_start([spoken_shard(60, 0)[0]], device, EmSchedule(6, [1, 2, 3, 4, 5]), callbacks=[Record()])
    assert len(likelihoods) == 6
    assert np.diff(likelihoods).min() >= 0


def test_an_utterance_that_will_not_align_is_named_once_and_left_out(device, caplog):
    shard, _ = spoken_shard(30, 0)
    utterances = [*shard.utterances[:-1], replace(shard.utterances[-1], words=("abc",) * 50)]
    module = flat_start([replace(shard, utterances=utterances)], device)
    assert caplog.text.count("talk0 (29.00 to 30.00 s) does not align") == 1
    assert list(np.flatnonzero(module.alignments[0] == UNALIGNED)) == list(range(*shard.frames.offsets[-2:]))
    assert module.transitions.sum() == shard.frames.offsets[-2]


def test_a_corpus_in_which_nothing_aligns_is_an_error(device):
    shard, _ = spoken_shard(3, 0)
    with pytest.raises(InputError, match="No utterance aligns"):
        flat_start([replace(shard, utterances=[replace(u, words=("abc",) * 50) for u in shard.utterances])], device)


def test_scoring_only_the_beam_gives_the_paths_and_scores_of_scoring_all():
    shard, _ = spoken_shard(30, 0)
    module, engine = flat_start([shard], torch.device("cpu")), CpuEngine()
    lazy, whole = (
        engine.align(training_graphs(shard.transcripts, LEXICON, module.hmm), utterances, AlignOptions())
        for utterances in (
            [Scorable(module.gmm, frames) for frames in shard.frames],
            [Scorable(GivenScores(), module.gmm.log_likelihoods(frames)) for frames in shard.frames],
        )
    )
    for found, expected in zip(lazy, whole, strict=True):
        np.testing.assert_array_equal(found.transitions, expected.transitions)
        np.testing.assert_allclose(found.acoustic_costs, expected.acoustic_costs, atol=2e-3)
