"""The ways in which people and their programs save one and the same text."""

from hypothesis import strategies as st

NAMES = st.text("abcxyzéü", min_size=1, max_size=6).map("z{}".format)
TIMES = st.integers(0, 900).map(lambda hundredths: hundredths / 100)


@st.composite
def saved(draw, rows, comment):
    """The bytes of a file that has these rows of fields."""
    gaps, lines = st.sampled_from([" ", "\t", "   ", " \t"]), []
    for row in rows:
        lines += draw(st.lists(st.sampled_from(["", " ", f"{comment} a remark"]), max_size=1))
        lines.append(draw(gaps).join(map(str, row)) + draw(st.sampled_from(["", " ", "\t"])))
    end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    text = end.join(lines) + draw(st.sampled_from(["", end, 2 * end]))
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


def in_any_case(draw, text):
    return draw(st.sampled_from([str.lower, str.upper]))(text)
