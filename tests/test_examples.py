import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from running import NOTICE, SENTENCES, expected, library, write_jsonl

EXAMPLES = Path(__file__).parent.parent / "examples"
ON_LOCAL_RAY = """
import os, subprocess, sys, ray
started = ray.init("local", num_cpus=2, num_gpus=0, include_dashboard=False,
                   object_store_memory=100 * 2**20)
address = started.address_info["gcs_address"]
assert address.startswith("127.0.0.1:"), address
os.environ["RAY_ADDRESS"] = address
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
again = subprocess.run([sys.executable, *sys.argv[1:]], capture_output=True, text=True)
assert again.returncode == 1 and "is not empty" in again.stderr, again
"""


def texts(text, **options):
    return [sentence["text"] for sentence in expected(text, **options)]


def test_own_server():
    from fastapi.testclient import TestClient

    client = TestClient(runpy.run_path(EXAMPLES / "own_server.py")["app"])
    answer = client.post("/tickets/preview", json={"description": NOTICE}).json()
    assert answer == {"preview": texts(NOTICE, top_k=2, order="document")}


def test_shrink_passages(tmp_path):
    notice, article = tmp_path / "notice.txt", EXAMPLES / "article.txt"
    notice.write_text(NOTICE, encoding="utf-8")
    query, files = "轮渡什么时候停航", [notice, article]
    command = [sys.executable, EXAMPLES / "shrink_passages.py", query, *files]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines()

    shares = library().compress(query, [NOTICE, article.read_text("utf-8")], max_chars=200)
    assert lines == [
        f"[{file.name}] {sentence.text}"
        for file, sentences in zip(files, shares, strict=True)
        for sentence in sentences
    ]
    assert "南岸轮渡将于下月底停航" in "".join(lines)


@pytest.mark.full
def test_ray_corpus(tmp_path, pytestconfig):
    if not pytestconfig.getoption("ray"):
        pytest.skip("starts Ray: install ray[data], and pass --ray")
    records = [{"id": n, "text": text} for n, text in enumerate([NOTICE, None, SENTENCES[0]])]
    corpus, results = write_jsonl(tmp_path / "corpus.jsonl", records), tmp_path / "results"
    # Without this file, Ray asks the clouds' metadata services where it runs, statistics or not.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    offline = {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: loopback only
    }
    command = [sys.executable, "-c", ON_LOCAL_RAY, EXAMPLES / "ray_corpus.py", corpus, results]
    subprocess.run(command, env=os.environ | offline, cwd=tmp_path, check=True, timeout=600)

    lines = [line for part in results.iterdir() for line in part.read_bytes().splitlines()]
    rows = sorted(map(json.loads, lines), key=lambda row: row["id"])
    assert [row["sentences"] for row in rows] == [texts(NOTICE), [], SENTENCES[:1]]
    assert [bool(row["error"]) for row in rows] == [False, True, False]
