"""The order in which hybrid systems are trained, on top of a GMM's features, tied states and graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tedasr.neural.precision import fastest_dtype
from tedasr.recipes.alignment_stages import Aligned, AlignmentSetup
from tedasr.recipes.cache import File, Files
from tedasr.recipes.feature_stages import TrainingSet, appended_bottleneck, frames_from_frames
from tedasr.recipes.fitting import PRECISIONS
from tedasr.recipes.gmm_recipe import GmmRecipe
from tedasr.recipes.network_stages import Shape, cross_entropy, pretrain
from tedasr.recipes.sizes import size_for
from tedasr.recipes.system_files import ADAPTED_FEATURES, NETWORK


@dataclass(frozen=True)
class NetworkRecipe:
    gmm: GmmRecipe

    def hybrid(self) -> Files:
        trained = self.gmm.maximum_likelihood(self.gmm.train)
        network = self._network("hybrid", self.gmm.realigned(trained))
        return {**trained.data.files, **trained.hmms, NETWORK: network}

    def hybrid_mlan(self, other_setup: Callable[[], AlignmentSetup]) -> Files:
        run, trained = self.gmm.run, self.gmm.maximum_likelihood(self.gmm.train)
        setup = other_setup()
        with run.named("other_"):
            other = replace(self.gmm, setup=setup).carry_over(self.gmm.inputs.other(), trained)
            first_level = self._network("bottleneck", other, self.gmm.config.network.bottleneck)
        step = appended_bottleneck(run, "mlan_front_end", first_level) / ADAPTED_FEATURES
        frames = frames_from_frames(run, "mlan_features", trained.data.frames, step)
        data = TrainingSet(trained.data.speech, frames, {**trained.data.files, ADAPTED_FEATURES: step})
        network = self._network("mlan", replace(self.gmm.realigned(trained), data=data))
        return {**data.files, **trained.hmms, NETWORK: network}

    def _network(self, name: str, targets: Aligned, bottleneck: int = 0) -> File:
        run, config, hours = self.gmm.run, self.gmm.config.network, targets.data.speech.hours
        layers, width = config.layers or size_for("layers", hours), config.width or size_for("width", hours)
        shape, precision = Shape(config.context, layers, width, bottleneck), PRECISIONS[fastest_dtype(run.device)]
        start = pretrain(run, f"{name}_rbms", targets, shape, config.rbm, precision) / NETWORK
        options = replace(config.training, batch_size=config.training.batch_size or size_for("batch_size", hours))
        return cross_entropy(run, name, targets, start, options, precision) / NETWORK
