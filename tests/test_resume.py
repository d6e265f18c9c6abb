import fcntl
import json
import signal
import subprocess
from pathlib import Path

import pytest
from running import COMMAND, NOTICE, SENTENCES, extract, write_jsonl

from kse_edge.runtime.corpus import destinations
from kse_edge.runtime.corpus.journal import Journal, journal_name

OUTPUT = Path("out.jsonl")
KILLED_AT_FIFTH_JOURNAL = """
import itertools, os, signal
from kse_edge.cli import main
from kse_edge.runtime.corpus import destinations, journal

def write(*arguments, write=journal.Journal.write, calls=itertools.count(1)):
    if next(calls) == 5:
        os.kill(os.getpid(), signal.SIGKILL)
    write(*arguments)

journal.Journal.write, destinations.SAVE_SECONDS = write, -1
main()
"""


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(4)


def write_corpus(size, text=SENTENCES[1]):
    """Its second record is bad."""
    records = [{"id": n, "text": None if n == 1 else f"第{n}号通知。{text}"} for n in range(size)]
    write_jsonl(Path("c.jsonl"), records)


def interrupt_at_journal(number, *arguments):
    """Stop a run just before it writes its nth journal, when the output is ahead of it."""
    write, calls = Journal.write, iter(range(1, 1000))

    def interrupting(journal, path):
        if next(calls) == number:
            raise KeyboardInterrupt
        write(journal, path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(destinations, "SAVE_SECONDS", -1)
        patch.setattr(Journal, "write", interrupting)
        assert extract(*arguments).status == 130


def test_a_killed_run_resumes_to_the_output_of_an_unbroken_one():
    write_corpus(8, NOTICE)
    arguments = ["extract", "c.jsonl", "-o", OUTPUT, "--threads", "1"]
    run = subprocess.run([COMMAND[0], "-c", KILLED_AT_FIFTH_JOURNAL, *arguments], timeout=120)
    assert run.returncode == -signal.SIGKILL

    resumed, unbroken = extract("c.jsonl", "-o", OUTPUT), extract("c.jsonl")
    assert "Resuming" in resumed.err
    assert OUTPUT.read_text("utf-8") == unbroken.out
    assert resumed.status == unbroken.status == 3
    assert resumed.err.endswith(unbroken.err)


@pytest.mark.parametrize(
    ("format_name", "step"),
    [
        *(("json", step) for step in range(1, 7)),
        ("jsonl", 4),
        ("html", 3),
        ("html", 4),
        ("text", 4),
    ],
)
def test_a_run_resumes_from_every_step(format_name, step):
    arguments = ["c.jsonl", "--format", format_name]
    interrupt_at_journal(step, *arguments, "-o", "out")
    if step > 1:
        with Path("out").open("ab") as output:
            output.write("半".encode()[:2])  # a write that was cut short
    assert extract(*arguments, "-o", "out").status == 3
    assert Path("out").read_text("utf-8") == extract(*arguments).out


def test_a_finished_run_is_left_as_it_is():
    first = extract("c.jsonl", "-o", "out.json")
    written = Path("out.json").read_bytes()
    again = extract("c.jsonl", "-o", "out.json")
    assert (again.status, Path("out.json").read_bytes()) == (first.status, written)
    assert [row["fields"]["id"] for row in json.loads(written)] == [0, 2, 3]


def test_deleting_the_output_starts_afresh():
    extract("c.jsonl", "-o", OUTPUT)
    OUTPUT.unlink()
    extract("c.jsonl", "-o", OUTPUT, "-k", 1)
    assert OUTPUT.read_text("utf-8") == extract("c.jsonl", "-k", 1).out


def assert_refused(cause, *flags):
    before = OUTPUT.read_bytes()
    run = extract("c.jsonl", "-o", OUTPUT, *flags)
    assert (run.status, OUTPUT.read_bytes()) == (1, before)
    assert cause in run.err


@pytest.mark.parametrize(
    "flags", [["-k", 1], ["--unit", "clause"], ["--format", "json"], ["--query", "何时"]]
)
def test_other_options_are_not_mixed_in(flags):
    interrupt_at_journal(4, "c.jsonl", "-o", OUTPUT)
    assert_refused("other options", *flags)


def test_other_queries_are_not_mixed_in():
    def write(question):
        write_jsonl(Path("c.jsonl"), [{"q": question, "r": "谁？", "text": NOTICE}] * 4)

    write("几点闭馆？")
    interrupt_at_journal(4, "c.jsonl", "-o", OUTPUT, "--query-field", "q")
    assert_refused("other options", "--query-field", "r")
    assert_refused("other options")
    write("雨伞在哪里？")
    assert_refused("other inputs", "--query-field", "q")


def test_changed_documents_are_not_mixed_in():
    interrupt_at_journal(4, "c.jsonl", "-o", OUTPUT)
    write_corpus(4, SENTENCES[2])
    assert_refused("other inputs")


@pytest.mark.parametrize("size", [3, 5])
def test_a_corpus_of_another_size_is_not_taken_for_done(size):
    extract("c.jsonl", "-o", OUTPUT)
    write_corpus(size)
    assert_refused("other inputs")


@pytest.mark.parametrize("edit", [lambda old: old + b"notes", lambda old: old[:50], bytes.upper])
def test_an_edited_output_is_kept(edit):
    extract("c.jsonl", "-o", OUTPUT)
    OUTPUT.write_bytes(edit(OUTPUT.read_bytes()))
    assert_refused("has changed")


@pytest.mark.parametrize("journal", [None, "", "[]"])
def test_an_unrelated_file_is_kept(journal):
    OUTPUT.write_text("notes")
    if journal is not None:
        Path(journal_name(OUTPUT.name)).write_text(journal)
    assert_refused("already exists")


def test_an_input_is_kept_under_any_name():
    OUTPUT.symlink_to("c.jsonl")
    assert_refused("is the output file")
    Path("other.txt").write_text(NOTICE, "utf-8")
    assert_refused("already exists", "other.txt")


def test_two_runs_cannot_share_an_output():
    with OUTPUT.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert_refused("Another run")
