"""The factored recurrent language model: an LSTM over the summed embeddings of each word's factors."""

from functools import partial

import torch
from torch import nn

from tedasr.features.frames import sent

State = tuple[torch.Tensor, torch.Tensor]

CLUSTER_STARTS = (1000, 4000, 16_000)


class RnnLm(nn.Module):
    """The vocabulary has its commonest words first.

    The output is an adaptive softmax (Grave and others, 2017): a rare word costs the softmax of its own cluster only.
    """

    factors: torch.Tensor

    def __init__(self, vocabulary: list[str], num_factors: int, embeddings: int, width: int) -> None:
        super().__init__()
        self.vocabulary, self.num_factors, self.embeddings, self.width = vocabulary, num_factors, embeddings, width
        self.register_buffer("factors", torch.zeros(len(vocabulary), num_factors, dtype=torch.int64))
        self.embedding = nn.EmbeddingBag(embeddings, width // 2, mode="sum", sparse=True)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.lstm, self.dropout = nn.LSTM(width // 2, width), nn.Dropout(0.0)
        self.starts = [start for start in CLUSTER_STARTS if start < len(vocabulary)]
        self.head = nn.Linear(width, min(len(vocabulary), CLUSTER_STARTS[0]) + len(self.starts))
        self.tails = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width >> number, bias=False), nn.Linear(width >> number, end - start))
            for number, (start, end) in enumerate(
                zip(self.starts, [*self.starts[1:], len(vocabulary)], strict=False), 1
            )
        )

    def read(self, words: torch.Tensor, state: State | None = None) -> tuple[torch.Tensor, State]:
        """[length, sentences] in; out [length, sentences, width], and the state to go on from."""
        factors = self.factors[sent(words.flatten(), self.factors.device)]
        inputs = self.embedding(factors).unflatten(0, words.shape)
        outputs, state = self.lstm(self.dropout(inputs), state)
        assert state
        return self.dropout(outputs), state

    def log_probabilities(self, outputs: torch.Tensor, words: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        """Of each word after its row of `outputs`. Many words may share a row, and with it the softmax.

        `words` and `rows` are on the CPU, so that sorting them into clusters does not wait for a GPU.
        """
        moved = partial(sent, device=outputs.device)
        clusters = torch.bucketize(words, words.new_tensor(self.starts), right=True)
        in_head = torch.where(clusters > 0, CLUSTER_STARTS[0] + clusters - 1, words)
        logs = self.head(outputs).log_softmax(1, dtype=torch.float32)[moved(rows), moved(in_head)]
        for number, (start, tail) in enumerate(zip(self.starts, self.tails, strict=True), 1):
            (members,) = (clusters == number).nonzero(as_tuple=True)
            needed, places = map(moved, rows[members].unique(return_inverse=True))
            within = tail(outputs[needed]).log_softmax(1, dtype=torch.float32)[places, moved(words[members] - start)]
            logs = logs.index_add(0, moved(members), within)
        return logs
