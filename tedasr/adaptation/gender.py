"""Gender-dependent models: each is the pooled model carried by MAP to one gender's talks."""

from collections.abc import Sequence
from functools import partial

import torch

from tedasr.adaptation.map import map_adapt
from tedasr.adaptation.talk import Talk
from tedasr.corpus.types import GENDERS, Gender
from tedasr.gmm.model import Gmm
from tedasr.gmm.statistics import Statistics
from tedasr.threads import thread_map


def likeliest(models: Sequence[Gmm], talk: Talk) -> int:
    return int(torch.stack([talk.statistics(gmm).log_likelihood for gmm in models]).argmax())


def gender_models(pooled: Gmm, talks: Sequence[Talk], labels: Sequence[Gender | None], tau: float) -> list[Gmm]:
    """As GENDERS. An unlabelled talk joins the likelier one; unless both are labelled, voices are clustered."""

    def fit(groups: Sequence[int | None]) -> list[Gmm]:
        members = ([talk for talk, group in zip(talks, groups, strict=True) if group == index] for index in (0, 1))
        return [map_adapt(pooled, partial(_total, chosen), tau) for chosen in members]

    if set(GENDERS) - set(labels):
        return fit(_two_kinds_of_voice(pooled, talks))
    known = [None if label is None else GENDERS.index(label) for label in labels]
    models = fit(known)
    if None in known:
        return fit(
            [likeliest(models, talk) if group is None else group for talk, group in zip(talks, known, strict=True)]
        )
    return models


def _total(talks: Sequence[Talk], gmm: Gmm) -> Statistics:
    return sum(thread_map(lambda talk: talk.statistics(gmm), talks), Statistics.none(gmm))


def _two_kinds_of_voice(gmm: Gmm, talks: Sequence[Talk]) -> list[int]:
    """Split along the main axis of how talks' frames depend on the means, which in speech is mostly gender."""

    def slopes(talk: Talk) -> torch.Tensor:
        statistics = talk.statistics(gmm)
        residuals = statistics.moments[:, 1 : 1 + gmm.means.shape[1]] - statistics.counts[:, None] * gmm.means
        return (residuals.T @ torch.nn.functional.pad(gmm.means, (0, 1), value=1)).flatten() / (
            1 + statistics.counts.sum()
        )

    points = torch.stack(list(thread_map(slopes, talks)))
    return list((torch.linalg.svd(points - points.mean(0), full_matrices=False).U[:, 0] > 0).int().tolist())
