import gzip
import json
import lzma

import pytest

from kse_edge.runtime.records.pairs import Pair, read_pairs
from kse_edge.runtime.records.rows import read_records

PAIRS = [
    Pair(
        "市圖書館下月起延長開放時間，週末開到晚上十點。讀者可以在網上預約座位。", "圖書館延長開放"
    ),
    Pair("沿江公路今天恢復通車。工程人員連夜清理了路面，並加固了兩處邊坡。", "沿江公路恢復通車"),
]
JSONL = "".join(json.dumps(pair._asdict(), ensure_ascii=False) + "\n" for pair in PAIRS)
ROWS = "".join(f"{text},{summary}\n" for text, summary in PAIRS)
CSV = "text,summary\n" + ROWS


def save(folder, name, content, encoding="utf-8"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def lcsts(*scores):
    return "".join(
        f"<doc id={index}>\n"
        + (f"  <human_label>{score}</human_label>\n" if score else "")
        + f"  <summary>\n    题{index}\n  </summary>\n"
        + "  <short_text>\n    甲 < 乙 & 丙\n  </short_text>\n</doc>\n"
        for index, score in enumerate(scores)
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", JSONL),
        ("a.jsonl", "\n" + JSONL.replace("\n", "\r\n\r\n")),
        ("a.json", JSONL.rstrip()),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())),
        ("a.jsonl.xz", lzma.compress(JSONL.encode())),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv", CSV.replace(",", ";")),
        ("a.csv", "sep=;\r\n" + CSV.replace(",", ";")),
        ("a.csv", CSV.replace(",", ", ")),
        ("a.csv", CSV.replace("\n", ",,\n,,,\n\n")),
        ("a.csv", " Text , SUMMARY\n" + ROWS),
        ("a.csv", "Exported pairs,\n,\n" + CSV),
        ("a.tsv", CSV.replace(",", "\t")),
        ("a.txt", CSV.replace(",", "\t")),
    ],
)
def test_every_form_of_a_file_gives_the_same_pairs(tmp_path, name, content):
    assert list(read_pairs(save(tmp_path, name, content))) == PAIRS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "big5", "utf-16"])
@pytest.mark.parametrize("copies", [1, 2000])  # 2,000 outgrow the detector's sample
def test_the_encoding_is_detected(tmp_path, encoding, copies):
    path = save(tmp_path, "a.csv", "text,summary\n" + ROWS * copies, encoding)
    assert list(read_pairs(path)) == PAIRS * copies


def test_fields_can_be_named_and_a_summary_can_be_a_list(tmp_path):
    path = save(tmp_path, "a.jsonl", '{"body": "One. Two.", "points": ["One", "Two"]}')
    assert list(read_pairs(path, "body", "points")) == [Pair("One. Two.", "One\nTwo")]


def test_cells_keep_quotes_line_breaks_and_any_length(tmp_path):
    text = 'He said "no",\nand left. ' * 10_000
    path = save(tmp_path, "a.csv", 'text,summary\n"' + text.replace('"', '""') + '",gone\nb,c\n')
    assert [(each.line, each.get("text")) for each in read_records(path)] == [
        (2, text),
        (10_003, "b"),
    ]


def test_tsv_without_quoting_keeps_its_quotes(tmp_path):
    path = save(tmp_path, "a.tsv", 'text\tsummary\n"No," he said.\ta\n"Open\tb\nPlain\tc\n')
    assert [pair.text for pair in read_pairs(path)] == ['"No," he said.', '"Open', "Plain"]


def test_one_column_of_tsv_may_hold_commas(tmp_path):
    path = save(tmp_path, "a.tsv", "text\nYes, twice.\n")
    assert [each.fields for each in read_records(path)] == [{"text": "Yes, twice."}]


def test_lcsts_is_filtered_by_its_human_score(tmp_path):
    path = save(tmp_path, "PART_III.txt", lcsts(5, 2, 3, None))
    assert list(read_pairs(path)) == [Pair("甲 < 乙 & 丙", f"题{index}") for index in (0, 2, 3)]
    assert len(list(read_pairs(path, min_score=1))) == 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", JSONL + "{oops\n", "a.jsonl, line 3: it is not one line of valid JSON"),
        ("a.jsonl", '{"body": "a"}', r"line 1: it has no 'text'; its fields are \['body'\]"),
        ("a.jsonl", '{"text": "a", "summary": 3}', "line 1: 'summary' must be a string"),
        ("a.csv", CSV + "a, \n", "a.csv, line 4: 'summary' is blank"),
        ("a.csv", "body,title\na,b\n", r"no header row .* \['body', 'title'\]"),
        ("a.csv", "text,text,summary\n", "two columns named 'text'"),
        ("a.csv", "\n", "a.csv is empty"),
        ("a.jsonl.xz", lzma.compress(JSONL.encode())[:-30], "damaged or cut short"),
        ("a.txt", lcsts(5, 5)[:-8], "line 10: its <doc> is not closed"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        list(read_pairs(save(tmp_path, name, content)))


def test_an_unknown_encoding_is_refused(tmp_path):
    with pytest.raises(ValueError, match="unknown encoding"):
        list(read_pairs(save(tmp_path, "a.csv", CSV), encoding="klingon"))
