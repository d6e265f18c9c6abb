"""A question's words, and the clues that they give without the model."""

import tracemalloc

import pytest
from running import library

from kse_edge.runtime.ranking.clues import find_clues
from kse_edge.runtime.ranking.matching import Matches
from kse_edge.runtime.ranking.passages import Pool


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ("fee", "fees"),
        ("taxes", "tax"),
        ("cities", "city"),
        ("make", "making"),
        ("ship", "shipped"),
        ("refunds", "Refundable"),
        ("iPhone15", "iPhone 15"),
        ("1,000", "1000"),
        ("warranty", "war\xadranty"),
        ("吗啡", "注射吗啡"),
    ],
)
def test_forms_of_one_word_match(asked, written):
    held = Matches(asked, ["Nothing feeble here.", f"({written})"], str).held()
    assert held.tolist() == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("asked", "is_name"),
    [
        ("What did WHO say?", True),
        ("WHO说了什么", True),
        ("Who said?", False),
        ("WHO SAID?", False),
    ],
)
def test_who_counts_only_as_a_name(asked, is_name):
    held = Matches(asked, ["The WHO agreed.", "The UN agreed."], str).held()
    assert (held[0] > held[1]) == is_name


def test_neighbours_count_within_a_passage_only():
    def clues(*passages):
        found = find_clues("refund days", Pool(passages).candidates, str)
        return [
            found[name].tolist() for name in ("held_only_before", "held_only_after", "pointed_at")
        ]

    before, after, pointed_at = clues("Any refund? It takes days.")
    assert (before, after) == ([0, 0.5], [0.5, 0])
    assert pointed_at[0] == 0 < pointed_at[1]
    assert clues("Any refund?", "It takes days.") == [[0, 0]] * 3


def test_memory_does_not_grow_with_terms_times_sentences():
    query, sentences = "".join(map(chr, range(0x4E00, 0x4E00 + 500))), ["好。"] * 20_000
    tracemalloc.start()
    Matches(query, sentences, str).bm25()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 2**20


def test_the_same_answer_is_kept_under_each_heading():
    found = library().compress("B型保修多久", ["A型\n\n保修两年。", "B型\n\n保修两年。"], 100)
    assert [[each.text for each in own][-1] for own in found] == ["保修两年。"] * 2


def test_per_section_gives_a_question_prose():
    text = "# 退款几天到账\n\n三个工作日。\n\n# 食堂\n\n下周开业。"
    found = library().extract(text, query="退款几天到账", per_section=1)
    assert [each.text for each in found] == ["三个工作日。", "下周开业。"]
