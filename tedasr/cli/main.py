"""The `tedasr` command. It imports a subcommand only to run it, so help comes at once."""

import importlib
import sys

HELP = {
    "train": """\
Train a recogniser, tune it on dev, score it on test, and save it in OUT/system.

  tedasr train model=hybrid_mlan                      the demo corpus that ships with tedasr
  tedasr train model=gmm data=mini_librispeech        downloads its corpora
  tedasr train model=hybrid data=tedlium data.root=DIR
  tedasr train model=hybrid data=custom data.train=DIR lm.text=[A.txt,B.txt] out=OUT
  tedasr train -m model=gmm,hybrid logger=wandb       a sweep, whose trials share their stages

  model      gmm, hybrid or hybrid_mlan
  data       demo, mini_librispeech, tedlium or custom
  data.train, data.dev, data.test, data.out_of_domain
             folders of recordings with STM files, or in LibriSpeech's layout
  data.lexicon, lm.arpa, lm.text
             by default CMUdict, and a trigram of the training transcripts
  out, cache where results and stages are kept

Add `--cfg job` to see every key with its value.""",
    "decode": """\
Transcribe audio with a saved system, into NAME.txt, .ctm, .srt, .vtt and .json for each recording.

  tedasr decode system=DIR/system audio=talk.wav out=OUT
  tedasr decode system=DIR/system audio=FOLDER search.beam=10

  system     a folder that `tedasr train` saved
  audio      one file, a folder, or a corpus; with references, OUT/results.json has the WER
  out        by default a new folder under outputs/

Add `--cfg job` to see every key with its value.""",
}
USAGE = "Usage: tedasr train | decode [KEY=VALUE ...]\nSee `tedasr train --help` and `tedasr decode --help`."


def run(command: str, arguments: list[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(HELP[command])
    else:
        importlib.import_module(f"tedasr.cli.{command}").main(arguments)


def main() -> None:
    command, *arguments = sys.argv[1:] or [""]
    if command in HELP:
        run(command, arguments)
    elif command in ("-h", "--help"):
        print(USAGE)
    else:
        sys.exit(USAGE)
