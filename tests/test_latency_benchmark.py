"""The latency benchmark runs, and its peers compute what we do. Timings are never asserted."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import tiny

SCRIPT = Path(__file__).parent.parent / "benchmarks" / "latency.py"
TEXT = "新建的图书馆下月开放，藏书超过八十万册。馆内设有自习区，晚上十点才关门。凭证即可借阅。"
SECTIONS = ["peers", "peak", "questions", "files", "many", "overhead"]


@pytest.fixture
def run_benchmark(tmp_path, tiny_bundle):
    def run(*arguments):
        document = tmp_path / "news.txt"
        document.write_text(TEXT, encoding="utf-8")
        options = ["--model", tiny_bundle, "--threads", "1", "--rounds", "1", "--output", tmp_path]
        command = [sys.executable, SCRIPT, document, *options, *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        assert (tmp_path / "latency.json").is_file(), done.stderr
        return done, json.loads((tmp_path / "latency.json").read_bytes())

    return run


def test_reports_figures_and_the_peers_agree(run_benchmark, tmp_path):
    done, results = run_benchmark("--only", *SECTIONS)

    assert done.returncode == 0, done.stderr
    assert results["hardware"]["threads"] == 1
    assert {"python", "kse-edge", "torch"} <= results["versions"].keys()
    sections = results["sections"]
    assert list(sections) == SECTIONS
    for section in sections.values():
        assert section["rows"]
        assert f"## {section['title']}" in done.stdout
    assert (tmp_path / "latency.png").is_file() == bool(find_spec("matplotlib"))

    for work in ("your documents, sentences", "your documents, clauses"):
        rows = {row["contender"]: row for row in sections["peers"]["rows"] if row["work"] == work}
        assert {"p50_ms", "p95_ms", "documents_per_s", "speedup"} <= rows["kse-edge"].keys()
        assert rows["transformers"]["score_gap"] < 1e-3
        assert rows["optimum"]["score_gap"] < 1e-3
        if find_spec("ctranslate2"):
            assert rows["CTranslate2 int8"]["score_gap"] < 0.15


def test_fails_when_a_peer_computes_other_scores(run_benchmark, tmp_path):
    other = tiny.write_t5(tmp_path / "other", num_layers=1)

    done, results = run_benchmark(
        "--checkpoint", other, "--peers", "transformers", "--only", "peers"
    )

    assert done.returncode == 1
    assert "transformers and kse-edge disagree" in done.stderr
    assert results["sections"]["peers"]["failures"]


def test_times_every_interface_beside_another_release(tmp_path):
    (tmp_path / "kse_edge").symlink_to(SCRIPT.parent.parent)
    (tmp_path / "texts.jsonl").write_text(json.dumps({"text": TEXT}))
    script = SCRIPT.with_name("against_release.py")

    printed = subprocess.check_output([sys.executable, script, tmp_path, tmp_path / "texts.jsonl"])

    rows = [line.split("|") for line in printed.decode().splitlines() if line.startswith("|")][2:]
    names = ["extract", "extract_many", "command", "server,", "5"]
    assert [row[1].split()[0] for row in rows] == names
    assert all(float(row[4]) > 0 for row in rows)
