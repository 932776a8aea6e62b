import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tedasr.errors import InputError
from tedasr.text.script import Script, sentences_in
from tedasr.text.subtitles import Cue, read_subtitles
from tedasr.transcripts.cues import as_subtitles

CUES = [Cue("Café & <3 friends,\nin", 1.0, 2.5), Cue("1984", 3661.25, 3662.0), Cue("2", 3663.0, 3664.0)]
SRT = """1
00:00:01,000 --> 00:00:02,500 X1:10
{\\an8}<i>Café</i> & <3 friends,
<font color="red">in</font>

2
01:01:01,250 --> 01:01:02,000
1984

3
01:01:03,000 --> 01:01:04,000
2
"""
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

first
00:01.000 --> 00:02.500 align:center
<v Ann Lee>Café &amp; &lt;3&nbsp;friends,
in

NOTE not
said

01:01:01.250 --> 01:01:02.000
1984

the last one
01:01:03.000 --> 01:01:04.000
2

NOTE nor this
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,1:01:01.25,1:01:02.00,Default,,0,0,0,,1984
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,not said
Dialogue: 0,0:00:01.00,0:00:02.50,Default,Ann,0,0,0,,{\i1}Café{\i0} & <3 friends,\Nin
Dialogue: 0,1:01:03.00,1:01:04.00,Default,,0,0,0,,2
"""
ROLLING = """WEBVTT
Kind: captions
Language: en

00:00:00.160 --> 00:00:02.070 align:start position:0%
\x20
so<00:00:00.400><c> today</c>

00:00:02.070 --> 00:00:02.080 align:start position:0%
so today
\x20

00:00:02.080 --> 00:00:03.000 align:start position:0%
so today
no<00:00:02.400><c> no</c>

00:00:03.000 --> 00:00:03.010 align:start position:0%
no no
\x20

00:00:03.010 --> 00:00:04.000 align:start position:0%
no no
no<00:00:03.400><c> no</c>
"""


def read(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return read_subtitles(folder / name)


@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.vtt", VTT), ("a.ass", ASS), ("a.txt", SRT)])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_each_format_gives_the_same_cues(tmp_path, name, text, encoding, newline):
    assert read(tmp_path, name, text.replace("\n", newline), encoding).cues == CUES


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.replace(",000", ".0").replace(" --> ", "-->"),
        lambda text: "\n\n".join(reversed(text.strip().split("\n\n"))),
        lambda text: text.replace("1\n00", "00").replace("\n2\n01", "\n01").replace("\n3\n01", "\n01"),
    ],
)
def test_srt_as_people_save_it(tmp_path, change):
    assert read(tmp_path, "a.srt", change(SRT)).cues == CUES


def test_rolling_captions_give_each_line_once(tmp_path):
    cues = read(tmp_path, "a.vtt", ROLLING).cues
    assert cues == [Cue("so today", 0.16, 2.07), Cue("no no", 2.08, 3), Cue("no no", 3.01, 4)]


@pytest.mark.parametrize(
    ("name", "text", "kept"), [("a.srt", SRT, "{\\an8}<i>"), ("a.vtt", VTT, "NOTE"), ("a.ass", ASS, "{\\i1}")]
)
def test_retiming_changes_nothing_but_the_times(tmp_path, name, text, kept):
    times = [(5, 6), (7, 8.5), (9, 10)]
    retimed = read(tmp_path, name, text).retimed(times)
    assert read(tmp_path, name, retimed).cues == [Cue(cue.text, *pair) for cue, pair in zip(CUES, times)]
    assert kept in retimed
    if name != "a.ass":
        assert [line for line in retimed.splitlines() if "-->" not in line] == [
            line for line in text.splitlines() if "-->" not in line
        ]


@pytest.mark.parametrize(
    ("text", "message"),
    [(SRT.replace("01:01:02,000", "soon"), "line 7: these times cannot be read"), ("Just words.", "holds no cues")],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "a.srt", text)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.from_regex(r"[a-z0-9&é<'-]{1,6}( [a-z0-9&é]{1,6}){0,3}", fullmatch=True), min_size=1, max_size=5),
    st.sampled_from([".srt", ".vtt"]),
)
def test_what_we_write_reads_back(tmp_path_factory, texts, suffix):
    cues = [Cue(text, 2.0 * number, 2 * number + 1.5) for number, text in enumerate(texts)]
    assert read(tmp_path_factory.mktemp("cues"), f"a{suffix}", as_subtitles(cues, suffix)).cues == cues


def test_a_scripts_tokens_add_up_to_its_cues_and_keep_every_reading():
    cues = [Cue("CA: In 1984 (I think),\nwe—met."), Cue("(Applause) Café!")]
    script = Script.of(cues, {"cafe"})
    assert [token.text for token in script.tokens] == [
        "CA: ",
        "In ",
        "1984 ",
        "(I ",
        "think)",
        ", ",
        "we—",
        "met. ",
        "(Applause) ",
        "Café! ",
    ]
    assert " ".join(script.words) == "in nineteen eighty four i think we met cafe"
    assert "thousand" in script.vocabulary
    assert sentences_in([Cue("It was\nlate. We"), Cue("left.")]) == [("it", "was", "late"), ("we", "left")]


def test_live_captions_joined_files_and_word_times(tmp_path):
    def texts(*cues):
        return [cue.text for cue in read(tmp_path, "a.srt", as_subtitles(cues, ".srt")).cues]

    assert texts(*(("\n".join("abcdef"[max(n - 2, 0) : n + 1]), n, n + 1) for n in range(6))) == list("abcdef")
    assert texts(*((letter, n % 4, n % 4 + 1) for n, letter in enumerate("abcdefgh"))) == list("abcdefgh")
    assert texts(('<FONT COLOR="red">a</FONT><br><span class=x>b</span>', 0, 1)) == ["a\nb"]
    karaoke = read(
        tmp_path, "a.vtt", "WEBVTT\n\n00:01.000 --> 00:03.000\n\na<00:02.000> b\n\n00:03.000 --> 00:04.000\nc\n"
    )
    assert [cue.text for cue in karaoke.cues] == ["a b", "c"]
    assert "a<00:00:06.000> b" in karaoke.retimed([(5, 7), (7, 8)])


def test_utf_8_with_several_scripts_is_not_taken_for_windows_1252(tmp_path):
    assert read(tmp_path, "a.ass", ASS.replace("Effect, Text", "Effect, Text 盾绰邻疤")).cues == CUES
