"""The step from likelihoods to a selection, and what the bundled model makes of it."""

import math
from dataclasses import replace

import numpy as np
import pytest

from kse_edge import Extractor
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.ranking.choosing import best_nearby
from kse_edge.runtime.ranking.features import Flattened, describe
from kse_edge.runtime.ranking.priors import apply_priors, measure_centralities
from kse_edge.runtime.ranking.terms import Terms

NOTICE = [
    "各位业主，天气渐渐转凉了。",
    "小区的供水管道已经使用了十八年。",
    "上个月，物业请人做了一次全面检测。",
    "本周六上午八点至下午五点全小区停水，请提前储水。",
    "施工车辆会停在北门附近。",
    "桂花树的修剪也将在近期进行。",
]
KEY = NOTICE[3]


@pytest.fixture(scope="module")
def extractor():
    return Extractor.load(threads=1)


def top_three(extractor, lines):
    return [sentence.text for sentence in extractor.extract("\n".join(lines))]


def priors(candidates, settings):
    likelihoods = [0.0] * len(candidates)
    return apply_priors(likelihoods, candidates, measure_centralities(candidates), settings)


def test_the_position_prior_counts_tokens():
    settings = Settings(position_weight=0.6, position_scale=200)
    assert priors([[1] * 200, [2]], settings) == pytest.approx([0, -0.6 * math.log(2)])


def test_the_position_prior_stops_growing():
    *_, far, farther = priors([[1] * 1500, [2] * 5000, [3]], Settings())
    assert far == farther == pytest.approx(-0.6 * math.log(8.5))


def test_no_feature_grows_with_a_long_document(extractor):
    def extremes(count):
        text = "".join(f"{NOTICE[n % 6][:-1]}，编号{n * 7919}。\n" for n in range(count))
        prepared = extractor.preparer.prepare(text)
        features = describe(prepared.candidates, Flattened.of(prepared.tokens))
        return {name: np.abs(values).max() for name, values in features.items()}

    shorter, longer = extremes(1500), extremes(15_000)
    assert [name for name in longer if longer[name] > 1.25 * shorter[name] + 0.1] == []


def test_the_terms_of_a_document_match_a_dense_matrix():
    tokens = [[1, 2, 2], [], [2, 3], [3, 4, 1]]
    ids, rows, _ = Flattened.of(tokens)
    terms = Terms(ids, rows, len(tokens))
    held = np.array([[term in each for term in (1, 2, 3, 4)] for each in tokens])
    dense = held * np.log(5 / held.sum(axis=0))
    dense /= np.linalg.norm(dense, axis=1, keepdims=True) + 1e-12
    cosines = dense @ dense.T - np.diag([1, 0, 1, 1])
    whole = cosines.sum(axis=1) / np.linalg.norm(dense.sum(axis=0))
    assert terms.likeness(np.ones(4, bool)) == pytest.approx(whole)
    assert terms.likeness_to_previous() == pytest.approx([0, 0, 0, cosines[2, 3]])


@pytest.mark.parametrize("text", ["好", "标题\n\n\u200b甲", "1", "| a | b |", "是。是。是。"])
@pytest.mark.parametrize("unit", ["sentence", "clause"])
def test_the_smallest_documents_get_probabilities(extractor, text, unit):
    scores = [each.score for each in extractor.extract(text, None, unit=unit)]
    assert scores
    assert all(0 <= score < 1 for score in scores)


def test_centrality_counts_other_sentences_but_not_copies():
    assert measure_centralities([[1, 2], [1, 2], [3, 4]]) == [0, 0, 0]
    assert measure_centralities([[1, 2], [1, 2, 5], []]) == pytest.approx(
        [math.log(2) / 2, math.log(2) / 3, 0]
    )


def test_position_is_trusted_only_after_a_central_opening():
    settings = Settings(position_weight=1, flat_opening=0.2, central_opening=0.6)
    topic, aside = list(range(100)), list(range(100, 200))
    body = [[*topic, 200], [*topic, 201]]
    assert priors([aside, *body], settings) == [0, 0, 0]
    always = replace(settings, flat_opening=0, central_opening=0)
    assert priors([topic, *body], settings) == priors([topic, *body], always) != [0, 0, 0]


def test_scores_fall_with_rank(extractor):
    scores = [sentence.score for sentence in extractor.extract("".join(NOTICE), None)]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.full
def test_a_template_does_not_crowd_out_a_late_sentence(extractor):
    log = [f"第{n}号泵站今天运转正常，值班员按时抄了表，并且锁好了大门。" for n in range(700)]
    alarm = "西堤决口，沿岸居民须立即转移。"
    assert alarm in top_three(extractor, [*log, alarm])


def test_an_unknown_override_is_named():
    with pytest.raises(ValueError, match="window_tokens"):
        Extractor.load(window_tokens=64)


def test_the_request_beats_the_background(extractor):
    assert top_three(extractor, NOTICE)[0] == KEY


@pytest.mark.parametrize("echo", [f"再次提醒：{KEY}", KEY.replace("请提前", "请大家提前")])
def test_the_top_three_do_not_say_one_thing_twice(extractor, echo):
    assert sum("停水" in text for text in top_three(extractor, [*NOTICE, echo])) == 1


def test_a_short_first_choice_is_not_chosen_again_behind_other_words(extractor):
    lines = [*NOTICE[:3], "本周六全小区停水一天。", *NOTICE[4:], "再说一遍，本周六全小区停水一天。"]
    assert sum("停水" in text for text in top_three(extractor, lines)) == 1


@pytest.mark.parametrize(
    "junk",
    [
        "哈哈哈哈哈哈哈哈哈哈哈哈。",
        "赞👍👍👍🎉🎉🎉！",
        "本报记者 王某 通讯员 李某。",
        "图为工人在检查供水管道。",
        "（责任编辑：赵某）",
        "祝大家周末愉快！",
        "[3] 周某. 城市供水管网漏损研究[J]. 给水技术, 2019, 12(4): 33-41.",
        "1号楼 32 18 50 2号楼 40 21 61。",
    ],
)
def test_junk_stays_out_of_the_top_three(extractor, junk):
    for lines in ([junk, *NOTICE], [*NOTICE, junk]):
        assert set(top_three(extractor, lines)) <= set(NOTICE)


def test_a_good_sentence_lifts_only_its_neighbours():
    likelihoods = np.array([-5] + [-9] * 8 + [-7], np.float32)
    assert best_nearby(likelihoods).tolist() == [-5] * 5 + [-7] * 5
