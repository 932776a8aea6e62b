"""Training the recurrent language model on a budget of tokens."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from lightning import LightningModule

from tedasr.lm.ngrams import END_ID, START_ID
from tedasr.lm.rnn import RnnLm
from tedasr.lm.text import Text, sentence_lengths
from tedasr.ranks import Ranks

MOST_PASSES = 4  # over any one text
LARGEST = {"cpu": (3_000_000, 256, 2048), "cuda": (1_000_000_000, 1024, 16_384)}  # tokens, width, a batch's tokens
FEWEST_STEPS = 1500
LONGEST_PIECE = 64  # tokens; a longer sentence is trained on in pieces
BATCHES_SORTED_TOGETHER = 200
PADDING = -1
EPOCHS = 20


@dataclass
class RnnOptions:
    factored: bool = True  # stem, suffix and class beside the word
    tokens: int | None = None  # by default these three follow the text's size and the kind of device
    width: int | None = None
    batch_tokens: int | None = None
    rate: float = 0.004


def sized(options: RnnOptions, words: int, device: torch.device) -> RnnOptions:
    most_tokens, widest, largest_batch = LARGEST[device.type]
    tokens = options.tokens or min(MOST_PASSES * words, most_tokens)
    width = options.width or min(128 * max(round((min(words, tokens) / 1e5) ** 0.25), 1), widest)
    batch_tokens = options.batch_tokens or min(max(tokens // FEWEST_STEPS, 256), largest_batch)
    return replace(options, tokens=tokens, width=width, batch_tokens=batch_tokens)


def quotas(sizes: np.ndarray, weights: np.ndarray, budget: int) -> np.ndarray:
    """Tokens from each text: in proportion to its weight, as far as MOST_PASSES allow.

    >>> quotas(np.array([10, 1000]), np.array([0.5, 0.5]), 200).tolist()
    [40, 160]
    """
    given = np.zeros(len(sizes))
    for _ in sizes:
        room = (weights + 1e-3) * (given < MOST_PASSES * sizes)
        given = np.minimum(given + (budget - given.sum()) * room / max(room.sum(), 1e-9), MOST_PASSES * sizes)
    return given.round().astype(int)


class SentenceBatches:
    """Padded [length, sentences] batches of like lengths, in which each text has about its quota of tokens."""

    def __init__(self, texts: Sequence[Text], vocabulary: list[str], tokens: Sequence[int], batch_tokens: int) -> None:
        rng = np.random.default_rng(0)
        self.texts, self.ids = texts, [text.ids_in(vocabulary) for text in texts]
        drawn = [_draw(text, quota, rng) for text, quota in zip(texts, tokens, strict=True)]
        # Each text is spread over the whole run, so that none is forgotten at its end.
        order = np.concatenate([(np.arange(len(spans)) + 0.5) / len(spans) for spans in drawn if len(spans)]).argsort()
        owners = np.repeat(np.arange(len(texts)), [len(spans) for spans in drawn])
        pieces = np.column_stack([owners, np.concatenate(drawn)])[order]
        self.batches: list[np.ndarray] = []
        for group in _runs_of(pieces, batch_tokens * BATCHES_SORTED_TOGETHER):
            batches = _runs_of(group[group[:, 2].argsort(kind="stable")], batch_tokens)
            self.batches += [batches[index] for index in rng.permutation(len(batches))]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, number: int) -> torch.Tensor:
        pieces = self.batches[number]
        batch = np.full((pieces[:, 2].max(), len(pieces)), PADDING)
        for column, (owner, start, length) in enumerate(pieces.tolist()):
            batch[:length, column] = self.ids[owner][self.texts[owner].tokens[start : start + length]]
        return torch.from_numpy(batch)

    def __iter__(self) -> Iterator[torch.Tensor]:
        return map(self.__getitem__, range(len(self)))


def _runs_of(pieces: np.ndarray, tokens: int) -> list[np.ndarray]:
    return np.split(pieces, np.flatnonzero(np.diff((pieces[:, 2] - 1).cumsum() // tokens)) + 1)


def _draw(text: Text, tokens: int, rng: np.random.Generator) -> np.ndarray:
    """[pieces, 2] of start and length: shuffled passes over the text, until `tokens` words and ends are drawn."""
    lengths = np.concatenate([sentence_lengths(piece) for piece in text.pieces()])
    parts = -(-(lengths - 1) // LONGEST_PIECE)
    skipped = LONGEST_PIECE * (np.arange(parts.sum()) - (parts.cumsum() - parts).repeat(parts))
    starts = (lengths.cumsum() - lengths).repeat(parts) + skipped
    spans = np.column_stack([starts, (lengths.repeat(parts) - skipped).clip(max=LONGEST_PIECE + 1)])
    passes = range(tokens // int((lengths - 1).sum()) + 1)
    spans = np.concatenate([rng.permutation(spans) for _ in passes])
    return spans[(spans[:, 1] - 1).cumsum() <= tokens]


class RnnTraining(LightningModule):
    """One pass over the batches, with a rate that rises briefly and then falls to nothing.

    The pass is cut into `epochs`, so that it can be resumed. Each rank takes some of a batch's sentences.
    """

    def __init__(self, network: RnnLm, batches: SentenceBatches, rate: float, dropout: float) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.network, self.batches, self.rate, self.epochs = network, batches, rate, min(EPOCHS, len(batches))
        network.dropout.p = dropout

    def train_dataloader(self) -> range:
        return range(math.ceil(len(self.batches) / self.epochs))

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        embeddings = self.network.embedding.weight
        rest = [parameter for parameter in self.network.parameters() if parameter is not embeddings]
        return [torch.optim.Adam(rest, betas=(0.9, 0.99), fused=True), torch.optim.SparseAdam([embeddings])]

    def training_step(self, step: int) -> None:
        if (index := self.current_epoch * int(self.trainer.num_training_batches) + step) >= len(self.batches):
            return
        batch, ranks = self.batches[index], Ranks.of(self)
        words, own = int((batch[1:] > START_ID).sum()), batch[:, ranks.index :: ranks.count]
        loss = torch.zeros((), device=self.device)
        if own.numel():
            loss = -log_probabilities(self.network, own)[0].sum() / words
            self.manual_backward(loss)
        self.log("loss", ranks.total(loss.detach().clone()), on_step=False, on_epoch=True, batch_size=words)
        if ranks.count > 1:
            self._sum_gradients(ranks)
        optimizers, left = self.optimizers(), 1 - index / len(self.batches)
        assert isinstance(optimizers, list)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = self.rate * min((index + 1) / 50, 1, 1.5 * left)
            optimizer.step()
            optimizer.zero_grad()

    def _sum_gradients(self, ranks: Ranks) -> None:
        """Only gloo adds sparse tensors, so the embeddings' gradient goes by the CPU."""
        for each in self.network.parameters():
            sparse = each is self.network.embedding.weight
            if each.grad is None:
                each.grad = torch.zeros_like(each).to_sparse(1) if sparse else torch.zeros_like(each)
            each.grad = ranks.total(each.grad.coalesce().cpu() if sparse else each.grad).to(each.device)


def log_probabilities(network: RnnLm, batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Of every token of a padded batch, which is on the CPU, but its first row; and those tokens."""
    outputs, _ = network.read(batch[:-1].where(batch[:-1] != PADDING, END_ID))
    words = batch[1:].flatten()
    (rows,) = (words > START_ID).nonzero(as_tuple=True)
    return network.log_probabilities(outputs.flatten(0, 1), words[rows], rows), words[rows]
