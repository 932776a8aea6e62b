"""The order in which hybrid and tandem systems are trained, on top of a GMM's features and tied states."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tedasr.augmentation.perturbation import perturbations
from tedasr.extensions import Extension
from tedasr.features.chain import ProjectionKind
from tedasr.features.shards import open_shards
from tedasr.neural.precision import fastest_dtype
from tedasr.neural.sequence import NetworkCriterion
from tedasr.recipes.adaptation_stages import speaker_adapted_frames
from tedasr.recipes.alignment_stages import Aligned, AlignmentSetup, align
from tedasr.recipes.branch_stages import Outputs, appended, bridge, chained, encoder_branch, network_branch
from tedasr.recipes.cache import File, Files
from tedasr.recipes.config import OTHER
from tedasr.recipes.copies import Copy
from tedasr.recipes.evaluation_stages import Trial
from tedasr.recipes.feature_stages import frames_from_audio, frames_from_frames
from tedasr.recipes.first_levels import pretrained_layers, saved_network
from tedasr.recipes.fitting import PRECISIONS, Precision
from tedasr.recipes.gmm_recipe import GmmRecipe, Trained
from tedasr.recipes.lattice_stages import weak_lattices
from tedasr.recipes.network_stages import (
    Lesson,
    Shape,
    averaged,
    cross_entropy,
    lattice_free_mmi,
    new_outputs,
    pretrain,
    sequence_training,
    through_em,
    with_hop,
)
from tedasr.recipes.sizes import size_for
from tedasr.recipes.system_files import ADAPTED_FEATURES, CANONICAL, ENCODER, FEATURES, NETWORK, STEP, USAGE

FURTHER_EPOCHS, FURTHER_RATE = 0.3, 0.25  # of the first training's, for a network that is trained on


@dataclass(frozen=True)
class NetworkRecipe:
    gmm: GmmRecipe
    other_setup: Callable[[], AlignmentSetup]  # it also pronounces the other domain's words

    def hybrid(self) -> Files:
        run, config, trained = self.gmm.run, self.gmm.config, self.gmm.maximum_likelihood(self.gmm.train)
        copies = self._copies(self.gmm.realigned(trained))
        own, name = copies, "mlan" if config.is_mlan else "hybrid"
        if step := self._first_level(trained, own):
            copies = self._through("mlan_features", own, step, {ADAPTED_FEATURES: step})
        if config.encoder.name:
            copies = self._with_encoder(own[0], copies)
        network = self._network(name, copies, is_hybrid=True)
        if config.network.realign:
            alignment = align(run, f"{name}_alignment", copies[0].data, self.gmm.setup, trained.model, network)
            copies = [replace(each, alignment=alignment) for each in copies]
            network = self._trained(f"{name}_realigned", copies, network, further=True, is_hybrid=True)
        files = {**copies[0].data.files, **trained.hmms, NETWORK: network}
        if config.mpe:
            files[NETWORK] = self._sequence_trained(copies, files)
        if config.network.hop > 1:
            files[NETWORK] = with_hop(run, "hop", files[NETWORK], config.network.hop) / NETWORK
        return files

    def tandem(self) -> Files:
        """Its networks stand on the GMM without SAT, so that the whole GMM recipe can follow them."""
        run, config = self.gmm.run, self.gmm.config
        trained = replace(self.gmm, config=replace(config, sat=False)).maximum_likelihood(self.gmm.train)
        own = copies = self._copies(self.gmm.realigned(trained))
        options, steps = config.tandem, list(filter(None, [self._first_level(trained, own)]))
        if steps:
            copies = self._through("mlan_features", own, steps[0])
        bottleneck = config.network.bottleneck * (options.outputs == Outputs.bottleneck)
        network = self._network("tandem_network", copies, bottleneck)
        branch = network_branch(run, "tandem_branch", copies[0], network, options.outputs, options.appended) / STEP
        if options.through_em:
            branch = through_em(run, "through_em", copies, branch, _dim(own), options.em, self._precision) / STEP
        step = appended(run, "tandem_step", [[*steps, branch]]) / STEP
        front_end = chained(run, "tandem_front_end", [own[0].data.files[FEATURES], step]) / STEP
        (features,) = self._through("tandem_features", own[:1], step, {FEATURES: front_end})
        projection = replace(config.features, projection=ProjectionKind.hlda, dim=options.dim)
        with run.named("tandem_"):
            return self.gmm.finished(self.gmm.on_features(Aligned(features.data, features.alignment), projection))

    def _first_level(self, trained: Trained, own: list[Copy]) -> File | None:
        """MLAN's step, which appends the outputs of each network of another domain."""
        run, config, branches = self.gmm.run, self.gmm.config, []
        for number, source in enumerate(config.first_levels(has_other_domain=bool(self.gmm.inputs.out_of_domain))):
            before: list[File] = []
            if source == OTHER:
                recipe = replace(self.gmm, setup=self.other_setup())
                with run.named("other_"):
                    copies = self._copies(recipe.carry_over(self.gmm.inputs.other(), trained))
                    network = self._network("bottleneck", copies, config.network.bottleneck)
            with run.named(f"first_level_{number + 1}_"):
                copies = own if config.first_level.retrain else own[:1]
                if source != OTHER:
                    saved = saved_network(run, source, config.features.frame_shift)
                    before = [bridge(run, "bridge", own[0], saved[FEATURES], saved.get(ADAPTED_FEATURES)) / STEP]
                    copies, network = self._through("features", copies, before[0]), saved[NETWORK]
                    if config.first_level.retrain:
                        network = new_outputs(run, "outputs", network, own[0]) / NETWORK
                if config.first_level.retrain:
                    network = self._trained("retrained", copies, network, further=True)
                branch = network_branch(run, "branch", copies[0], network, Outputs.bottleneck, config.first_level.dim)
                branches.append([*before, branch / STEP])
        return appended(run, "mlan_front_end", branches) / STEP if branches else None

    def _with_encoder(self, original: Copy, copies: list[Copy]) -> list[Copy]:
        run, config, audio = self.gmm.run, self.gmm.config, original.data.speech.audio
        source = pretrained_layers(config.encoder)
        step = encoder_branch(run, "encoder", original, source, config.features.frame_shift, config.encoder.dim) / STEP
        return [
            each.with_frames(
                frames_from_audio(
                    run, _numbered("encoder_features", number), audio, step, each.perturbation, each.data.frames
                ),
                each.data.files | {ENCODER: step},
            )
            for number, each in enumerate(copies)
        ]

    def _copies(self, aligned: Aligned) -> list[Copy]:
        """The original comes first."""
        run, speech, frames, files = self.gmm.run, aligned.data.speech, aligned.data.frames, aligned.data.files
        copies = [original := Copy(aligned.data, aligned.alignment, frames, None)]
        for number, change in enumerate(perturbations(self.gmm.config.network.augmentation, speech.hours), 1):
            frames = frames_from_audio(run, _numbered("features", number), speech.audio, files[FEATURES], change)
            copy = replace(original, perturbation=change).with_frames(frames, files)
            if CANONICAL in files:
                copy = copy.with_frames(
                    speaker_adapted_frames(run, _numbered("cmllr", number), copy, files[CANONICAL], 1), files
                )
            copies.append(copy)
        return copies

    def _through(self, name: str, copies: list[Copy], step: File, files: Files | None = None) -> list[Copy]:
        return [
            each.with_frames(
                frames_from_frames(self.gmm.run, _numbered(name, n), each.data.frames, step),
                each.data.files | (files or {}),
            )
            for n, each in enumerate(copies)
        ]

    def _network(self, name: str, copies: list[Copy], bottleneck: int = 0, is_hybrid: bool = False) -> File:
        config, hours = self.gmm.config.network, copies[0].data.speech.hours
        layers, width = config.layers or size_for("layers", hours), config.width or size_for("width", hours)
        rank = size_for("rank", hours) if config.rank is None else config.rank
        window, own = config.context * config.stride, Extension(config.module) if config.module else None
        shape = Shape(window, layers, width, bottleneck, config.units, config.stride, config.normalised, rank)
        start = pretrain(self.gmm.run, f"{name}_rbms", copies, own, shape, config.rbm, self._precision) / NETWORK
        return self._trained(name, copies, start, is_hybrid=is_hybrid)

    def _trained(
        self, name: str, copies: list[Copy], start: File, further: bool = False, is_hybrid: bool = False
    ) -> File:
        return cross_entropy(self.gmm.run, name, self._lesson(copies, further), start, is_hybrid) / NETWORK

    def _lesson(self, copies: list[Copy], further: bool = False) -> Lesson:
        options, hours = self.gmm.config.network.training, copies[0].data.speech.hours
        options = replace(options, batch_size=options.batch_size or size_for("batch_size", hours))
        if further:
            epochs = max(round(FURTHER_EPOCHS * options.max_epochs), 1)
            options = replace(options, max_epochs=epochs, rate=FURTHER_RATE * options.rate)
        return Lesson(copies, options, min(open_shards(copies[0].timing.folder)[0].dim, _dim(copies)), self._precision)

    def _sequence_trained(self, copies: list[Copy], files: Files) -> File:
        gmm, config, start, aligned = self.gmm, self.gmm.config.network, files[NETWORK], copies[0]
        if config.sequence.criterion == NetworkCriterion.lattice_free:
            mmi = lattice_free_mmi(gmm.run, "mmi", self._lesson(copies), start, config.sequence.lattice_free) / NETWORK
            return averaged(gmm.run, "averaging", mmi, start, config.sequence.averaging) / NETWORK
        lattices = weak_lattices(
            gmm.run, "mpe_lattices", aligned, start, files[USAGE], gmm.setup, config.sequence.lattices
        )
        dev = Trial(gmm.with_graph(files), gmm.settings, gmm.inputs.dev, gmm.setup.engine)
        return sequence_training(gmm.run, "mpe", self._lesson(copies), start, lattices, config.sequence, dev) / NETWORK

    @property
    def _precision(self) -> Precision:
        return PRECISIONS[fastest_dtype(self.gmm.run.device)]


def _dim(copies: list[Copy]) -> int:
    return open_shards(copies[0].data.frames.folder)[0].dim


def _numbered(name: str, copy: int) -> str:
    return f"copy_{copy}_{name}" if copy else name
