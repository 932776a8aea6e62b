"""From a model's configuration to the files of its system: the labels first, and then the acoustic model."""

from dataclasses import dataclass, replace
from itertools import chain

from tedasr.corpus.types import respelt_utterances
from tedasr.recipes.alignment_stages import AlignmentSetup
from tedasr.recipes.cache import Files
from tedasr.recipes.config import Domain, LabelStart, ModelConfig, ModelKind
from tedasr.recipes.dictionary import completed
from tedasr.recipes.gmm_recipe import GmmRecipe
from tedasr.recipes.inputs import Inputs
from tedasr.recipes.label_recipe import Labels, label, require_labels
from tedasr.recipes.label_stages import Labeller
from tedasr.recipes.language_recipe import Language
from tedasr.recipes.network_recipe import NetworkRecipe
from tedasr.recipes.run import Run
from tedasr.recipes.sources import Speech
from tedasr.recipes.system import Settings
from tedasr.recipes.system_files import LM
from tedasr.search.selection import EngineName


@dataclass(frozen=True)
class ModelRecipe:
    run: Run
    inputs: Inputs
    language: Language
    engine: EngineName
    g2p: bool

    def system(self, model: ModelConfig, settings: Settings) -> tuple[Files, list[Labels]]:
        """With each round of labels."""
        rounds: list[Labels] = []
        talks, config = self.inputs.train.talks, model.labels
        for number in range(1, 1 + config.rounds if talks and model.domain != Domain.other else 1):
            if rounds or config.start == LabelStart.other:
                with self.run.named(f"round_{number}_"):
                    labeller = self._labeller(model, rounds)
            else:
                labeller = self.inputs.labeller()
            rounds.append(label(self.run, f"round_{number}_labels", talks, labeller, config))
            require_labels("data.train", self._speech(rounds).utterances)
        gmm = self._gmm_recipe(model, settings, rounds)
        networks = NetworkRecipe(gmm, lambda: self._both_domains(model, gmm.train))
        recipe = (
            networks.hybrid if model.is_hybrid else gmm.acoustics if model.kind == ModelKind.gmm else networks.tandem
        )
        return self.language.files | gmm.with_graph(recipe()), rounds

    def _labeller(self, model: ModelConfig, rounds: list[Labels]) -> Labeller:
        """A GMM of the last round's labels, or before any of the other domain."""
        switches = {"sat": model.labels.sat, "gender": model.labels.gender, "mpe": False, "vtln": False, "mllr": False}
        plain = replace(model, kind=ModelKind.gmm, domain=Domain.own if rounds else Domain.other, **switches)  # type: ignore[arg-type]
        settings = Settings(model.adaptation.first_pass, model.adaptation, False)
        files = self._gmm_recipe(plain, settings, rounds).acoustics() | {LM: self.language.files[LM]}
        return Labeller(files, settings, self.language.dictionary, self.engine)

    def _speech(self, rounds: list[Labels]) -> Speech:
        labelled = respelt_utterances(rounds[-1].utterances if rounds else [], self.inputs.dictionary.lexicon.entries)
        return Speech(self.inputs.train.utterances + labelled)

    def _gmm_recipe(self, model: ModelConfig, settings: Settings, rounds: list[Labels]) -> GmmRecipe:
        train = self._speech(rounds)
        if model.domain == Domain.pooled:
            train = Speech(train.utterances + self.inputs.other().utterances)
        # The other domain's words stay out of the domain's own stages, so that every model of a sweep shares those.
        if model.domain in (Domain.own, Domain.pooled):
            setup = self._setup("transcript_pronunciations", model, train)
        else:
            setup = self._both_domains(model, train)
        return GmmRecipe(self.run, model, train, self.inputs, self.language, setup, settings)

    def _both_domains(self, model: ModelConfig, train: Speech) -> AlignmentSetup:
        return self._setup("other_pronunciations", model, train, self.inputs.other())

    def _setup(self, name: str, model: ModelConfig, *corpora: Speech) -> AlignmentSetup:
        said = chain.from_iterable(sentence for speech in corpora for sentence in speech.sentences if self.g2p)
        base = self.inputs.dictionary
        dictionary = completed(self.run, name, base.plus(self.inputs.words), said, base)
        return AlignmentSetup(dictionary, model.gmm.alignment, self.engine)
