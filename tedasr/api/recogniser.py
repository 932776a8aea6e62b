"""`tedasr.load`"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from tedasr.corpus.reading import read_corpus
from tedasr.corpus.types import Corpus
from tedasr.errors import InputError
from tedasr.recipes.aligning import find_talks
from tedasr.recipes.cache import cache_folder
from tedasr.recipes.recordings import Faults
from tedasr.recipes.run import Run
from tedasr.recipes.settings import Accelerator, TrainerConfig
from tedasr.recipes.starter import STARTER, find_system
from tedasr.recipes.subject import SubjectConfig
from tedasr.recipes.timer import ScriptedTalk, Timer
from tedasr.recipes.transcriber import SystemConfig, Transcriber
from tedasr.text.subtitles import plain_subtitles
from tedasr.transcripts.alignment import Alignment
from tedasr.transcripts.transcript import Transcript


class Recogniser:
    """What each method needs is opened at its first call, and kept. Only `transcribe` needs a graph."""

    def __init__(self, config: SystemConfig) -> None:
        config.trainer.check()
        self._config, self._run = config, Run(cache_folder(config.cache), config.trainer.device())
        find_system(self._run, config.system, with_graph=False)

    def transcribe(self, audio: str | Path) -> Transcript:
        ((transcript, _),) = self._transcriber.transcripts(_one_recording(audio), Faults(alone=True))
        return transcript

    def align(self, audio: str | Path, transcript: str | Path | None = None, *, text: str | None = None) -> Alignment:
        """Times the words of `text`, or a file of subtitles or text: by default the one beside the audio."""
        corpus, faults = _one_recording(audio), Faults(alone=True)
        if text is None:
            talks, _ = find_talks(corpus, Path(transcript).expanduser() if transcript else None, faults)
        elif transcript or not text.strip():
            raise InputError("Give either a transcript's path, or a text that holds words.")
        else:
            talks = [ScriptedTalk({corpus.unsegmented[0]: plain_subtitles(text)})]
        (alignment,) = self._timer.alignments(talks, faults)
        return alignment

    @cached_property
    def _transcriber(self) -> Transcriber:
        return Transcriber.open(self._run, self._config)

    @cached_property
    def _timer(self) -> Timer:
        config = self._config
        words = Path(config.words).expanduser() if config.words else None
        return Timer.open(self._run, config.system, words, config.search.engine)


def load(
    system: str | Path = STARTER,
    *,
    lm_text: Sequence[str | Path] | str | Path = (),
    lm_arpa: str | Path | None = None,
    words: str | Path | None = None,
    accelerator: str = "auto",
    cache: str | Path | None = None,
) -> Recogniser:
    """A saved system or a starter. The other arguments are those of `tedasr decode`."""
    if accelerator not in list(Accelerator):
        raise InputError(f"There is no accelerator={accelerator}. Choose from {', '.join(Accelerator)}.")
    texts = [str(text) for text in ([lm_text] if isinstance(lm_text, str | Path) else lm_text)]
    arpa, listed, folder = (str(path) if path else None for path in (lm_arpa, words, cache))
    trainer = TrainerConfig(Accelerator(accelerator))
    return Recogniser(SystemConfig(str(system), SubjectConfig(arpa, texts or None), listed, folder, trainer=trainer))


def _one_recording(audio: str | Path) -> Corpus:
    corpus = None if (path := Path(audio).expanduser()).is_dir() else read_corpus(path)
    if not corpus or len(corpus.unsegmented) != 1:
        raise InputError(f"{path} is not one recording. Give an audio or video file.")
    return corpus
