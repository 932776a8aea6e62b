"""The demo's sentences: things that a lecturer might say, drawn from a small grammar."""

import random
import re

RULES = {
    "sentence": [
        "{opening} {clause}",
        "{clause}",
        "{clause} {place}",
        "{time} {clause}",
        "{clause} because {clause}",
        "{clause} but {clause}",
        "{question}",
        "{request}",
    ],
    "opening": (
        "as you can see, you may remember that, it turns out that, my point is that, we now believe that, of course, "
        "in other words, for example, the surprising thing is that, nobody expected that, i want to show you that, "
        "first of all, on the other hand, this picture suggests that, to be honest"
    ).split(", "),
    "clause": [
        "{people} {did} {thing}",
        "{people} {did} {number} {things}",
        "{thing} {is} {quality}",
        "{thing} {acts} {thing}",
        "{people} {will} {do} {thing}",
        "{things} are {comparison} than {things}",
    ],
    "question": [
        "why does {thing} {behave}",
        "how can we {do} {thing}",
        "what happens when {thing} {acts} {thing}",
        "how many {things} are there {place}",
        "who would {do} such a {adjective} {noun}",
    ],
    "request": [
        "please look at {thing} {place}",
        "imagine {number} {adjective} {things} {place}",
        "let us {do} {thing} together",
        "raise your hand if you have seen {thing}",
        "thank you for thinking about {things}",
    ],
    "people": (
        "we, they, my students, our team, the engineers, a young doctor, the farmers, her teacher, the children, "
        "two brothers, most people, the judges, your neighbors, an old sailor, the boys, a famous writer"
    ).split(", "),
    "thing": ["the {noun}", "the {adjective} {noun}", "this {noun}", "every {noun}", "our {adjective} {noun}"],
    "noun": (
        "ocean forest engine bridge garden language machine planet river signal mountain village library question "
        "answer theory voice brain market school window battery camera desert glacier journey kitchen mirror "
        "network orchestra pattern robot shadow telescope universe volcano wheel computer experiment treasure "
        "storm island model city choice road"
    ).split(),
    "things": (
        "birds bees whales books stars cells numbers pictures stories trees stones songs maps ships clouds coins "
        "flowers horses letters mistakes ideas toys words colors"
    ).split(),
    "adjective": (
        "small large quiet bright ancient modern strange simple hidden frozen golden narrow heavy gentle broken "
        "beautiful northern yellow curious noisy wooden giant purple healthy"
    ).split(),
    "quality": ["{adjective}", "very {adjective}", "rather {adjective}", "too {adjective}", "usually {adjective}"],
    "comparison": "older faster cheaper smaller louder stronger better worse lighter bigger".split(),
    "is": ["is", "was", "seems", "became", "looks", "is not", "has always been"],
    "did": (
        "measured built found studied counted painted watched tested described followed repaired moved discovered "
        "photographed bought forgot chose shared"
    ).split(),
    "do": "measure build find study protect change explain improve understand visit enjoy avoid teach use".split(),
    "acts": "changes feeds protects follows reaches hides shapes touches replaces surrounds explains".split(),
    "behave": "matter move grow disappear fail work shine change".split(),
    "will": ["will", "could", "should", "must", "might", "never", "often", "want to", "tried to"],
    "number": [
        *"two three four five six seven eight nine ten twelve twenty forty sixty".split(),
        *("a hundred", "a thousand", "several", "many"),
    ],
    "time": (
        "last year, yesterday, this morning, long ago, in the winter, after the war, one evening, every summer, "
        "ten years later, during the night, at the beginning, on thursday"
    ).split(", "),
    "place": ["{preposition} the {noun}", "in africa", "in japan", "at home", "around the world", "on this slide"],
    "preposition": "near under behind inside above beside across beyond".split(),
}


def distinct_sentences(count: int, generator: random.Random) -> list[str]:
    def expand(rule: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda match: expand(match[1]), generator.choice(RULES[rule]))

    sentences: dict[str, None] = {}
    while len(sentences) < count:
        sentences[expand("sentence")] = None
    shuffled = list(sentences)
    generator.shuffle(shuffled)
    return shuffled
