"""Corpus files may give a recording as a command that converts it. We run none, and read the file that it names."""

import shlex
from pathlib import Path

from tedasr.text.stm import CHANNELS

# The options that change neither the times nor the voice: those alone, and those that take a value.
HARMLESS = {
    "cat": ("", ""),
    "flac": ("-c -d -s -cd -dc -cds -dcs -sdc -scd --decode --stdout --silent", ""),
    "sph2pipe": ("-p", "-f -c"),
    "sox": ("- -R -D -G -s", "-t -r -b -c -e rate channels remix"),
    "ffmpeg": ("- -i -y -vn -nostdin -hide_banner pipe:1 pipe:", "-f -ar -ac -acodec -c:a -ab -v -loglevel"),
}
REFUSAL = "tedasr runs no commands, and this one does more than convert a file. Give the audio file's path."


def converted_file(command: str) -> tuple[str, int | None] | None:
    """The file, and the channel if one is chosen; nothing if the command may do more.

    >>> converted_file("/opt/sph2pipe -f wav -p -c 2 'a b.sph' |"), converted_file("sox a.wav -t wav - speed 0.9 |")
    (('a b.sph', 1), None)
    """
    try:
        program, *arguments = shlex.split(command.strip().removesuffix("|"))
    except ValueError:
        return None
    if (name := Path(program).name) not in HARMLESS:
        return None
    flags, valued = (options.split() for options in HARMLESS[name])
    words, values, others = iter(arguments), {}, []
    for word in words:
        if word in valued:
            values[word] = next(words, "")
        elif word not in flags:
            others.append(word)
    channel = CHANNELS.get(values.get("-c" if name == "sph2pipe" else "remix", ""))
    return (others[0], channel) if len(others) == 1 else None
