"""The question benchmark runs, and counts rightly. Timings are never asserted."""

import subprocess
import sys
from pathlib import Path

from running import NOTICE, SENTENCES, write_jsonl

SCRIPT = Path(__file__).parent.parent / "benchmarks" / "questions.py"


def tables(report):
    """Each section's rows, by its title."""
    found = {}
    for section in report.split("\n## ")[1:]:
        title, *lines = section.splitlines()
        header, _, *rows = (
            [cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line[:1] == "|"
        )
        found[title] = [dict(zip(header, row, strict=True)) for row in rows]
    return found


def test_every_section_reports_on_the_same_questions(tmp_path):
    # The second answer is marked wrongly, and the third question has none.
    marks = [[SENTENCES[3]], [SENTENCES[4]], []]
    questions = [{"query": "少儿阅览室的时间变吗", "answers": each} for each in marks]
    others = [{"query": "几号窗口", "answers": []}]
    records = [{"text": f"第{n}号窗口照常办理业务。", "questions": others} for n in range(9)]
    path = write_jsonl(tmp_path / "set.jsonl", [{"text": NOTICE, "questions": questions}, *records])
    command = [sys.executable, SCRIPT, path, "--threads", "1", "--contenders", "kse-edge", "bm25"]

    report = subprocess.check_output(command, encoding="utf-8")

    peers, calibration, [silence], [kept], [passages], [long] = tables(report).values()
    assert [(row["contender"], row["questions"], row["accuracy"]) for row in peers] == [
        ("kse-edge", "2", "50.0"),
        ("bm25", "2", "50.0"),
    ]
    assert sum(int(row["sentences"]) for row in calibration) == 2 * len(SENTENCES)
    assert silence["questions"] == kept["questions"] == "2"
    assert float(kept["kse-edge percent"]) >= 50 > float(kept["truncation percent"])
    assert float(passages["p50 ms"]) > 0
    assert 99 < sum(float(long[key]) for key in long if key.endswith("percent")) < 101
