"""The judge's training data, and the pairs that are held out from it."""

from random import Random

import pytest

from training import data


def test_a_seed_fixes_the_examples_and_every_file_is_among_them():
    examples = data.examples(None, Random(1))
    assert examples == data.examples(None, Random(1)) != data.examples(None, Random(2))
    texts = {text for example in examples for text in example[:2]}
    for path in (*data.FOLDER.glob("notes/*"), *data.FOLDER.glob("pairs/*")):
        lines = path.read_text(encoding="utf-8").splitlines()
        assert lines[0].startswith("# Model-labelled."), path
        assert any(lines[-1].endswith(text) for text in texts), path


@pytest.mark.parametrize("name", ["calibration", "blind"])
def test_no_held_out_pair_is_trained_on(name):
    trained = {frozenset(example[:2]) for example in data.examples(None, Random(1))}
    held_out = data.held_out(name)
    assert held_out.keys() == {"same", "different", "replaces", "also"}
    assert sum(frozenset(pair) in trained for pairs in held_out.values() for pair in pairs) == 0
