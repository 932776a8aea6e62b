"""The labels of a run as STM files, with their report and its figure."""

import json
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from tedasr.corpus.stm import stm_line
from tedasr.errors import InputError
from tedasr.recipes.figures import draw_accuracies
from tedasr.recipes.label_recipe import Labels
from tedasr.transcripts.writers import write_files

REPORT, FIGURE = "report.json", "accuracy.png"


def check_labels_replaceable(folder: Path) -> None:
    """Only a folder that holds nothing but what `write_labels` put there is replaced."""
    if folder.exists():
        report = folder / REPORT
        written = report.stat().st_mtime_ns if report.is_file() else -1
        for path in (path for path in (folder.rglob("*") if folder.is_dir() else [folder]) if not path.is_dir()):
            if path.suffix not in (".stm", ".json", ".png") or path.lstat().st_mtime_ns > written:
                raise InputError(f"{path} is not as a run wrote it, so it will not be replaced. Choose another out.")


def write_labels(folder: Path, labels: Labels, rounds: list[dict[str, Any]]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lines = defaultdict(list)
    for utterance in labels.utterances:
        lines[utterance.recording].append(stm_line(utterance))
    namesakes = Counter[str]()
    for recording, own in lines.items():
        namesakes[name := recording.name.casefold()] += 1  # two corpora may each have a talk of one name
        write_files(
            {".stm": "".join(own)}, recording.name, folder / str(namesakes[name]) if namesakes[name] > 1 else folder
        )
    folder.mkdir(exist_ok=True)
    draw_accuracies(rounds, folder / FIGURE)
    (folder / REPORT).write_text(json.dumps(rounds, indent=1) + "\n")
