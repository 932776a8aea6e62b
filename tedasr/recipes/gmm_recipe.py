"""The order in which a GMM system is trained."""

from dataclasses import dataclass, replace

from tedasr.corpus.types import by_speaker
from tedasr.extensions import Extension
from tedasr.features.chain import FeatureOptions, ProjectionKind
from tedasr.gmm.training import EmSchedule
from tedasr.recipes.adaptation_stages import first_pass_model, gender_dependent, map_adapted, speaker_adapted_frames
from tedasr.recipes.alignment_stages import PROJECTION, Aligned, AlignmentSetup, align, projection, tree, usage
from tedasr.recipes.cache import Artifact, Files
from tedasr.recipes.config import Domain, ModelConfig
from tedasr.recipes.evaluation_stages import Trial
from tedasr.recipes.feature_stages import (
    TrainingSet,
    frames_from_audio,
    frames_from_frames,
    plain_front_end,
    warping_front_end,
)
from tedasr.recipes.gmm_stages import mixtures, monophones
from tedasr.recipes.graph_stages import graph_files
from tedasr.recipes.inputs import Inputs
from tedasr.recipes.language_recipe import Language
from tedasr.recipes.lattice_stages import weak_lattices
from tedasr.recipes.mpe_stages import minimum_phone_error
from tedasr.recipes.run import Run
from tedasr.recipes.sizes import Size, size_for
from tedasr.recipes.sources import Speech
from tedasr.recipes.system import Settings
from tedasr.recipes.system_files import (
    CANONICAL,
    FEATURES,
    FIRST_PASS,
    GENDER_GMMS,
    GMM,
    HMM,
    LM,
    SECOND_PASS,
    USAGE,
)


@dataclass(frozen=True)
class Trained:
    data: TrainingSet  # the frames that `model` scores
    model: Artifact  # by maximum likelihood, with its last alignment
    independent: Artifact  # the same, or with SAT its twin for frames that are not adapted
    hmms: Files  # with the usage of the lexicon

    @property
    def files(self) -> Files:
        return {**self.data.files, **self.hmms, GMM: self.model / GMM}


@dataclass(frozen=True)
class GmmRecipe:
    run: Run
    config: ModelConfig
    train: Speech
    inputs: Inputs
    language: Language
    setup: AlignmentSetup
    settings: Settings

    def with_graph(self, files: Files) -> Files:
        return files | graph_files(
            self.run, self.language.files[LM], self.language.dictionary, files[HMM], files[USAGE]
        )

    def acoustics(self) -> Files:
        in_domain = self.config.domain in (Domain.own, Domain.pooled)
        with self.run.named("" if in_domain else "other_"):
            trained = self.maximum_likelihood(self.train if in_domain else self.inputs.other())
        return self.finished(trained)

    def finished(self, trained: Trained) -> Files:
        """With whichever of MAP, MPE and gender are asked for."""
        run, config = self.run, self.config
        files, aligned = trained.files, None
        if config.domain == Domain.map:
            aligned = self.carry_over(self.train, trained)
            files[GMM] = map_adapted(run, "map", aligned, files[GMM], config.gmm.map_tau) / GMM
        if config.mpe:
            files[GMM] = self._discriminative(aligned or self.realigned(trained), files) / GMM
        if config.gender:
            aligned = aligned or Aligned(trained.data, trained.model)
            labels = [talk[0].gender for talk in by_speaker(aligned.data.speech.utterances)]
            models = gender_dependent(run, "genders", aligned, files[GMM], config.gmm.map_tau, labels)
            files |= {name: models / name for name in GENDER_GMMS}
        if config.gender or config.mllr:
            files.setdefault(FIRST_PASS, files[GMM])
        return files

    def maximum_likelihood(self, speech: Speech) -> Trained:
        run, gmm, data = self.run, self.config.gmm, self._base_features(speech)
        schedule = _sized(gmm.monophones, "monophone_gaussians", speech)
        model = monophones(run, "monophones", data, self.setup, gmm.topology, gmm.monophone_utterances, schedule)
        aligned = Aligned(data, align(run, "monophone_alignment", data, self.setup, model))
        return self.on_features(aligned, self.config.features)

    def on_features(self, aligned: Aligned, features: FeatureOptions) -> Trained:
        """From any alignment of any frames. The last tree serves every pass and later model, so they share a graph."""
        run = self.run
        data, model = self._triphones(aligned, features)
        independent = model
        if self.config.sat:
            data, model, independent = self._speaker_adaptive(data, model)
        probabilities = self.config.pronunciation_probabilities
        used = usage(run, "usage", Aligned(data, model), self.setup.dictionary, probabilities) / USAGE
        return Trained(data, model, independent, {HMM: model / HMM, USAGE: used})

    def _triphones(self, aligned: Aligned, features: FeatureOptions) -> tuple[TrainingSet, Artifact]:
        run, gmm, data, speech = self.run, self.config.gmm, aligned.data, aligned.data.speech
        states = gmm.states or size_for("states", speech.hours)
        aligned = self._with_new_tree("tree", aligned, states)
        if features.projection != ProjectionKind.none:
            learnt = projection(run, "projection", aligned, features)
            frames = frames_from_frames(run, "projected_features", data.frames, learnt / PROJECTION)
            data = TrainingSet(speech, frames, {FEATURES: learnt / FEATURES})
            aligned = self._with_new_tree("projected_tree", replace(aligned, data=data), states)
        return data, mixtures(run, "triphones", aligned, self.setup, _sized(gmm.triphones, "gaussians", speech))

    def _with_new_tree(self, name: str, aligned: Aligned, states: int) -> Aligned:
        return Aligned(aligned.data, tree(self.run, name, aligned, states, self.config.gmm.frames_per_state))

    def _base_features(self, speech: Speech) -> TrainingSet:
        options = self.config.features
        steps = plain_front_end(self.run, "front_end", options, list(map(Extension, options.steps))) / FEATURES
        if self.config.vtln:
            steps = warping_front_end(self.run, "vtln", steps, speech.audio) / FEATURES
        return TrainingSet(speech, frames_from_audio(self.run, "features", speech.audio, steps), {FEATURES: steps})

    def _speaker_adaptive(self, raw: TrainingSet, model: Artifact) -> tuple[TrainingSet, Artifact, Artifact]:
        """The adapted frames, their model, and its twin for the first pass.

        The tree is grown again once the frames are adapted: its splits then follow contexts, and not speakers.
        """
        run, gmm, speech = self.run, self.config.gmm, raw.speech
        frames = speaker_adapted_frames(run, "cmllr", Aligned(raw, model), None, gmm.sat_rounds)
        states = gmm.sat_states or gmm.states or size_for("sat_states", speech.hours)
        aligned = self._with_new_tree("sat_tree", Aligned(replace(raw, frames=frames), model), states)
        frames = speaker_adapted_frames(run, "sat_cmllr", aligned, None, gmm.sat_rounds)
        data = TrainingSet(speech, frames, {**raw.files, CANONICAL: frames / CANONICAL})
        model = mixtures(run, "sat", replace(aligned, data=data), self.setup, _sized(gmm.sat, "sat_gaussians", speech))
        independent = first_pass_model(run, "first_pass", Aligned(data, model), raw)
        return (
            replace(data, files={**data.files, FIRST_PASS: independent / GMM, SECOND_PASS: model / GMM}),
            model,
            independent,
        )

    def realigned(self, trained: Trained) -> Aligned:
        return Aligned(trained.data, align(self.run, "alignment", trained.data, self.setup, trained.model))

    def carry_over(self, speech: Speech, trained: Trained) -> Aligned:
        """Another corpus, in the features and the tied states of a trained system."""
        run, files = self.run, trained.data.files
        data = TrainingSet(speech, frames_from_audio(run, "features", speech.audio, files[FEATURES]), files)
        if CANONICAL in files:
            aligned = Aligned(data, align(run, "first_alignment", data, self.setup, trained.independent))
            data = replace(data, frames=speaker_adapted_frames(run, "cmllr", aligned, files[CANONICAL], 1))
        return self.realigned(replace(trained, data=data))

    def _discriminative(self, aligned: Aligned, files: Files) -> Artifact:
        run, options = self.run, self.config.gmm.mpe
        lattices = weak_lattices(run, "mpe_lattices", aligned, files[GMM], files[USAGE], self.setup, options.lattices)
        dev = Trial(self.with_graph(files), replace(self.settings, mllr=False), self.inputs.dev, self.setup.engine)
        return minimum_phone_error(run, "mpe", aligned, files[GMM], lattices, options, dev)


def _sized(schedule: EmSchedule, size: Size, speech: Speech) -> EmSchedule:
    return replace(schedule, gaussians=schedule.gaussians or size_for(size, speech.hours))
