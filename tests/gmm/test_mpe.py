from dataclasses import replace

import numpy as np
import pytest
import torch
from lightning import Callback, Trainer

from tedasr.gmm.baum_welch import extended_baum_welch
from tedasr.gmm.mpe import MpeOptions, MpeShard, MpeTraining
from tedasr.gmm.statistics import Statistics, expectation
from tedasr.gmm.update import maximisation
from tedasr.graphs.compiler import decoding_graph
from tedasr.graphs.usage import Usage
from tedasr.hmm.criteria import Criterion
from tedasr.lm.grammar import ngram_grammar
from tedasr.search.acoustic import Scorable
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.engine import DecodeOptions
from tests.gmm.flat_start import QUIET, flat_start
from tests.gmm.known import draw, grouped, random_gmm
from tests.lm.texts import ngrams_of
from tests.toy import LEXICON, spoken_shard


def statistics_of(gmm, frames, shift, device):
    x, states = draw(gmm, frames)
    return expectation(gmm, x + shift, grouped(states, device))


def test_with_nothing_to_compete_against_the_update_is_maximum_likelihood(device):
    gmm = random_gmm([2, 1], 3, device)
    seen, none = statistics_of(gmm, 3000, 0.3, device), Statistics.none(gmm)
    for update in (extended_baum_welch(gmm, seen, none, seen, 0, 2), extended_baum_welch(gmm, none, none, seen, 50, 2)):
        torch.testing.assert_close(update.means, maximisation(gmm, seen).means, atol=2e-3, rtol=0)
        torch.testing.assert_close(update.variances, maximisation(gmm, seen).variances, atol=2e-3, rtol=0)


def test_means_flee_a_heavy_denominator_and_variances_stay_positive(device):
    gmm = random_gmm([1, 1], 3, device)
    light, heavy = statistics_of(gmm, 50, 0, device), statistics_of(gmm, 5000, 4, device)
    update = extended_baum_welch(gmm, light, heavy, light, 0, 0.01)
    assert (update.means < gmm.means).all()
    assert (update.variances > 0.3 * gmm.variances).all()


@pytest.mark.parametrize(
    ("criterion", "verdicts", "chosen"), [(Criterion.mpe, [5, 4, 2, 3, 3], 2), (Criterion.mmi, [1, 2, 2, 2, 2], 0)]
)
def test_expected_accuracy_rises_and_dev_chooses_the_iteration(device, criterion, verdicts, chosen):
    shard, _ = spoken_shard(80, 0)
    trained = flat_start([shard], device)
    blurred = replace(trained.gmm, means=trained.gmm.means + torch.randn_like(trained.gmm.means))
    unigram = ngrams_of(shard.transcripts, 1)
    graph = decoding_graph(ngram_grammar(unigram, LEXICON), LEXICON, trained.hmm, Usage())
    utterances = [Scorable(blurred, frames) for frames in shard.frames.to(device)]
    lattices = list(CpuEngine().decode(graph, utterances, DecodeOptions(0.05, 15, 8)))
    judged, accuracies = [], []

    def judge(gmm):
        judged.append(gmm)
        return verdicts[len(judged) - 1]

    class Record(Callback):
        def on_train_epoch_end(self, trainer, module):
            accuracies.append(module.accuracy)

    shards = [MpeShard(shard.frames, trained.alignments[0], lattices)]
    options = MpeOptions(criterion, iterations=4, tau=0, acoustic_scale=0.05)
    module = MpeTraining(blurred, trained.hmm.tree, shards, options, judge)
    Trainer(accelerator=device.type, devices=1, max_epochs=4, callbacks=[Record()], **QUIET).fit(module)
    assert np.diff(accuracies).min() > 0
    assert module.best is judged[chosen]
