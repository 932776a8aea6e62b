"""The schema of `conf/train.yaml`. Hydra checks every key against it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from omegaconf import MISSING

from tedasr.errors import InputError
from tedasr.features.chain import FeatureOptions
from tedasr.gmm.training import EmSchedule
from tedasr.hmm.topology import Topology
from tedasr.neural.cross_entropy import CrossEntropyOptions
from tedasr.neural.rbm import RbmOptions
from tedasr.recipes.settings import SearchConfig, TrainerConfig, require_positive
from tedasr.recipes.tracking import LoggerConfig
from tedasr.search.engine import AlignOptions, DecodeOptions

Places = Any  # one path or URL, or a list of them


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
    order: int = 3
    max_ngrams: int = 2_000_000


class ModelKind(StrEnum):
    gmm = "gmm"
    hybrid = "hybrid"
    hybrid_mlan = "hybrid_mlan"


@dataclass
class GmmConfig:
    topology: Topology = field(default_factory=Topology)
    alignment: AlignOptions = field(default_factory=AlignOptions)
    monophone_utterances: int = 500  # the shortest
    monophones: EmSchedule = field(default_factory=lambda: EmSchedule(20, [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18]))
    states: int | None = None  # by default it follows the hours of speech
    frames_per_state: int = 100  # the fewest that a split of the tree may leave
    triphones: EmSchedule = field(default_factory=lambda: EmSchedule(30, [4, 10, 18]))


@dataclass
class NetworkConfig:
    layers: int | None = None  # by default these two follow the hours of speech
    width: int | None = None
    context: int = 5  # frames on each side
    bottleneck: int = 40  # of MLAN's first level
    rbm: RbmOptions = field(default_factory=RbmOptions)
    training: CrossEntropyOptions = field(default_factory=CrossEntropyOptions)


@dataclass
class ModelConfig:
    kind: ModelKind = MISSING
    sat: bool = False
    mpe: bool = False
    features: FeatureOptions = field(default_factory=FeatureOptions)
    gmm: GmmConfig = field(default_factory=GmmConfig)
    network: NetworkConfig = field(default_factory=NetworkConfig)
    search: DecodeOptions = field(default_factory=DecodeOptions)


@dataclass
class TrainConfig:
    data: DataConfig = field(default_factory=DataConfig)
    lm: LmConfig = field(default_factory=LmConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    logger: LoggerConfig = field(default_factory=LoggerConfig)
    out: str = MISSING
    cache: str | None = None  # by default the user's cache folder

    def check(self) -> None:
        """Refuse values that have the right type but cannot work."""
        for key in ("sat", "mpe"):
            if getattr(self.model, key):
                raise InputError(f"model.{key}=true is not available in this version. Use model.{key}=false.")
        if self.lm.arpa and self.lm.text:
            raise InputError("lm.arpa and lm.text are both set, but lm.arpa is used as it is. Give one of them.")
        if self.model.features.coefficients > self.model.features.bands:
            raise InputError("model.features.coefficients is above model.features.bands. Lower it.")
        if self.model.kind == ModelKind.hybrid_mlan and self.model.network.layers == 1:
            raise InputError("model.network.layers=1 leaves no room for MLAN's bottleneck. Give 2 or more.")
        _check_numbers("", self)


_MAY_BE_ZERO = {"context", "deltas", "frames", "l2", "halve_below", "stop_below", "wer_points"}


def _check_numbers(prefix: str, group: Any) -> None:
    for name, value in vars(group).items():
        if hasattr(value, "__dataclass_fields__"):
            _check_numbers(f"{prefix}{name}.", value)
        elif type(value) in (int, float) and not isinstance(group, DataConfig) and (value or name not in _MAY_BE_ZERO):
            require_positive(**{prefix + name: value})
