import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tedasr.text.normalisation import spoken_words, tokens
from tedasr.text.sentences import sentences, spoken_blocks

CASES = {
    "IT'S THE BOYS' WELL-KNOWN SONG": "it's the boys' well known song",
    "we 're sure(2) they didn 't </s>": "we're sure they didn't",
    "{BREATH} so <sil> [door slams] <unk> yes": "<pause> so <unk> <unk> yes",
    "(Applause) ♪ ♪ well {LAUGH} [audience laughs] (I think) {SMACK}": (
        "<applause> <music> well <laughter> <laughter> i think <smack>"
    ),
    '"Stop!" she said--twice,then\tleft…': "stop she said twice then left",
    "get 'em now": "get 'em now",
    "she said ‘come here.’ and “didn’t” leave": "she said come here and didn't leave",
    "Cafe\u0301 - open": "café open",
    "Fine. (Clicks metronome) It works (for most people).": "fine it works for most people",
    "<i>So</i> {\\an8}<font color=red>true</font>": "so true",
    "CA: Yes.": "yes",
    "Chris Anderson: Yes.": "yes",
    ">> Speaker 2: Yes.": "yes",
    "Healing: a good one": "healing a good one",
    "In 1984, 2005, 2016 and 1900": "in nineteen eighty four two thousand five twenty sixteen and nineteen hundred",
    "the 1960s, the '80s and her 20's": "the nineteen sixties the eighties and her twenties",
    "1,250 or 3.14 or .5 or -7": "one thousand two hundred fifty or three point one four or point five or minus seven",
    "the 21st, on May 3 or Sept. 11": "the twenty first on may third or september eleventh",
    "$43,000, $1, £2.50, 5€": "forty three thousand dollars one dollar two pounds and fifty pence five euros",
    "$3 billion. US$5m": "three billion dollars five million dollars",
    "10-20% or 5 %": "ten to twenty percent or five percent",
    "30℃, 86 ℉, 1 °C": "thirty degrees celsius eighty six degrees fahrenheit one degree celsius",
    "5 km, 1kg, 30°C, 60 mph": "five kilometers one kilogram thirty degrees celsius sixty miles per hour",
    "at 9:05, 12:00, 3:30pm, 7 a.m.": "at nine oh five twelve o'clock three thirty p m seven a m",
    "1/2 and 3/4 and 24/7 and 9/11": "one half and three quarters and twenty four seven and nine eleven",
    "Dr. Lee and Mrs. Ng of St. Paul, etc.": "doctor lee and missus ng of saint paul et cetera",
    "5G, 3M, 10M users, 2½": "five g three m ten million users two and a half",
    "3/14/2015 or 2020-01-15": "three fourteen twenty fifteen or twenty twenty one fifteen",
    "MR SMITH": "mister smith",
    "the U.S., DNA, a Ph.D. in R&D": "the u s dna a p h d in r and d",
    "CO2, 3D, COVID-19, a 16-year-old": "co two three d covid nineteen a sixteen year old",
    "World War II, Henry VIII and I": "world war two henry the eighth and i",
    "No. 1, #2, ted.com": "number one number two ted dot com",
    "I am 5, I said no. 6 is": "i am five i said no six is",
}


@pytest.mark.parametrize("line", CASES)
def test_spoken_words(line):
    assert " ".join(spoken_words(line)) == CASES[line]


def test_each_token_keeps_its_place_and_its_other_readings():
    line = "Bob Lee: In 1984, “$1,200” for it 's NASA (Laughter)"
    found = {line[token.start : token.end]: [" ".join(each) for each in token.readings] for token in tokens(line)}
    assert list(found) == ["Bob", "Lee:", "In", "1984,", "“$1,200”", "for", "it 's", "NASA", "(Laughter)"]
    assert found["Lee:"] == ["", "lee"]
    assert {"nineteen eighty four", "one thousand nine hundred and eighty four"} < set(found["1984,"])
    assert {"one thousand two hundred dollars", "twelve hundred dollars", "twelve hundred dollar"} < set(
        found["“$1,200”"]
    )
    assert (found["NASA"], found["(Laughter)"]) == (["nasa", "n a s a"], ["<laughter>", ""])


@settings(derandomize=True, max_examples=400)
@given(st.text() | st.text(" 0129$%.,:/-'()sAm<>") | st.from_regex(r"\$?\d{1,40}(th|s|\.\d\d)?", fullmatch=True))
def test_any_text_gives_words_without_spaces_or_digits_and_tokens_in_order(line):
    found = tokens(line)
    words = [word for token in found for reading in token.readings for word in reading]
    assert all(word.split() == [word] and not set(word) & set("0123456789") for word in words)
    edges = [edge for token in found for edge in (token.start, token.end)]
    assert edges == sorted(edges)


def test_sentences_are_rebuilt_from_cues_across_any_number_of_lines():
    lines = ["It cost 3.5 million... or", 'more, said "Mr. Big."', "Did it?  Yes."] * 400
    assert list(sentences(lines)) == ['It cost 3.5 million... or more, said "Mr. Big."', "Did it?", "Yes."] * 400


@pytest.mark.parametrize("text", ["one line\nand two\n", "ONE LINE\nAND TWO", "1 line\nAnd 2\n", "One\nline. And 2."])
def test_text_without_full_stops_has_a_sentence_on_each_line(tmp_path, text):
    (tmp_path / "text").write_text(text)
    assert "".join(spoken_blocks(tmp_path / "text")).splitlines() == ["one line", "and two"]


@pytest.mark.parametrize(
    "text",
    [
        "it 's one\n'tis two\n",
        "1\n00:00:01,000 --> 00:00:02,000\nIt's\n\n2\n00:00:02,000 --> 00:00:03,000\n1. 'Tis two.\n",
    ],
)
def test_split_contractions_are_joined_and_cue_times_dropped(tmp_path, text):
    (tmp_path / "text").write_text(text)
    assert "".join(spoken_blocks(tmp_path / "text")).splitlines() == ["it's one", "'tis two"]
