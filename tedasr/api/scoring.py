"""`tedasr.score`"""

from pathlib import Path
from typing import Any

from tedasr.scoring import report


def score(ref: str | Path, hyp: str | Path, other: str | Path | None = None, normalise: bool = True) -> dict[str, Any]:
    """What `tedasr score format=json` prints. Each path is an STM, CTM, TRN or text file, or a folder of them."""
    rival = Path(other).expanduser() if other else None
    return report.score(Path(ref).expanduser(), Path(hyp).expanduser(), rival, normalise)
