import gzip
import json
import os
from itertools import count, islice
from pathlib import Path

import pytest
from running import (
    NOTICE,
    SENTENCES,
    expected,
    extract,
    library,
    run_process,
    write_jsonl,
)

from kse_edge.runtime.corpus.entries import Entry
from kse_edge.runtime.corpus.run import rank_entries
from kse_edge.runtime.options import Options
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.tokens.candidates import MAX_TEXT_CHARS


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SENTENCES[0], "utf-8")


def test_a_folder_is_read_in_name_order():
    write_files("d/b.txt", "d/a.MD", "d/sub/c.html", "d/.git/x.txt", "d/~$a.docx", "d/old.doc")
    run = extract("d", "--format", "json")
    assert [row["source"] for row in json.loads(run.out)] == ["d/a.MD", "d/b.txt", "d/sub/c.html"]
    assert run.status == 0
    assert "d/old.doc" in run.err


def test_a_folder_without_documents_is_refused():
    write_files("d/old.doc")
    run = extract("d")
    assert run.status == 1
    assert "holds no file that can be read" in run.err


def test_lines_of_several_files_name_their_source():
    write_files("b.txt", "a.txt")
    assert extract("b.txt", "a.txt").out == f"b.txt\t{SENTENCES[0]}\na.txt\t{SENTENCES[0]}\n"


def test_a_bad_file_does_not_stop_the_rest():
    write_files("d/b.txt")
    Path("d/a.txt").write_bytes(bytes(range(256)))
    run = extract("d", "--format", "json")
    assert (run.status, [row["source"] for row in json.loads(run.out)]) == (3, ["d/b.txt"])
    assert "d/a.txt: binary data" in run.err


def test_a_broken_link_fails_and_a_named_pipe_is_skipped():
    write_files("d/a.txt")
    Path("d/link.txt").symlink_to("nowhere")
    os.mkfifo("d/pipe.txt")
    run = extract("d")
    assert (run.status, run.out) == (3, f"d/a.txt\t{SENTENCES[0]}\n")
    assert "d/link.txt: No such file" in run.err


def test_fields_are_carried_through_whatever_their_names():
    fields = {"id": 2**70, "source": "报纸", "sentences": 5, "line": None, "fields": {"a": [1]}}
    corpus = write_jsonl(Path("c.jsonl"), [fields | {"story": NOTICE}])
    assert extract(corpus, "--text-field", "story").rows == [
        {"source": "c.jsonl", "line": 1, "fields": fields, "sentences": expected(NOTICE)}
    ]


@pytest.mark.parametrize(("name", "comma"), [("c.csv", ","), ("c.csv", ";"), ("c.tsv", "\t")])
def test_a_table_as_a_spreadsheet_saves_it(name, comma):
    Path(name).write_bytes(f'编号{comma}正文\r\n007{comma}"{NOTICE}"\r\n'.encode("gb18030"))
    [row] = extract(name).rows
    assert (row["fields"], row["sentences"]) == ({"编号": "007"}, expected(NOTICE))


def test_title_rows_need_the_text_field():
    Path("c.csv").write_text(f"通知汇总\n\nid,text\n1,{NOTICE}\n", "utf-8")
    assert "title rows" in extract("c.csv").err
    assert extract("c.csv", "--text-field", "text").rows[0]["sentences"] == expected(NOTICE)


def test_the_text_field_may_differ_in_case():
    [row] = extract(write_jsonl(Path("c.jsonl"), [{"id": 1, "Text": NOTICE}])).rows
    assert (row["fields"], row["sentences"]) == ({"id": 1}, expected(NOTICE))


def test_compressed_shards_in_a_folder():
    Path("d").mkdir()
    Path("d/0.jsonl.gz").write_bytes(gzip.compress(json.dumps({"text": NOTICE}).encode()))
    assert [row["sentences"] for row in extract("d").rows] == [expected(NOTICE)]


def test_records_from_standard_input():
    run = run_process("extract", "--text-field", "t", input=json.dumps({"t": NOTICE}).encode())
    assert json.loads(run.stdout)["sentences"] == expected(NOTICE)


@pytest.mark.parametrize(
    ("record", "flags", "names"),
    [
        ({"id": 1, "story": NOTICE}, [], "['id', 'story']"),
        ({"id": 1, "story": NOTICE}, ["--text-field", "stroy"], "['id', 'story']"),
        ({"text": NOTICE, "body": NOTICE}, [], "['text', 'body']"),
    ],
)
def test_an_unclear_text_field_gets_one_message(record, flags, names):
    run = extract(write_jsonl(Path("c.jsonl"), [record] * 3), *flags)
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert names in run.err
    assert "--text-field" in run.err


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_not_read_as_prose(indent):
    Path("c.json").write_text(json.dumps([{"id": 1, "text": NOTICE}] * 2, indent=indent))
    run = extract("c.json")
    assert (run.status, run.out) == (1, "")
    assert "JSONL" in run.err


def test_bad_records_are_reported_with_their_places():
    good = json.dumps({"text": NOTICE})
    other = json.dumps({"text": "a" * (MAX_TEXT_CHARS + 1)})
    lines = ['{"id": 1}', good, "{broken", "", '{"text": 5}', other, '{"text": ""}', good]
    Path("c.jsonl").write_text("\n".join(lines))
    run = extract("c.jsonl")
    assert (run.status, [row["line"] for row in run.rows]) == (3, [2, 7, 8])
    *failures, summary = run.err.splitlines()
    assert [line.split(": ")[1] for line in failures] == [f"c.jsonl:{n}" for n in (1, 3, 5, 6)]
    assert "4 of 7" in summary


def test_an_empty_corpus_is_an_empty_array():
    Path("c.jsonl").touch()
    run = extract("c.jsonl", "--format", "json")
    assert (run.status, json.loads(run.out)) == (0, [])


def test_an_endless_corpus_is_streamed_in_order():
    numbers = count()
    entries = (Entry("endless", Document(f"第{number}号仓库。"), number) for number in numbers)
    ranked = islice(rank_entries(library(), entries, Options()), 30)
    assert [entry.line for entry, _ in ranked] == list(range(30))
    assert next(numbers) < 300


def test_results_inside_an_input_folder_are_not_input():
    write_files("d/a.txt")
    assert extract("d", "-o", "d/keys.txt").status == 0
    assert extract("d", "-o", "d/keys.txt").status == 0
    with Path("d/redirected.txt").open("w") as redirected:
        run = run_process("extract", "d", "--format", "jsonl", stdout=redirected)
    assert run.returncode == 0
    assert json.loads(Path("d/redirected.txt").read_bytes())["source"] == "d/a.txt"
