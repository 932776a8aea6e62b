"""A compiled graph is compared, path by path, with the sentences that it should hold."""

import itertools
import math
from collections import defaultdict

import kenlm
import numpy as np
import pytest

from tedasr.graphs import compiler
from tedasr.graphs.compiler import compile_graphs, decoding_graph, training_graphs
from tedasr.graphs.grammar import transcript_grammar
from tedasr.graphs.storage import load_graph, save_graph
from tedasr.graphs.usage import Usage
from tedasr.hmm.model import Hmm
from tedasr.hmm.tree import tied_states_of
from tedasr.lm.arpa_writing import write_arpa
from tedasr.lm.grammar import ngram_grammar
from tedasr.search.transitions import FIRST_STATE, FORWARD, POSITION_SHIFT, STATE_SHIFT
from tedasr.text.lexicon import SILENCE
from tests.lm.texts import ngrams_of
from tests.toy import LEXICON, PHONES, pronunciations_of, random_tree, spell


@pytest.fixture(
    scope="module", params=[[1] * PHONES, [2, 1, 1, 2, 2, 2, 2, 2, 3, 3, 2, 3]], ids=["one state", "several"]
)
def hmm(request):
    tree = random_tree(request.param, 60)
    return Hmm(tree, np.random.default_rng(0).uniform(0.2, 0.8, tree.num_states))


def realisations(words, hmm, silence_probability=0.5):
    """The forward transitions of each way to say the words, with its cost apart from the grammar's."""
    for chosen in itertools.product(*map(pronunciations_of, words)):
        for silences in itertools.product([False, True], repeat=len(words) + 1):
            if not (phones := spell(chosen, silences)):
                continue
            around = [SILENCE, *(phone for phone, _ in phones), SILENCE]
            contexts = np.array(
                [
                    (phone, state, around[i], around[i + 2], position)
                    for i, (phone, position) in enumerate(phones)
                    for state in range(hmm.tree.lengths[phone])
                ]
            )
            tied = tied_states_of(hmm.tree, contexts)
            ids = tied << STATE_SHIFT | contexts[:, 4] << POSITION_SHIFT | FIRST_STATE * (contexts[:, 1] == 0) | FORWARD
            pauses = sum(-math.log(silence_probability if silence else 1 - silence_probability) for silence in silences)
            yield tuple(ids.tolist()), pauses + hmm.transition_costs()[tied, 1].sum()


def loopless_paths(graph, most_words):
    """The costs of the paths for each (words, forward transitions)."""
    found, frontier = defaultdict(list), [(0, (), (), 0.0)]
    while frontier:
        state, words, transitions, cost = frontier.pop()
        if graph.final_costs[state] < np.inf:
            found[words, transitions].append(cost + graph.final_costs[state])
        for target, transition, word, step in graph.arcs[graph.first_arc[state] : graph.first_arc[state + 1]].tolist():
            said = (*words, LEXICON.words[word]) if word else words
            if transition & FORWARD and len(said) <= most_words:
                frontier.append((target, said, (*transitions, transition), cost + step))
    return found


def test_training_graphs_hold_each_way_to_say_their_words_once(hmm):
    transcripts = [("ca", "a", "abc"), (), ("a",), ("ab", "unheard", "ab")]
    for words, graph in zip(transcripts, training_graphs(transcripts, LEXICON, hmm), strict=True):
        labels = tuple(word if word in LEXICON.entries else "<unk>" for word in words)
        expected = {(labels, ids): [pytest.approx(cost, abs=1e-4)] for ids, cost in realisations(words, hmm)}
        assert loopless_paths(graph, 9) == expected


def test_every_state_but_the_start_loops_on_the_tied_state_that_enters_it(hmm):
    (graph,) = training_graphs([("ca", "abc")], LEXICON, hmm)
    arcs, forward = graph.arcs, graph.arcs["transition"] & FORWARD > 0
    loops = arcs[~forward]
    assert list(loops["target"]) == list(graph.sources()[~forward]) == list(range(1, graph.num_states))
    assert (loops["transition"][arcs["target"][forward] - 1] | FORWARD == arcs["transition"][forward]).all()
    np.testing.assert_allclose(loops["cost"], hmm.transition_costs()[loops["transition"] >> STATE_SHIFT, 0])


@pytest.mark.parametrize(("order", "max_ngrams"), [(1, None), (2, None), (3, None), (3, 30), (4, None)])
def test_hclg_gives_each_sentence_its_language_model_cost(hmm, tmp_path, order, max_ngrams):
    rng = np.random.default_rng(order)
    vocabulary = [*LEXICON.entries, "unpronounceable"]
    text = [rng.choice(vocabulary, rng.integers(1, 5)).tolist() for _ in range(25)]
    model = ngrams_of(text, order, max_ngrams)
    write_arpa(model, tmp_path / "lm.arpa")
    reference = kenlm.Model(str(tmp_path / "lm.arpa"))
    (graph,) = compile_graphs(ngram_grammar(model, LEXICON), LEXICON, hmm, Usage(silence=0.2))

    found, expected = loopless_paths(graph, 2), {}
    for words in (words for length in range(3) for words in itertools.product(LEXICON.entries, repeat=length)):
        lm_cost = -math.log(10) * reference.score(" ".join(words))
        expected |= {(words, ids): lm_cost + cost for ids, cost in realisations(words, hmm, 0.2)}
    assert found.keys() == expected.keys()
    # Backing off where the n-gram exists makes other paths too, but the model's own must be among them.
    for path, cost in expected.items():
        assert min(abs(cost - other) for other in found[path]) < 1e-3


def test_usage_prices_pronunciations_and_the_silence_after_each_word(hmm):
    usage = Usage(0.3, {"a": 0.1}, {"ca": [0.25, 1.0]})
    (graph,) = compile_graphs(transcript_grammar([LEXICON.ids(["a", "ca"])]), LEXICON, hmm, usage)
    found = loopless_paths(graph, 2)
    choices = itertools.product([1, 1], [0.25, 1], [0.7, 0.3], [0.9, 0.1], [0.7, 0.3])
    for (ids, cost), probabilities in zip(realisations(("a", "ca"), hmm), choices, strict=True):
        expected = cost + 3 * math.log(0.5) - math.log(math.prod(probabilities))
        assert found[("a", "ca"), ids] == [pytest.approx(expected, abs=1e-4)]


def test_only_events_that_were_heard_are_in_the_graph_and_they_are_no_words(hmm):
    grammar = ngram_grammar(ngrams_of([["ab", "<music>", "bd"]], 2), LEXICON)
    graph = decoding_graph(grammar, LEXICON, hmm, Usage(events={"<laughter>": 0.01}))
    assert {LEXICON.phones[phone] for phone in hmm.tree.phones[graph.tied_states()]} == {"<sil>", "<laughter>", *"ABD"}
    assert {LEXICON.words[word] for word in graph.arcs["word"]} == {"", "ab", "bd"}


def test_a_graph_that_outgrows_its_room_comes_out_the_same(hmm, monkeypatch):
    (roomy,) = training_graphs([("ca", "a", "abc")], LEXICON, hmm)
    monkeypatch.setattr(compiler, "ARCS_PER_PHONE_ARC", 1)
    (cramped,) = training_graphs([("ca", "a", "abc")], LEXICON, hmm)
    assert all(np.array_equal(*pair) for pair in zip(roomy, cramped, strict=True))


def test_a_saved_graph_is_mapped_and_not_copied(hmm, tmp_path):
    (graph,) = training_graphs([("ca", "bd")], LEXICON, hmm)
    save_graph(graph, tmp_path / "graph")
    loaded = load_graph(tmp_path / "graph", len(LEXICON.words))
    assert all(np.array_equal(*pair) for pair in zip(graph, loaded, strict=True))
    with (tmp_path / "graph").open("r+b") as file:
        file.seek(file.read().index(graph.arcs.tobytes()))
        file.write(np.int32(12345).tobytes())
    assert loaded.arcs["target"][0] == 12345
