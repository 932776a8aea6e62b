"""Aligning a whole talk: runs that a biased decoder heard as they are written are anchors, and windows lie between.

The times of cues are not used.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from tedasr.search.acoustic import Scorable
from tedasr.supervision.matching import increasing_subsequence, match_words, matching_runs
from tedasr.supervision.paths import Said
from tedasr.supervision.windows import Found, Window
from tedasr.text.script import Script

MATCHED_TOGETHER, ANCHOR = 3, 6  # words
FASTEST = 5.0  # tokens a second
MOST_TOKENS = 250  # that a window takes from each side
NEAR_TOKENS, NEAR_SECONDS = 5, 2.5
SURE_RUN = 6  # tokens in a row, that need no anchor near them
SHORTEST_WINDOW = 3  # frames


def align_long(
    script: Script,
    speech: Sequence[Scorable],
    heard: Sequence[Said],
    frame_shift: float,
    align: Callable[[list[Window]], Iterable[Found]],
) -> list[Found]:
    """The tokens that were said, each once and in order."""
    anchors = list(_anchors(script, heard))
    found = sorted([*anchors, *align(list(_windows(script, speech, anchors, frame_shift)))], key=_start)
    spoken = np.cumsum([bool(token.readings[0]) for token in script.tokens])
    found = _each_once(_credible(found, {anchor.token for anchor in anchors}, spoken, NEAR_SECONDS / frame_shift))
    return [found[place] for place in increasing_subsequence([each.token for each in found])]


def _start(found: Found) -> int:
    return found.words[0].start


def _end(found: Found) -> int:
    return found.words[-1].end


def _anchors(script: Script, heard: Sequence[Said]) -> Iterator[Found]:
    """A run's first and last words border on a disagreement, so the windows decide on them."""
    owners = [number for number, token in enumerate(script.tokens) for _ in token.readings[0]]
    places = match_words([said.word for said in heard], script.words, MATCHED_TOGETHER)
    for run in (run[1:-1] for run in matching_runs(places) if len(run) >= ANCHOR):
        for token, members in groupby(run, lambda index: owners[places[index]]):
            if len(words := [heard[index] for index in members]) == len(script.tokens[token].readings[0]):
                yield Found(token, words)


def _windows(script: Script, speech: Sequence[Scorable], anchors: list[Found], frame_shift: float) -> Iterator[Window]:
    """Between two anchors, a window for each utterance, with the tokens that are within reach of either anchor."""
    offsets = np.cumsum([0, *(len(each.frames) for each in speech)]).tolist()
    edges = [
        (-1, 0, 0),
        *((each.token, _start(each), _end(each)) for each in anchors),
        (len(script.tokens), offsets[-1], 0),
    ]
    for (before, _, first), (after, last, _) in pairwise(edges):
        if not (tokens := [token for token in range(before + 1, after) if any(script.tokens[token].readings)]):
            continue
        for utterance in range(bisect_right(offsets, first) - 1, bisect_left(offsets, last)):
            start, end = max(first, offsets[utterance]), min(last, offsets[utterance + 1])
            reaches = (NEAR_TOKENS + int(FASTEST * frame_shift * frames) for frames in (end - first, last - start))
            head, tail = (reach if min(reach, len(tokens)) <= MOST_TOKENS else 0 for reach in reaches)
            if len(tokens) <= MOST_TOKENS and not anchors:
                head = MOST_TOKENS
            if end - start >= SHORTEST_WINDOW and (head or tail):
                frames = speech[utterance].frames[start - offsets[utterance] : end - offsets[utterance]]
                chosen = tokens[:head] + tokens[max(len(tokens) - tail, head) :]
                follows = start == first and chosen[0] == tokens[0]
                yield Window(speech[utterance]._replace(frames=frames), start, chosen, follows)


def _credible(found: list[Found], anchors: set[int], spoken: np.ndarray, near_frames: float) -> list[Found]:
    """Some short word fits any speech. So a token must stand in a long run, or be near a credible one."""
    credible, lengths = np.array([each.token in anchors for each in found], bool), np.zeros(len(found), int)
    for run in matching_runs(spoken[[each.token for each in found]]):
        credible[run] |= len(run) >= min(SURE_RUN, (spoken[-1] + 1) // 2)
        lengths[run] = len(run)

    def near(index: int, last: int) -> bool:
        one, other = found[min(last, index)], found[max(last, index)]
        steps = spoken[other.token] - spoken[one.token]
        close = steps <= min(1 + 2 * lengths[index], NEAR_TOKENS) and _start(other) - _end(one) <= near_frames
        return one.token < other.token and bool(close)

    for order in (range(len(found)), range(len(found) - 1, -1, -1)):
        last = None
        for index in order:
            if credible[index] or (last is not None and near(index, last)):
                credible[index], last = True, index
    return [each for each, kept in zip(found, credible, strict=True) if kept]


def _each_once(found: list[Found]) -> list[Found]:
    """Of two places for a token, it takes the one that is closer to the tokens beside it."""
    gaps = np.full(len(found), np.inf)
    for index, (one, other) in enumerate(pairwise(found)):
        if other.token == one.token + 1:
            gaps[index : index + 2] = gaps[index : index + 2].clip(max=_start(other) - _end(one))
    best = {found[index].token: index for index in np.argsort(-gaps, kind="stable").tolist()}
    return [each for index, each in enumerate(found) if best[each.token] == index]
