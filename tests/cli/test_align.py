import json
import shutil

import numpy as np
import pytest
import soundfile
from praatio import textgrid

from tedasr.cli.main import run
from tedasr.text.subtitles import read_subtitles
from tedasr.transcripts.cues import as_subtitles
from tests.cli.runs import DEMO, TALK
from tests.cli.talks import sentences_of, subtitled
from tests.corpus.files import film, put

SAID = sentences_of(TALK)
OTHERS = sentences_of(DEMO / "dev/voice_m6.opus")


@pytest.fixture
def align(mlan, cache, tmp_path):
    def align(audio, *settings, name="voice_paul"):
        run(
            "align",
            [f"system={mlan[0] / 'system'}", f"audio={audio}", f"out={tmp_path / 'out'}", f"cache={cache}", *settings],
        )
        return json.loads((tmp_path / f"out/{name}.json").read_text())

    return align


def lines(utterances):
    return "".join(" ".join(u.words) + "\n" for u in utterances)


def placed(tokens, utterances):
    """For each word of the utterances, whether its token was found within its own utterance."""
    homes = [u for u in utterances for _ in u.words]
    return np.array(
        [t["found"] and u.start <= t["start"] < t["end"] <= u.end for t, u in zip(tokens, homes, strict=True)]
    )


def test_late_subtitles_of_a_video_are_retimed_with_their_text_untouched(align, tmp_path):
    video = film(tmp_path / "Séance 2 (final), v1.mp4", *soundfile.read(TALK), "aac", "mpeg4")
    cues = [(f"<i>{' '.join(u.words).title()}</i>!", u.start + 12, u.end + 12) for u in SAID]
    cues.insert(5, ("(Applause)", cues[5][1], cues[5][1]))
    text = put(tmp_path / "rough.srt", as_subtitles(cues, ".srt")).read_text()
    tokens = align(video, f"transcript={tmp_path / 'rough.srt'}", name=video.stem)["tokens"]
    out = tmp_path / "out" / video.stem

    retimed = out.with_suffix(".srt").read_text()
    assert [line for line in retimed.split("\n") if "-->" not in line] == [
        line for line in text.split("\n") if "-->" not in line
    ]
    for suffix in (".srt", ".vtt"):
        spoken = [cue for cue in read_subtitles(out.with_suffix(suffix)).cues if cue.text != "(Applause)"]
        assert all(
            u.start <= cue.start < u.start + 0.6 and u.end - 0.9 < cue.end <= u.end
            for cue, u in zip(spoken, SAID, strict=True)
        )
    assert placed([token for token in tokens if token["text"] != "(Applause)"], SAID).mean() > 0.98

    found = [token for token in tokens if token["found"]]
    assert [line.split()[4] for line in out.with_suffix(".ctm").read_text().splitlines()] == [t["text"] for t in found]
    grid = textgrid.openTextgrid(str(out.with_suffix(".TextGrid")), includeEmptyIntervals=False)
    assert [tuple(each) for each in grid.getTier("tokens").entries] == [
        (t["start"], t["end"], t["text"]) for t in found
    ]
    the = next(token for token in found if token["text"] == "The")
    phones = grid.getTier("phones").crop(the["start"], the["end"], "strict", False).entries
    assert [phone.label for phone in phones] in (["DH", "AH"], ["DH", "IY"])


def test_text_that_was_not_said_and_speech_that_was_not_written_are_skipped(align, tmp_path):
    parts = [OTHERS[:4], SAID[3:9], OTHERS[4:10], SAID[9:13], SAID[18:22], OTHERS[10:14]]
    tokens = align(TALK, f"transcript={put(tmp_path / 'a.txt', ''.join(map(lines, parts)))}")["tokens"]
    written = [u for part in parts for u in part]
    said = np.array([u in SAID for u in written for _ in u.words])
    assert placed(tokens, written)[said].mean() > 0.97
    assert np.array([token["found"] for token in tokens])[~said].mean() < 0.04
    starts = [token["start"] for token in tokens if token["found"]]
    assert starts == sorted(starts)
    assert max(len(cue.text) for cue in read_subtitles(tmp_path / "out/voice_paul.srt").cues) <= 42


def test_numbers_unknown_words_and_other_letters_get_their_times(align, tmp_path):
    text = lines(SAID)
    spelt = {"seven": "7", "three": "3", "twenty": "20", "two": "2", "four": "4", "five": "5", "six": "6", "ten": "10"}
    longest = sorted(set(text.split()), key=lambda word: (-len(word), word))
    spelt |= {longest[0]: longest[0] + "h", longest[1]: "東京"}
    changed = "\n".join(" ".join(spelt.get(word, word) for word in line.split()) for line in text.split("\n"))
    tokens = align(TALK, f"transcript={put(tmp_path / 'a.txt', changed)}")["tokens"]
    odd = np.array([token["text"] in spelt.values() for token in tokens])
    assert any(token["text"].isdigit() for token in tokens)
    assert placed(tokens, SAID)[odd].all()


def test_another_talks_text_is_not_found(align, tmp_path, caplog):
    tokens = align(TALK, f"transcript={put(tmp_path / 'a.txt', lines(OTHERS))}")["tokens"]
    assert np.mean([token["found"] for token in tokens]) < 0.2
    assert "Check that the text is this recording's" in caplog.text


def test_a_corpus_with_segments_and_a_single_sentence(align, tmp_path):
    assert placed(align(DEMO / "test")["tokens"], SAID).mean() > 0.98
    clip = put(tmp_path / "clip.wav", soundfile.read(TALK)[0][: int(16_000 * SAID[0].end)])
    put(tmp_path / "clip.txt", lines(SAID[:1]))
    assert placed(align(clip, name="clip")["tokens"], SAID[:1]).all()


def test_a_bad_file_in_a_folder_does_not_stop_the_others(align, tmp_path):
    folder = subtitled(DEMO / "test", tmp_path / "talks")
    put(folder / "broken.mp4", "no film")
    (folder / "voice_f3.en.vtt").unlink()
    with pytest.raises(SystemExit, match=r"2 recordings were left out.*broken\.mp4 cannot be read"):
        align(folder)
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.ctm")) == ["voice_gene", "voice_paul"]


def test_no_input_is_overwritten(align, tmp_path):
    mine = put(tmp_path / "out/voice_paul.txt", lines(SAID))
    with pytest.raises(SystemExit, match="is an input"):
        align(TALK, f"transcript={mine}")
    with pytest.raises(SystemExit, match="is an input"):
        align(shutil.copy(TALK, tmp_path / "out"))
    assert mine.read_text() == lines(SAID)
