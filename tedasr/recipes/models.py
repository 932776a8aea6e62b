"""The order of training: each kind of model as its diagram of stages."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from tedasr.neural.precision import fastest_dtype
from tedasr.recipes.cache import Artifact
from tedasr.recipes.config import ModelConfig, ModelKind
from tedasr.recipes.feature_stages import TrainingSet, cepstral_features, with_bottleneck_features
from tedasr.recipes.fitting import PRECISIONS
from tedasr.recipes.gmm_stages import AlignmentSetup, align, monophones, triphones
from tedasr.recipes.network_stages import Shape, Targets, cross_entropy, pretrain
from tedasr.recipes.run import Run
from tedasr.recipes.sizes import size_for
from tedasr.recipes.sources import Speech


class Trained(NamedTuple):
    data: TrainingSet  # the features that the model scores
    model: Artifact
    hmm: Artifact  # the stage that trained its HMMs, so that all models over them share a graph


@dataclass(frozen=True)
class Recipe:
    """Trains on one corpus. The names of its stages start with `prefix`."""

    run: Run
    config: ModelConfig
    setup: AlignmentSetup
    speech: Speech
    prefix: str = ""

    def train(self, out_of_domain: Speech | None) -> Trained:
        if self.config.kind == ModelKind.gmm:
            return self.gmm()
        if self.config.kind == ModelKind.hybrid:
            return self.hybrid()
        assert out_of_domain
        return self.hybrid_mlan(replace(self, speech=out_of_domain, prefix="other_"))

    def gmm(self) -> Trained:
        run, gmm, hours, name = self.run, self.config.gmm, self.speech.hours, self.prefix.__add__
        data = TrainingSet(
            self.speech, cepstral_features(run, name("features"), self.speech.audio, self.config.features)
        )
        schedule = replace(gmm.monophones, gaussians=gmm.monophones.gaussians or size_for("monophone_gaussians", hours))
        model = monophones(run, name("monophones"), data, self.setup, gmm.topology, gmm.monophone_utterances, schedule)
        alignment = align(run, name("monophone_alignment"), data, self.setup, model)
        states = gmm.states or size_for("states", hours)
        schedule = replace(gmm.triphones, gaussians=gmm.triphones.gaussians or size_for("gaussians", hours))
        model = triphones(run, name("triphones"), data, self.setup, alignment, states, gmm.frames_per_state, schedule)
        return Trained(data, model, model)

    def hybrid(self) -> Trained:
        gmm = self.gmm()
        return Trained(gmm.data, self._network("hybrid", gmm, gmm.data), gmm.hmm)

    def hybrid_mlan(self, other: "Recipe") -> Trained:
        gmm, other_gmm = self.gmm(), other.gmm()
        first_level = other._network("bottleneck", other_gmm, other_gmm.data, self.config.network.bottleneck)
        features = with_bottleneck_features(self.run, "mlan_features", gmm.data.features, first_level)
        data = TrainingSet(self.speech, features)
        return Trained(data, self._network("mlan", gmm, data), gmm.hmm)

    def _network(self, name: str, teacher: Trained, data: TrainingSet, bottleneck: int = 0) -> Artifact:
        """A network from `data` to the tied states that `teacher` aligns."""
        run, config, hours = self.run, self.config.network, self.speech.hours
        targets = Targets(data, align(run, f"{self.prefix}alignment", teacher.data, self.setup, teacher.model))
        layers, width = config.layers or size_for("layers", hours), config.width or size_for("width", hours)
        shape, precision = Shape(config.context, layers, width, bottleneck), PRECISIONS[fastest_dtype(run.device)]
        start = pretrain(run, f"{self.prefix}{name}_rbms", targets, shape, config.rbm, precision)
        options = replace(config.training, batch_size=config.training.batch_size or size_for("batch_size", hours))
        return cross_entropy(run, f"{self.prefix}{name}", targets, start, options, precision)
