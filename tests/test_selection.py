"""`min_score`, `per_section`, files with their structure, and progress."""

import pytest
from running import library

from kse_edge.runtime.documents import read_document

MINUTES = """# 周会纪要

## 坚持稳中求进，推动新版本按期高质量交付

本周测试发现两处严重缺陷，修复至少需要两周。测试组已经通知了相关同事。

## 决定

- 新版本推迟
- 测试组增加两名工程师，专门负责回归测试
"""
FIRST, SECOND = "坚持稳中求进，推动新版本按期高质量交付", "决定"


@pytest.fixture
def minutes(tmp_path):
    path = tmp_path / "minutes.md"
    path.write_text(MINUTES, encoding="utf-8")
    return path


def test_a_file_keeps_its_headings_and_items(minutes):
    found = library().extract(minutes, 4, order="document")
    assert [each.section for each in found] == [FIRST, FIRST, SECOND, SECOND]
    assert found[2].text == "新版本推迟"
    text = read_document(minutes)
    assert all(text[each.start : each.end] == each.text for each in found)
    assert list(library().extract_many([minutes], 4, order="document")) == [found]


def test_per_section_takes_the_best_of_each_and_no_heading(minutes):
    best = {}
    for each in library().extract(minutes, 4):
        best.setdefault(each.section, each.text)
    assert {each.section: each.text for each in library().extract(minutes, per_section=1)} == best
    assert len(library().extract(minutes, per_section=9)) == 4
    assert len(library().extract(minutes, 1, per_section=1)) == 1


def test_sections_of_the_same_name_are_not_one():
    text = "一、结果\n产量提高了三成。\n二、讨论\n成本没有变化。\n一、结果\n次品减少了一半。"
    assert len(library().extract(text, per_section=1)) == 3


def test_text_before_any_heading_has_no_section():
    [only] = library().extract("产量提高了三成。成本没有变化。", per_section=1)
    assert only.section is None


def test_min_score_is_a_limit_like_the_others(minutes):
    prose = library().extract(minutes, 4)
    assert library().extract(minutes, min_score=prose[-1].score) == prose
    assert library().extract(minutes, min_score=prose[1].score) == prose[:2]
    assert library().extract(minutes, 1, min_score=prose[1].score) == prose[:1]
    assert library().extract(minutes, min_score=1) == []


@pytest.mark.parametrize(
    "options",
    [{"min_score": 50}, {"min_score": "high"}, {"min_score": float("nan")}, {"per_section": 0}],
)
def test_a_bad_limit_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        library().extract("产量提高了三成。", **options)


@pytest.mark.full
def test_progress_is_reported_and_can_stop_the_work():
    text = "".join(f"第{number}号泵站今天运转正常，值班员按时抄了表。" for number in range(1000))
    shares = []

    def stop(share):
        shares.append(share)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library().extract(text, progress=stop)
    library().extract("产量提高了三成。", progress=shares.append)
    assert 0 < shares[0] < shares[1] == 1
