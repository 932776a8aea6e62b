"""`tedasr.write`"""

from pathlib import Path

from tedasr.recipes.outputs import check_outputs
from tedasr.transcripts.alignment import Alignment
from tedasr.transcripts.alignment_writers import alignment_files
from tedasr.transcripts.transcript import Transcript
from tedasr.transcripts.writers import transcript_files, write_files


def write(result: Transcript | Alignment, out: str | Path) -> list[Path]:
    """The files that `decode` or `align` writes. None that lies with the audio is overwritten."""
    files = transcript_files(result) if isinstance(result, Transcript) else alignment_files(result)
    sources = [result.subtitles.path] if isinstance(result, Alignment) and result.subtitles.path else []
    check_outputs([result.recording], files, folder := Path(out).expanduser(), sources)
    write_files(files, result.recording.name, folder)
    return [folder / f"{result.recording.name}{suffix}" for suffix in files]
