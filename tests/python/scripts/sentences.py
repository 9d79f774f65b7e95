"""Text for the language models, from a tiny grammar."""

import random

SUBJECTS = ["the reviewer", "a student", "our model", "the second run", "every machine"]
VERBS = ["checks", "repeats", "doubts", "trains", "forgets"]
OBJECTS = ["the result", "a table", "each step", "the seed", "its weights", "nothing"]


def sentences(count):
    pick = random.Random(0).choice
    return [f"{pick(SUBJECTS)} {pick(VERBS)} {pick(OBJECTS)} ." for _ in range(count)]
