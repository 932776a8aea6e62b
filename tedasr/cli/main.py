"""The `tedasr` command. It imports a subcommand only to run it, so help comes at once."""

import atexit
import gc
import importlib
import io
import sys

from tedasr.errors import InputError

HELP = {
    "train": """\
Train a recogniser, tune it on dev, score it on test, and save it in OUT/system.

  tedasr train model=hybrid_mlan                      the demo corpus that ships with tedasr
  tedasr train model=gmm data=mini_librispeech        downloads its corpora
  tedasr train model=hybrid data=tedlium data.root=DIR
  tedasr train model=hybrid data=custom data.train=DIR lm.text=[A.txt,B.txt] out=OUT
  tedasr train -m model=gmm,hybrid logger=wandb       a sweep, whose trials share their stages

  model      gmm, tandem, hybrid, tandem_mlan or hybrid_mlan
  encoder    whisper or wav2vec2: a pretrained first level for hybrid_mlan
  data       demo, mini_librispeech, tedlium or custom
  data.train, data.dev, data.test, data.out_of_domain
             folders of recordings with subtitles, plain transcripts or STM files;
             LibriSpeech's layout, Kaldi data directories or lhotse manifests
  data.lexicon, lm.arpa, lm.text
             by default CMUdict, and language models of the training transcripts
  words      a file of words to add, one on each line, alone or with its phones
  out, cache where results and stages are kept; the same command resumes a run that was stopped
  trainer.devices, trainer.num_nodes
             how many GPUs, or CPU processes, share the work
  --config-dir FOLDER
             adds your own presets

Add `--cfg job` to see every key with its value.""",
    "decode": """\
Transcribe audio or video, into NAME.txt, .ctm, .srt, .vtt, .json and .rttm for each recording.

  tedasr decode audio=talk.mp4 out=OUT
  tedasr decode system=DIR/system audio=FOLDER lm.text=slides.txt words=names.txt

  system     a folder that `tedasr train` saved, or one that ships: starter (the default) or starter_encoder,
             which is far more accurate, and needs pip install 'tedasr[encoder]'
  audio      one file, a folder, or a corpus; with references, OUT/results.json has the WER
  lm.text, lm.arpa, words
             text on the talks' subject, another language model, or a file of words to add
  out        by default a new folder under outputs/

Add `--cfg job` to see every key with its value.""",
    "align": """\
Find when each word of a transcript was said, and retime subtitles. It writes NAME.txt, .ctm, .srt, .vtt, .json and
.TextGrid for each recording.

  tedasr align audio=talk.mp4 transcript=talk.srt out=OUT
  tedasr align audio=FOLDER                           each recording has its subtitles or text beside it

  audio      one file, a folder, or a corpus
  transcript SRT, WebVTT, ASS, STM or plain text; it may be edited, incomplete or late
  system     a folder that `tedasr train` saved; by default the starter system
  words      a file of words with their phones, for names that are not said as they are spelt
  out        by default a new folder under outputs/

Add `--cfg job` to see every key with its value.""",
    "score": """\
Count a hypothesis's errors as NIST's sclite does, for each talk and in total.

  tedasr score ref=talk.stm hyp=OUT/talk.ctm
  tedasr score ref=CORPUS hyp=OUT other=OUT2          also tests whether two systems differ

  ref, hyp, other
             STM, CTM, TRN or text, or a folder of such files
  normalise  true: punctuation is dropped and numbers are spelt out; false: only case is ignored
  format     text or json""",
    "cache": """\
Show how large the cache of stages is, and prune it.

  tedasr cache
  tedasr cache keep_gb=20 keep_days=30                removes what was used longest ago, down to both limits

  cache      the folder; by default your cache folder""",
    "doctor": "Report torch, CUDA, k2 and the search engine that will be used, and how to install the matching k2.",
}
USAGE = """\
Usage: tedasr COMMAND [KEY=VALUE ...]

  decode     transcribe recordings        tedasr decode audio=talk.mp4 out=transcripts
  align      time a text, or subtitles    tedasr align audio=talk.mp4 transcript=talk.srt out=timed
  train      train a recogniser           tedasr train data=custom data.train=talks/ out=mine
  score      count a transcript's errors  tedasr score ref=talk.stm hyp=transcripts/talk.ctm
  cache      show and prune the cache     tedasr cache keep_gb=20
  doctor     check torch, CUDA and k2     tedasr doctor

Add --help to a command to see its keys."""


def run(command: str, arguments: list[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(HELP[command])
    else:
        # Torch and a lexicon are a million objects. Searching them for cycles took a quarter of a short command.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        try:
            importlib.import_module(f"tedasr.cli.{command}").main(arguments)
        except InputError as error:
            sys.exit(f"Error: {error}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no error
    command, *arguments = sys.argv[1:] or [""]
    if command in HELP:
        run(command, arguments)
    elif command in ("-h", "--help"):
        print(USAGE)
    else:
        sys.exit(USAGE)
