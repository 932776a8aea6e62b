"""Measure tedasr, beside Kaldi where a row names it:  python -m benchmarks ROW ... --data DIR --peer COMMAND"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import language, latency, rescoring, scale, subtitles, whole_talks
from benchmarks.acoustic import (
    VARIANTS,
    decoding,
    demo,
    edinburgh,
    encoder,
    events,
    experiment,
    graph,
    hybrids,
    k2,
    mpe,
    network,
    training,
    variant,
)
from benchmarks.bench import PLAIN, SAT, Bench, Figures
from benchmarks.corpora import Corpora

ROWS: dict[str, Callable[[Bench], Figures]] = {
    "demo": demo,
    "training": training,
    "graph": graph,
    "decoding": partial(decoding, name="plain", settings=PLAIN, model="tri1"),
    "adapted_decoding": partial(decoding, name="SAT", settings=SAT, model="tri3b"),
    "k2": k2,
    "mpe": partial(mpe, criterion="mpe"),
    "mmi": partial(mpe, criterion="mmi"),
    "hybrid": partial(network, model="hybrid"),
    "hybrid_mlan": partial(network, model="hybrid_mlan"),
    **{name: partial(network, model=name) for name in ("tandem", "tandem_mlan")},
    **{name: partial(variant, name=name) for name in VARIANTS},
    "hybrids": hybrids,
    "edinburgh": partial(edinburgh, corpus="clean"),
    "edinburgh_talks": partial(edinburgh, corpus="talks"),
    "depth": partial(experiment, name="depth"),
    **{name: partial(encoder, name=name) for name in ("whisper", "wav2vec2")},
    "edinburgh_gmm": partial(experiment, name="edinburgh_gmm"),
    "kyoto_adaptation": partial(experiment, name="kyoto_adaptation"),
    "events": events,
    "kneser_ney": language.kneser_ney,
    "g2p": language.g2p,
    "mixing": language.mixing,
    "passes": rescoring.passes,
    "mlan_passes": rescoring.mlan_passes,
    "words_alone": rescoring.words_alone,
    "rover": rescoring.rover,
    "score": rescoring.score,
    "labels": subtitles.labels,
    "filters": subtitles.filters,
    "from_subtitles": subtitles.from_subtitles,
    "kyoto": subtitles.kyoto,
    "retiming": subtitles.retiming,
    "three_hours": whole_talks.three_hours,
    "unsegmented": whole_talks.unsegmented,
    "diarization": whole_talks.diarization,
    "non_speech": whole_talks.non_speech,
    "starter": whole_talks.starter,
    "starter_encoder": partial(whole_talks.starter, system="starter_encoder"),
    "whisper_ted": whole_talks.whisper_ted,
    **{row.__name__: row for row in (scale.ten_times, scale.published_sizes, scale.ranks, scale.kills, scale.sweep)},
    "network_rate": scale.network_rate,
    **{row.__name__: row for row in (latency.short, latency.long)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/results.md describes")
    parser.add_argument("--peer", default="", help="the command that runs Kaldi's recipe")
    parser.add_argument("--work", type=Path, default=Path("outputs/benchmarks"), help="for corpora, caches and runs")
    parser.add_argument("--k2-python", default=".venv-k2/bin/python", help="a Python that has k2")
    parser.add_argument("--lmplz", default="lmplz", help="KenLM's program")
    parser.add_argument("--sounds", type=Path, help="a folder of music and noise, with no speech")
    arguments = parser.parse_args()
    bench = Bench(
        Corpora(arguments.data.resolve(), arguments.work.resolve()),
        arguments.peer,
        arguments.k2_python,
        arguments.lmplz,
        arguments.sounds,
    )
    for row in arguments.rows:
        for name, figure in ROWS[row](bench).items():
            print(f"{row}: {name}: {figure:.5g}", flush=True)


if __name__ == "__main__":
    main()
