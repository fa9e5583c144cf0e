import pytest

from activevision.app.phrases import bare, readings
from activevision.app.recognisers import load_recogniser
from activevision.errors import InputError


@pytest.mark.parametrize(
    "phrase", ["the hammer", "Hammers", "Where is the hammer?", "please find my hammers", " a  HAMMER. "]
)
def test_a_question_reaches_the_trained_detector(phrase):
    recogniser = load_recogniser(phrase)
    assert (recogniser.name, recogniser.target.name) == ("boosted", "hammer")


def test_a_name_of_ones_own_comes_first_and_other_words_are_kept():
    order = readings("where\N{RIGHT SINGLE QUOTATION MARK}s my mug?")
    assert order.index("my mug") < order.index("mug") and "knife" in readings("the knives")
    assert [bare(each) for each in ("where are the scissors?", "theodolite", "the", "?")] == [
        "scissors",
        "theodolite",
        "the",
        "?",
    ]


def test_a_slip_of_the_keys_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'hammer'"):
        load_recogniser("the hamer")
