"""A system made small enough to ship: half precision, rounded n-grams, and nothing that can be made again."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save, save_file

from tedasr.lm.ngrams import NgramModel
from tedasr.lm.storage import load_ngrams, save_ngrams
from tedasr.recipes.system_files import ARPA, GMM, GRAPH, HMM, LEXICON, LM, MANIFEST, SECOND_PASS, WORDS
from tedasr.text.lexicon import Lexicon, cmudict_path, read_lexicon, write_lexicon

LOG_STEP = 0.03
LARGE = 10_000  # elements; a smaller tensor keeps its precision
NGRAMS, VOCABULARY, ADDED = "ngrams.npz", "vocabulary.json", "pronunciations.json"


def pack(system: Path, path: Path) -> None:
    """For a system whose lexicon adds to CMUdict, and that has no later language models."""
    manifest = json.loads((system / MANIFEST).read_text())
    manifest.pop("checksums", None)  # the archive has its own
    names = manifest["files"].keys() - {GRAPH, WORDS, ARPA}
    if GMM in names and SECOND_PASS in names and (system / GMM).read_bytes() == (system / SECOND_PASS).read_bytes():
        names.remove(SECOND_PASS)
        manifest["copies"] = {SECOND_PASS: GMM}
    model = load_ngrams(system / LM)
    members = {MANIFEST: json.dumps(manifest).encode(), VOCABULARY: json.dumps(model.vocabulary).encode()}
    members |= {NGRAMS: _packed_ngrams(model), ADDED: _additions(read_lexicon(system / LEXICON))}
    for name in sorted(names - {LM, LEXICON}):
        members[name] = (
            _halved(system / name) if name.endswith(".safetensors") and name != HMM else (system / name).read_bytes()
        )
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_LZMA)


def unpack(path: Path, folder: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        manifest, made = json.loads(archive.read(MANIFEST)), (MANIFEST, NGRAMS, VOCABULARY, ADDED)
        archive.extractall(folder, [name for name in archive.namelist() if name not in made])
        model = _unpacked_ngrams(json.loads(archive.read(VOCABULARY)), archive.read(NGRAMS))
        added = json.loads(archive.read(ADDED))
    for file in folder.glob("*.safetensors"):
        _restore(file)
    for copy, original in manifest.pop("copies", {}).items():
        (folder / copy).write_bytes((folder / original).read_bytes())
    save_ngrams(model, folder / LM)
    write_lexicon(Lexicon({**read_lexicon(cmudict_path()).entries, **added}), folder / LEXICON)
    manifest["files"] = {file.name: file.stat().st_size for file in sorted(folder.iterdir())}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1))


def _additions(lexicon: Lexicon) -> bytes:
    known = read_lexicon(cmudict_path()).entries
    return json.dumps({word: each for word, each in lexicon.entries.items() if each != known.get(word)}).encode()


def _halved(path: Path) -> bytes:
    """The two bytes of each number are stored apart, and the low one coarsened, so that they compress."""
    tensors, formats = load_file(path), {}
    for name, tensor in tensors.items():
        if tensor.is_floating_point() and tensor.numel() >= LARGE:
            bits = (tensor.half().view(torch.int16) + 4) & ~7
            tensors[name], formats[name] = (
                bits[..., None].view(torch.uint8).movedim(-1, 0).contiguous(),
                str(tensor.dtype),
            )
    return save(tensors, _metadata(path) | {"formats": json.dumps(formats)})


def _restore(path: Path) -> None:
    tensors, metadata = {name: tensor.clone() for name, tensor in load_file(path).items()}, _metadata(path)
    for name, kind in json.loads(metadata.pop("formats", "{}")).items():
        halves = tensors[name].movedim(0, -1).contiguous().view(torch.float16)[..., 0]
        tensors[name] = halves.double() if kind == str(torch.float64) else halves.float()
    save_file(tensors, path, metadata)


def _metadata(path: Path) -> dict[str, str]:
    with safe_open(path, "pt") as file:
        return dict(file.metadata() or {})


def _packed_ngrams(model: NgramModel) -> bytes:
    """For each order: the steps from parent to parent, and within a family from word to word."""
    parents, arrays, file = model.parents(), [], io.BytesIO()
    for level in model.levels():
        words, steps = model.trie.words[level], np.diff(parents[level], prepend=0)
        logs = np.round(-model.trie.log_probabilities[level] / LOG_STEP)
        columns = np.stack([steps, np.where(steps, words, np.diff(words, prepend=0)), logs]).astype("<u4")
        arrays.append(np.moveaxis(columns[..., None].view(np.uint8), -1, 1).copy())
    np.savez(file, *arrays)
    return file.getvalue()


def _unpacked_ngrams(vocabulary: list[str], data: bytes) -> NgramModel:
    levels = [
        np.moveaxis(each, 1, -1).copy().view("<u4")[..., 0].astype(np.int64)
        for each in np.load(io.BytesIO(data)).values()
    ]
    model = NgramModel.of_unigrams(vocabulary, -LOG_STEP * levels[0][2])
    for steps, gaps, logs in levels[1:]:
        sums, firsts = gaps.cumsum(), np.flatnonzero(steps)
        words = sums - np.repeat((sums - gaps)[firsts], np.diff(firsts, append=len(steps)))
        model = model.extended(
            steps.cumsum().astype(np.int32), words.astype(np.int32), (-LOG_STEP * logs).astype(np.float32)
        )
    return model.normalise()
