import contextlib
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import lxml.html
import pytest
from running import (
    COMMAND,
    CONTROLS,
    NOTICE,
    SENTENCES,
    expected,
    extract,
    run_process,
    write_jsonl,
)

from kse_edge import __version__


@pytest.fixture(autouse=True)
def notice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notice.txt").write_text(NOTICE, "utf-8")


def on_terminal(*arguments):
    """The exit status, and all that a terminal of 80 columns receives."""
    import fcntl
    import struct
    import termios

    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    shown = b""
    with subprocess.Popen([*COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs) as p:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return p.returncode, shown.decode()


def test_version():
    assert run_process("--version").stdout.decode() == f"kse-edge {__version__}\n"


def test_help_lists_every_command():
    shown = run_process("--help").stdout.decode()
    for command in ("extract", "serve", "evaluate", "export", "restore", "train"):
        assert f"\n  {command} " in shown


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--help"], {"tokenizers", "onnxruntime"}),
        (["extract", "missing.txt"], {"tokenizers", "onnxruntime"}),
        (["extract", "notice.txt"], {"torch", "onnx", "fastapi", "tqdm", "lxml", "rich"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unused):
    log = run_process(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.split("|")[-1].strip() for line in log.decode().splitlines()}
    assert "typer" in imported
    assert not imported & unused


def test_a_pipe_gets_plain_lines():
    assert extract("notice.txt") == (0, "".join(s["text"] + "\n" for s in expected(NOTICE)), "")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["-k", 1], {"top_k": 1}),
        (["--all"], {"top_k": None}),
        (["--max-chars", 500], {"max_chars": 500}),
        (["--ratio", 0.8, "--order", "document"], {"ratio": 0.8, "order": "document"}),
        (["--unit", "clause", "--top-k", 6], {"unit": "clause", "top_k": 6}),
    ],
)
def test_json_is_the_librarys_answer(flags, options):
    answer = json.loads(extract("notice.txt", "--format", "json", *flags).out)
    assert answer == {"source": "notice.txt", "sentences": expected(NOTICE, **options)}


@pytest.mark.parametrize("arguments", [[], ["-"]])
def test_standard_input(arguments):
    assert extract(*arguments, stdin=NOTICE.encode("gb18030")) == extract("notice.txt")


def test_empty_text_gives_an_empty_result():
    assert extract() == (0, "", "kse-edge: -: it has no sentences.\n")
    assert extract("--format", "json").rows == [{"source": "-", "sentences": []}]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--max-chars", 5], "no sentence fits --max-chars 5; the shortest has 13."),
        (["--min-score", 1], "no sentence reaches --min-score 1."),
    ],
)
def test_a_limit_that_leaves_nothing_is_named(flags, cause):
    assert extract("notice.txt", *flags) == (0, "", f"kse-edge: notice.txt: {cause}\n")


SECTIONS = f"# 时间\n\n{''.join(SENTENCES[:3])}\n\n# 其他\n\n{''.join(SENTENCES[3:])}"


@pytest.mark.parametrize("format_name", ["text", "json", "jsonl", "html"])
@pytest.mark.parametrize("asked", ["query", "min_score", "per_section"])
def test_questions_and_limits_reach_every_format(asked, format_name):
    path = Path("sections.md")
    path.write_text(SECTIONS, "utf-8")
    first, second, *_ = (each["score"] for each in expected(path))
    value = {"query": "雨伞放在哪里？", "min_score": (first + second) / 2, "per_section": 1}[asked]
    wanted = expected(path, **{asked: value})
    assert wanted != expected(path)
    out = extract(path, f"--{asked.replace('_', '-')}", value, "--format", format_name).out
    if format_name.startswith("json"):
        assert json.loads(out)["sentences"] == wanted
    else:
        is_page = format_name == "html"
        found = lxml.html.fromstring(out).xpath("//li/a/text()") if is_page else out.splitlines()
        assert found == [each["text"] for each in wanted]


def test_a_terminal_gets_the_name_of_each_section():
    Path("sections.md").write_text(SECTIONS, "utf-8")
    _, shown = on_terminal("extract", "sections.md", "--per-section", "1", "--order", "document")
    assert shown.splitlines()[::2] == ["时间", "其他"]


def test_a_dash_as_the_output_is_standard_output():
    assert extract("notice.txt", "-o", "-") == extract("notice.txt")
    assert not Path("-").exists()


@pytest.mark.parametrize("output", ["keys.txt", "keys.html"])
@pytest.mark.parametrize("inputs", [["bad.txt"], ["bad.txt", "bad.txt"]])
def test_a_failed_run_leaves_no_file(inputs, output):
    Path("bad.txt").write_bytes(bytes(range(256)))
    assert extract(*inputs, "-o", output).status == 1
    assert sorted(path.name for path in Path().iterdir()) == ["bad.txt", "notice.txt"]


def test_a_dropped_hub_connection_gets_a_message(monkeypatch):
    def drop(*_):
        raise httpx2.RemoteProtocolError("Server disconnected")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", drop)
    run = extract("notice.txt", "--model", "a/b")
    assert (run.status, "download of a/b broke off" in run.err) == (1, True)


def test_a_wrapped_sentence_takes_one_line():
    wrapped = "\r\n".join(NOTICE[start : start + 20] for start in range(0, len(NOTICE), 20))
    run = extract("--all", "--order", "document", stdin=wrapped.encode())
    assert run.out.splitlines() == SENTENCES


def test_a_terminal_gets_ranks_and_scores():
    status, shown = on_terminal("extract", "notice.txt")
    rows = [[str(s["rank"]), f"{s['score']:.2f}", s["text"]] for s in expected(NOTICE)]
    assert (status, [line.split() for line in shown.splitlines()]) == (0, rows)


def test_a_terminal_gets_a_progress_bar_for_a_corpus():
    write_jsonl(Path("corpus.jsonl"), [{"text": NOTICE}] * 4)
    status, shown = on_terminal("extract", "corpus.jsonl", "notice.txt", "-o", "out.jsonl")
    assert status == 0
    assert "0/5" in shown


def test_a_terminal_gets_a_progress_bar_for_one_long_document():
    Path("long.txt").write_text("\n".join(f"第{n}号通知：{NOTICE}" for n in range(200)), "utf-8")
    status, shown = on_terminal("extract", "long.txt", "--threads", "1", "-o", "keys.txt")
    assert status == 0
    assert re.search(r"\d+%\|.* left", shown)


def test_no_arguments_on_a_terminal_asks_for_a_file():
    status, shown = on_terminal("extract")
    assert status == 1
    assert "Name a file" in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.txt", "--model", "nowhere"], "missing.txt: no such file"),
        (["notice.txt", "missing.txt"], "missing.txt: no such file"),
        ([""], "no such file"),
        (["picture.png"], "picture.png: an image"),
        (["notice.txt", "--model", "nowhere"], "no bundle folder"),
        (["notice.txt", "--encoding", "nonsense"], "unknown text encoding"),
        (["notice.txt", "-k", 0], "at least 1"),
        (["notice.txt", "--ratio", "nan"], "above 0 and at most 1"),
        (["notice.txt", "--all", "-k", 2], "cannot be combined"),
        (["notice.txt", "--query", ""], "has no words"),
        (["notice.txt", "--query", "何时", "--query-field", "q"], "not both"),
        (["notice.txt", "--query-field", "q"], "notice.txt: a document has no fields"),
        (["notice.txt", "-o", "keys.xlsx"], "no output format for .xlsx"),
        (["notice.txt", "-o", "nowhere/keys.txt"], "nowhere/keys.txt: No such file"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause):
    Path("picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    run = extract(*arguments)
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert cause in run.err


def test_oversized_text_is_refused():
    run = extract(stdin=b"word " * 500_000)
    assert run.status == 1
    assert "the limit is" in run.err


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['uvicorn'] = None; from kse_edge.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", code, "serve"], capture_output=True, text=True)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "[serve]" in run.stderr


@pytest.mark.parametrize(
    "environment",
    [
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        {"PYTHONIOENCODING": "cp1252"},
    ],
)
def test_a_pipe_gets_utf8_in_any_locale(environment):
    Path("notice.txt").rename("通知.txt")
    run = run_process("extract", "通知.txt", "--format", "json", env=os.environ | environment)
    assert json.loads(run.stdout) == {"source": "通知.txt", "sentences": expected(NOTICE)}


def test_closed_streams_do_not_matter_with_an_output_file():
    script = '"$@" extract notice.txt -o keys.txt <&- >&- 2>&-'
    subprocess.run(["sh", "-c", script, "sh", *COMMAND], check=True)
    assert Path("keys.txt").read_text("utf-8") == extract("notice.txt").out


def test_a_closed_pipe_ends_the_run_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    run = run_process("extract", "notice.txt", stdout=writing)
    os.close(writing)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_reported():
    with Path("/dev/full").open("w") as full:
        run = run_process("extract", "notice.txt", stdout=full)
    assert (run.returncode, run.stderr) == (1, b"kse-edge: No space left on device.\n")


@pytest.mark.parametrize("format_name", ["text", "json", "jsonl", "html"])
def test_no_control_character_reaches_the_output(format_name):
    odd = f"{CONTROLS}[2J\udcff"
    record = {odd: odd, "text": f"仓库{odd}明天盘点，请提前整理货架。"}
    corpus = write_jsonl(Path(f"{odd}\n.jsonl"), [record, {"text": 1}])
    run = extract(corpus, "--format", format_name)
    assert run.status == 3
    assert "明天盘点" in run.out
    assert not set(CONTROLS) & set(run.out + run.err)
    assert run.err.count("\n") == 2


@pytest.mark.parametrize("arguments", [["{}"], ["--{}"], ["-k", "{}"], ["--model", "{}"]])
def test_no_control_character_reaches_an_error_message(arguments):
    run = extract(*(each.format(f"x{CONTROLS}") for each in arguments))
    assert run.status != 0
    assert not set(CONTROLS) & set(run.err)


def test_json_gives_odd_characters_back():
    text = f"仓库{CONTROLS}\ud83d明天盘点😀，请提前整理货架。"
    [row] = extract(write_jsonl(Path("odd.jsonl"), [{"text": text}])).rows
    assert [sentence["text"] for sentence in row["sentences"]] == [text]
