"""The largest inputs that are accepted. Each is far above real use, and is checked before the long work."""

from tedasr.errors import InputError

RECORDING_HOURS = 24
LINE_CHARACTERS = 200_000_000
VOCABULARY_WORDS = 2_000_000
UNTIMED_WORDS = 60_000  # that are scored as one block, at a byte for each pair
GRAPH_NGRAMS = 50_000_000  # the graph's arcs are counted in 32 bits, and an n-gram takes about 25


def require_at_most(count: float, limit: int, what: str, remedy: str) -> None:
    """`what` has a place for the number."""
    if count > limit:
        raise InputError(f"{what.replace('{}', f'{count:,.0f}')}, and the limit is {limit:,}. {remedy}.")
