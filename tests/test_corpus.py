import gzip
import json
import os
import select
import signal
import subprocess
from functools import partial
from itertools import count, islice
from pathlib import Path

import lxml.html
import pytest
import xlsxwriter
from running import (
    COMMAND,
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
from kse_edge.runtime.splitting.blocks import MAX_TEXT_CHARS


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


@pytest.mark.parametrize(("column", "flags"), [("text", []), ("story", ["--text-field", "story"])])
def test_a_header_is_found_below_title_rows(column, flags):
    Path("c.csv").write_text(f"通知汇总\n\nid,{column}\n1,{NOTICE}\n", "utf-8")
    [row] = extract("c.csv", *flags).rows
    assert (row["line"], row["sentences"]) == (4, expected(NOTICE))


def test_a_row_that_says_text_is_not_taken_for_the_header():
    Path("c.csv").write_text("kind,story\ntext,Rain fell.\nimage,A river.\n")
    assert "['kind', 'story']" in extract("c.csv").err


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


def test_a_json_array_is_records():
    Path("c.json").write_text(json.dumps([{"id": n, "text": NOTICE} for n in (7, 8)]))
    found = [(row["line"], row["fields"], row["sentences"]) for row in extract("c.json").rows]
    assert found == [(1, {"id": 7}, expected(NOTICE)), (2, {"id": 8}, expected(NOTICE))]


def test_each_sheet_of_a_workbook_is_a_source():
    with xlsxwriter.Workbook("c.xlsx") as book:
        for name, column in [("一月", "正文"), ("说明", "备注"), ("二月", "内容")]:
            book.add_worksheet(name).write_column(0, 0, [column, NOTICE])
        book.add_worksheet("空")
    run = extract("c.xlsx")
    assert [(row["source"], row["line"], row["sentences"]) for row in run.rows] == [
        (f"c.xlsx#{name}", 2, expected(NOTICE)) for name in ("一月", "二月")
    ]
    assert (run.status, "Skipping c.xlsx#说明" in run.err) == (0, True)
    run = extract("c.xlsx", "--text-field", "标题")
    assert (run.status, run.err.count("no header row")) == (1, 3)


def test_a_folders_json_is_read_only_when_it_is_wanted():
    write_files("d/a.txt")
    Path("d/b.json").write_text(json.dumps([{"text": NOTICE}]))

    def sources(*flags):
        return [row["source"] for row in extract("d", "--format", "jsonl", *flags).rows]

    assert sources() == ["d/a.txt"]
    assert sources("--text-field", "text") == ["d/a.txt", "d/b.json"]
    Path("d/a.txt").unlink()
    assert sources() == ["d/b.json"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("shape", ["{}\n", "[\n  {}]"])
def test_json_on_standard_input_gets_a_hint(shape, encoding):
    run = extract(stdin=shape.format(json.dumps({"text": NOTICE})).encode(encoding))
    assert (run.status, run.out) == (1, "")
    assert "--text-field" in run.err


def test_the_hint_for_json_does_not_wait_for_the_pipe_to_close():
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*COMMAND, "extract", "--threads", "1"], **pipes) as process:
        process.stdin.write(b'{"text": "Rain fell."}\n')
        assert process.wait(60) == 1
        assert b"--text-field" in process.stderr.read()


def test_numbers_that_json_lacks_do_not_reach_the_output():
    Path("c.jsonl").write_text('{"a": NaN, "b": [-Infinity, 1e999, 1.5], "text": "Rain fell."}')
    assert extract("c.jsonl").rows[0]["fields"] == {"a": None, "b": [None, "1e999", 1.5]}


@pytest.mark.parametrize("header", ["", "t\n"], ids=["jsonl", "csv"])
def test_each_piped_record_is_answered_before_the_next_arrives(header):
    command = [*COMMAND, "extract", "--text-field", "t", "--threads", "1"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, **pipes, preexec_fn=heed_ctrl_c) as process:
        process.stdin.write(header.encode())
        for sentence in SENTENCES[:3]:
            process.stdin.write(f"{sentence if header else json.dumps({'t': sentence})}\n".encode())
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["sentences"][0]["text"] == sentence
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_each_record_can_bring_its_own_query():
    questions = ["几点闭馆？", " ", None, "雨伞放在哪里？", "问" * 600]
    corpus = write_jsonl(Path("c.jsonl"), [{"q": each, "text": NOTICE} for each in questions])
    run = extract(corpus, "--query-field", "q", "-k", 1)
    assert [(row["fields"], row["sentences"]) for row in run.rows] == [
        ({"q": each}, expected(NOTICE, query=each, top_k=1)) for each in questions[::3]
    ]
    assert run.status == 3
    for fault in (
        "c.jsonl:2: its 'q' is blank",
        "c.jsonl:3: it has no 'q'",
        "c.jsonl:5: The query",
    ):
        assert fault in run.err
    report = extract(corpus, "--query-field", "q", "--format", "html").out
    assert all(f"{each}</h3>" in report for each in questions[::3])


def test_documents_that_give_no_sentence_are_counted():
    corpus = write_jsonl(Path("c.jsonl"), [{"text": each} for each in ("……", NOTICE, NOTICE)])
    run = extract(corpus, "--min-score", 1)
    assert (run.status, [row["sentences"] for row in run.rows]) == (0, [[], [], []])
    assert run.err.splitlines() == [
        "kse-edge: c.jsonl:1: it has no sentences.",
        "kse-edge: 3 of 3 documents gave no sentence.",
    ]


def test_the_report_of_a_folder_has_a_title_contents_and_the_failures():
    write_files("notes/b.txt", "notes/c.txt")
    Path("notes/a.txt").write_bytes(bytes(range(256)))
    page = lxml.html.fromstring(extract("notes", "--format", "html").out)
    assert page.findtext(".//title").startswith("notes")
    assert [each.findtext("b") for each in page.find_class("failed")] == ["notes/a.txt"]
    targets = [each.get("href") for each in page.xpath("//p[contains(@class, 'entry')]/a")]
    assert targets == [f"#{each.get('id')}" for each in page.iter("article")] == ["#d1", "#d2"]


def test_bad_records_are_reported_with_their_places():
    good = json.dumps({"text": NOTICE})
    other = json.dumps({"text": "a" * (MAX_TEXT_CHARS + 1)})
    lines = ['{"id": 1}', good, "{broken", "", '{"text": 5}', other, '{"text": ""}', good]
    Path("c.jsonl").write_text("\n".join(lines))
    run = extract("c.jsonl")
    assert (run.status, [row["line"] for row in run.rows]) == (3, [2, 7, 8])
    *failures, summary = (line for line in run.err.splitlines() if "no sentence" not in line)
    assert [line.split(": ")[1] for line in failures] == [f"c.jsonl:{n}" for n in (1, 3, 5, 6)]
    assert "4 of 7" in summary


def test_an_empty_corpus_is_an_empty_array():
    Path("c.jsonl").touch()
    run = extract("c.jsonl", "--format", "json")
    assert (run.status, json.loads(run.out)) == (0, [])
    assert run.err == "kse-edge: c.jsonl: it has no records.\n"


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
