"""The schema of `conf/train.yaml`. Hydra checks every key against it."""

import logging
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, cast

from omegaconf import MISSING, OmegaConf

from tedasr.augmentation.perturbation import AugmentationOptions
from tedasr.errors import InputError
from tedasr.extensions import registered
from tedasr.features.chain import FeatureOptions
from tedasr.gmm.mpe import MpeOptions
from tedasr.gmm.training import EmSchedule
from tedasr.hmm.topology import Topology
from tedasr.limits import GRAPH_NGRAMS, VOCABULARY_WORDS, require_at_most
from tedasr.lm.rnn_training import RnnOptions
from tedasr.neural.cross_entropy import CrossEntropyOptions
from tedasr.neural.network import Units
from tedasr.neural.rbm import RbmOptions
from tedasr.neural.sequence import SequenceOptions
from tedasr.recipes.adapter import AdaptationOptions
from tedasr.recipes.branch_stages import Outputs
from tedasr.recipes.settings import SearchConfig, TrainerConfig, check_one_source, require_positive
from tedasr.recipes.sources import SHIPPED, Places
from tedasr.recipes.starter import STARTER
from tedasr.recipes.tracking import LoggerConfig
from tedasr.rescoring.tuning import PassSwitches
from tedasr.search.engine import AlignOptions, DecodeOptions
from tedasr.supervision.filters import Filter
from tedasr.tandem.through_em import WARM_UP, ThroughEmOptions

log = logging.getLogger(__name__)

OTHER = "other"


@dataclass
class DataConfig:
    """A relative path lies below `root`. `a*` stands for all that it matches, and `a|b` for the first that exists."""

    root: str | None = None
    train: Places = MISSING
    dev: Places = None  # by default talks are held out from `train`
    test: Places = None
    out_of_domain: Places = None
    lexicon: str | None = None  # by default CMUdict
    lm_arpa: str | None = None  # the preset's language model, or its text; `lm.arpa` and `lm.text` replace both
    lm_text: Places = None


@dataclass
class LmConfig:
    arpa: str | None = None
    text: Places = None
    out_of_domain: Places = None  # text of which only the sentences that are like the domain's are used
    g2p: bool = True  # pronounce the words that the lexicon lacks, in the transcripts too
    new_words: int = 20_000  # the most of those in the vocabulary
    order: int = 3
    max_ngrams: int = 1_500_000  # of the first pass; its graph takes about 350 bytes for each
    rescoring_order: int = 4
    rescoring_max_ngrams: int = 30_000_000
    rnn: RnnOptions = field(default_factory=RnnOptions)
    export: bool = False  # also write the rescoring model as OUT/rescoring.arpa


class ModelKind(StrEnum):
    gmm = "gmm"
    tandem = "tandem"
    hybrid = "hybrid"
    tandem_mlan = "tandem_mlan"
    hybrid_mlan = "hybrid_mlan"


class Domain(StrEnum):
    """What a model is trained on."""

    own = "own"  # data.train
    other = "other"  # data.out_of_domain
    map = "map"  # data.out_of_domain, and then data.train by MAP
    pooled = "pooled"  # both together


class LabelStart(StrEnum):
    """What labels the subtitled talks first."""

    system = "system"  # the saved one that the key `system` names
    other = "other"  # a GMM of data.out_of_domain


@dataclass
class LabelConfig:
    filter: Filter = Filter.words
    max_wer: float = 30.0
    rounds: int = 1  # each after the first uses a GMM of the labels before
    start: LabelStart = LabelStart.system
    sat: bool = True  # these two describe the GMMs that are trained to label
    gender: bool = False


@dataclass
class GmmConfig:
    topology: Topology = field(default_factory=Topology)
    alignment: AlignOptions = field(default_factory=AlignOptions)
    monophone_utterances: int = 500  # the shortest, and more if they make under half an hour
    monophones: EmSchedule = field(default_factory=lambda: EmSchedule(20, [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18]))
    states: int | None = None  # by default it follows the hours of speech
    frames_per_state: int = 100  # the fewest that a split of the tree may leave
    triphones: EmSchedule = field(default_factory=lambda: EmSchedule(30, [4, 14]))
    sat_rounds: int = 3  # of estimating the talks' transforms and their target, before the last tree and after it
    sat_states: int | None = None  # by default `states`, if that is set
    sat: EmSchedule = field(default_factory=lambda: EmSchedule(28, [8, 18]))
    mpe: MpeOptions = field(default_factory=MpeOptions)
    map_tau: float = 20.0  # for another domain's model, and for each gender's


@dataclass
class NetworkConfig:
    module: str | None = None  # a registered subclass of Network
    layers: int | None = None  # by default these three follow the hours of speech
    width: int | None = None
    rank: int | None = None  # of the output layer; 0 leaves it whole
    normalised: bool = True  # batch normalisation, and shortcuts around the layers
    units: Units = Units.rectified
    context: int = 3  # frames on each side,
    stride: int = 1  # this far apart
    hop: int = 1  # a search scores one frame in so many
    bottleneck: int = 40  # of a tandem's network and of MLAN's first level
    realign: bool = False  # train on with the hybrid's own alignment
    augmentation: AugmentationOptions = field(default_factory=AugmentationOptions)
    rbm: RbmOptions = field(default_factory=RbmOptions)
    training: CrossEntropyOptions = field(default_factory=CrossEntropyOptions)
    sequence: SequenceOptions = field(default_factory=SequenceOptions)


@dataclass
class TandemConfig:
    outputs: Outputs = Outputs.bottleneck
    appended: int = 30  # dimensions of them
    dim: int = 52  # of all the features, after HLDA
    through_em: bool = False
    em: ThroughEmOptions = field(default_factory=ThroughEmOptions)


@dataclass
class FirstLevelConfig:
    networks: list[str] | None = None  # each is `other`, trained on data.out_of_domain, or a saved system
    retrain: bool = False  # on data.train
    dim: int = 40  # of each one's features


@dataclass
class EncoderConfig:
    name: str | None = None  # on the Hugging Face hub, or a folder
    layers: list[int] = field(default_factory=lambda: [-2, -1])
    dim: int = 192


@dataclass
class ModelConfig:
    kind: ModelKind = MISSING
    sat: bool = True
    mpe: bool = False
    vtln: bool = False
    mllr: bool = False
    gender: bool = False
    gmm_share: float = 0.0  # with SAT, a hybrid's search takes this much of its scores from the GMM
    domain: Domain = Domain.own
    pronunciation_probabilities: bool = True  # and those of silence
    labels: LabelConfig = field(default_factory=LabelConfig)  # for talks with subtitles
    features: FeatureOptions = field(default_factory=FeatureOptions)
    gmm: GmmConfig = field(default_factory=GmmConfig)
    network: NetworkConfig = field(default_factory=NetworkConfig)
    tandem: TandemConfig = field(default_factory=TandemConfig)
    first_level: FirstLevelConfig = field(default_factory=FirstLevelConfig)
    encoder: EncoderConfig = field(default_factory=EncoderConfig)
    adaptation: AdaptationOptions = field(default_factory=AdaptationOptions)
    search: DecodeOptions = field(default_factory=DecodeOptions)

    @property
    def is_hybrid(self) -> bool:
        return self.kind in (ModelKind.hybrid, ModelKind.hybrid_mlan)

    @property
    def is_mlan(self) -> bool:
        return self.kind in (ModelKind.tandem_mlan, ModelKind.hybrid_mlan)

    def first_levels(self, has_other_domain: bool) -> list[str]:
        if self.first_level.networks is not None:
            return self.first_level.networks if self.is_mlan else []
        return [OTHER if has_other_domain else STARTER] if self.is_mlan and not self.encoder.name else []

    def other_domain_key(self, has_other_domain: bool) -> str | None:
        """The setting, if any, by which data.out_of_domain is used."""
        uses = {
            f"model.domain={self.domain}": self.domain != Domain.own,
            "model.labels.start=other": self.labels.start == LabelStart.other,
            "model.first_level.networks": OTHER in self.first_levels(has_other_domain),
        }
        return next((key for key, used in uses.items() if used), None)

    def check(self) -> None:
        for key in (key for key in ("mllr", "gender") if getattr(self, key) and self.is_hybrid):
            raise InputError(f"model.{key} applies only to GMMs. Leave it out, or use model=gmm.")
        if self.domain in (Domain.other, Domain.map) and self.kind != ModelKind.gmm:
            raise InputError(f"model.domain={self.domain} applies only to GMMs. Leave it out, or use model=gmm.")
        if self.tandem.through_em and self.tandem.em.frames <= 2 * WARM_UP * self.tandem.em.batch_size:
            raise InputError(f"model.tandem.em.frames must be over {2 * WARM_UP} batches. Raise it.")
        if self.encoder.name and self.kind != ModelKind.hybrid_mlan:
            raise InputError("A pretrained encoder is the first level of a hybrid. Use model=hybrid_mlan.")
        if self.gender and self.mpe:
            raise InputError("model.gender adapts by maximum likelihood, which would undo MPE. Add model.mpe=false.")
        if self.features.coefficients > self.features.bands:
            raise InputError("model.features.coefficients is above model.features.bands. Lower it.")
        if self.kind not in (ModelKind.gmm, ModelKind.hybrid) and self.network.layers == 1:
            raise InputError("model.network.layers=1 leaves no room for a bottleneck. Give 2 or more.")
        if max((chances := self.network.training.regularisation).dropout, chances.masking) >= 1:
            raise InputError("model.network.training.regularisation has a chance of 1 or more. Give one below 1.")
        for key, share in {
            "gmm_share": self.gmm_share,
            "network.sequence.averaging": self.network.sequence.averaging,
        }.items():
            if share >= 1:
                raise InputError(f"model.{key}={share} is out of range. Give a share below 1.")
        for name in filter(None, [self.network.module, *self.features.steps]):
            registered(name)
        _check_numbers("model.", self)


@dataclass
class TrainConfig:
    data: DataConfig = field(default_factory=DataConfig)
    lm: LmConfig = field(default_factory=LmConfig)
    system: str = STARTER  # the saved system that labels talks with subtitles
    words: str | None = None  # a file of words to add, with or without their phones
    model: ModelConfig = field(default_factory=ModelConfig)
    passes: PassSwitches = field(default_factory=PassSwitches)
    search: SearchConfig = field(default_factory=SearchConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    logger: LoggerConfig = field(default_factory=LoggerConfig)
    rows: dict[str, Any] = field(default_factory=dict)  # an experiment's table: what each row changes in `model`
    only: list[str] = field(default_factory=list)  # the rows to run; by default all
    rover: list[str] = field(default_factory=list)  # rows to combine, into the system that is saved
    plot: str | None = None  # what the rows of an experiment's grid stand for, to draw OUT/rows.png
    out: str = MISSING
    cache: str | None = None  # by default the user's cache folder

    @property
    def combined(self) -> list[str]:
        """There is no combination if `only` leaves out one of its rows."""
        return list(dict.fromkeys(self.rover)) if set(self.rover) <= set(self.only or self.rover) else []

    def checked_models(self) -> dict[str, ModelConfig]:
        """The model of each row, or the one with no name. Values that cannot work are refused."""
        if self.data.root == "":
            raise InputError("data.root is needed. Add data.root=PATH to the command.")
        if str(self.data.dev).startswith(SHIPPED) and not str(self.data.train).startswith(SHIPPED):
            raise InputError("data.train is yours, but the other data would be the demo's. Add data=custom.")
        check_one_source(self.lm.arpa, self.lm.text or self.lm.out_of_domain)
        if self.lm.export and (self.lm.arpa or not self.passes.ngram):
            raise InputError("lm.export writes the rescoring model, which lm.arpa and passes.ngram=false leave out.")
        for name in ("lm", "search", "logger"):
            _check_numbers(f"{name}.", getattr(self, name))
        require_at_most(self.lm.max_ngrams, GRAPH_NGRAMS, "lm.max_ngrams is {}", "Lower it")
        require_at_most(self.lm.new_words, VOCABULARY_WORDS, "lm.new_words is {}", "Lower it")
        for row in (row for row in self.only if row not in self.rows):
            raise InputError(f"only names '{row}', which is not among the experiment's rows: {list(self.rows)}.")
        models = {}
        for row, changes in ({row: self.rows[row] for row in self.only or self.rows} or {"": {}}).items():
            model = cast(ModelConfig, OmegaConf.to_object(OmegaConf.merge(self.model, changes)))
            model.check()
            if self.data.out_of_domain or not (what := model.other_domain_key(False)):
                models[row] = model
            elif row:
                log.warning("The row '%s' is left out, because data.out_of_domain is not set.", row)
        if not models:
            raise InputError(f"{what} needs a second corpus. Add data.out_of_domain=DIR, or choose another model.")
        if self.combined and (len(self.combined) < 2 or not models.keys() >= set(self.combined)):
            raise InputError(
                f"rover needs two or more of an experiment's rows, and there are {list(filter(None, models))}."
            )
        return models


_MAY_BE_ZERO = set(
    """averaging boost context deltas distortion dropout frames gmm_share l2 masking max_wer new_words noisy_copies
    rank smoothing speed_copies splice tau weight_decay wer_points""".split()
)


def _check_numbers(prefix: str, group: Any) -> None:
    for name, value in vars(group).items():
        if hasattr(value, "__dataclass_fields__"):
            _check_numbers(f"{prefix}{name}.", value)
        elif type(value) in (int, float) and (value or name not in _MAY_BE_ZERO):
            require_positive(**{prefix + name: value})
