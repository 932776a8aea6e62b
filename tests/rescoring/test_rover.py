import numpy as np

from tedasr.rescoring.rover import Voting, align_systems, tune_voting, vote
from tedasr.scoring.wer import count_errors
from tedasr.transcripts.transcript import TimedWord


def heard(text, confidence=0.5):
    """A character a second; a dash is a second without a word."""
    return [TimedWord(word, at, at + 1, confidence) for at, word in enumerate(text) if word != "-"]


def spelt(words):
    return "".join(word.word if word else "-" for word in words)


def test_words_share_a_slot_only_if_they_are_near_in_time():
    slots = align_systems([heard("ab--d"), heard("-xc-d"), [], heard("d")])
    assert list(map(spelt, slots)) == ["a--d", "bx--", "-c--", "dd--"]


def test_votes_and_confidences_decide():
    slots = align_systems([heard("ab-", 0.9), heard("acd", 0.4), heard("acd", 0.4)])
    assert spelt(vote(slots, Voting(votes=0.5))) == "acd"
    assert spelt(vote(slots, Voting(votes=0, null_confidence=0.9))) == "ab"
    assert [word.confidence for word in vote(slots, Voting(1))] == [0.567, 0.267, 0.267]
    assert vote(align_systems([[], []]), Voting()) == []


def test_two_systems_with_honest_confidences_beat_either():
    rng, said = np.random.default_rng(0), list("abcdefghij" * 30)

    def system():
        sureness = rng.uniform(0.4, 1, len(said))
        words = (word if rng.random() < sure else rng.choice(list("xyz-")) for word, sure in zip(said, sureness))
        return [TimedWord(word, at, at + 1, sureness[at]) for at, word in enumerate(words) if word != "-"]

    systems = [system(), system()]
    slots = align_systems(systems)
    *alone, together = (
        count_errors(said, list(spelt(w))).wer for w in [*systems, vote(slots, tune_voting([(slots, said)]))]
    )
    assert together < 0.8 * min(alone)
