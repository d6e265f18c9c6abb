import datetime
import json
import tracemalloc
import zipfile

import pytest
import xlsxwriter

from kse_edge.runtime.records import delimited, json_records, lines, xlsx
from kse_edge.runtime.records.rows import read_records


def save(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (b"{oops", "valid JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"a": "\xff"}', "not utf-8 text"),
        (b'{"a": ' + b"[" * 100 + b"]" * 100 + b"}", "nested more than 100"),
        (b"[" * 100_000, "nested more than 100"),
    ],
    ids=["syntax", "array", "bytes", "deep", "bottomless"],
)
def test_a_bad_json_line_does_not_stop_the_rest(tmp_path, bad, message):
    path = save(tmp_path, "a.jsonl", bad + '\n{"a": "渡轮明天停航"}\n'.encode())
    first, second = read_records(path)
    assert message in first.error
    assert (second.line, second.fields) == (2, {"a": "渡轮明天停航"})


@pytest.mark.parametrize("bad", ["1", "1,2,3", '"1,2', '"1"x,2'])
def test_a_bad_row_does_not_stop_the_rest(tmp_path, bad):
    first, *rest = read_records(save(tmp_path, "a.csv", f"a,b\n{bad}\n3,4\n5,6\n"))
    assert (first.line, first.fields, bool(first.error)) == (2, {}, True)
    assert [(each.line, each.get("b")) for each in rest] == [(3, "4"), (4, "6")]


def test_an_oversized_line_is_skipped_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARS", 1000)
    monkeypatch.setattr(delimited, "MAX_LINE_CHARS", 1000)
    path = save(tmp_path, "a.csv", "a,b\n" + "x" * 10_000_000 + "\n1,2\n")
    tracemalloc.start()
    first, second = read_records(path, "utf-8")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "1,000 characters or more" in first.error
    assert (second.line, second.fields) == (3, {"a": "1", "b": "2"})
    assert peak < 2_000_000


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('1\t"Shut it.\n2\tOpen.\n\n3\tIt is 27"\n', ['"Shut it.', "Open.", 'It is 27"']),
        ('"1\tIt is 27"\n', ['It is 27"']),
        ('1\t"Two\nlines, ""quoted""."\n2\t"a\tb"\n', ['Two\nlines, "quoted".', "a\tb"]),
    ],
    ids=["across lines", "in one line", "truly quoted"],
)
def test_stray_quotes_do_not_merge_the_rows_of_a_tsv(tmp_path, rows, texts):
    records = read_records(save(tmp_path, "a.tsv", f"id\ttext\n{rows}"))
    assert [record.get("text") for record in records] == texts


OBJECTS = [
    {"id": n, "text": '渡轮, "停航"] \\ 😀' * n, "more": [1.5, None, True]} for n in range(30)
]


@pytest.mark.parametrize("piece_chars", [1, 7, 1 << 16])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(OBJECTS),
        "\ufeff\r\n" + json.dumps(OBJECTS, indent=2, ensure_ascii=False),
        "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
    ],
    ids=["one line", "indented", "no array"],
)
def test_json_objects_are_read_wherever_the_lines_end(tmp_path, monkeypatch, content, piece_chars):
    monkeypatch.setattr(json_records, "_PIECE_CHARS", piece_chars)
    records = read_records(save(tmp_path, "a.json", content))
    assert [(each.line, each.fields) for each in records] == list(enumerate(OBJECTS, 1))


@pytest.mark.parametrize(
    ("rest", "cause", "count"),
    [
        (b'{"a": "\xff"}, "Rain."]', "not utf-8 text", 3),
        (b'5, "Rain."]', "not a JSON object", 3),
        (b"", "cut short", 2),
        (b'{"a": oops}, "Rain."]', "nothing from here on", 2),
        (b"[" * 900, "nothing from here on", 2),
        (b'"' + b"a" * 100_000, "1,000 characters or more", 2),
    ],
    ids=["bytes", "number", "cut", "syntax", "deep", "long"],
)
def test_a_fault_in_an_array_keeps_the_rest_where_it_can(tmp_path, monkeypatch, rest, cause, count):
    monkeypatch.setattr(json_records, "MAX_LINE_CHARS", 1000)
    records = list(read_records(save(tmp_path, "a.json", '["渡轮明天停航。", '.encode() + rest)))
    assert (len(records), records[0].fields) == (count, {"text": "渡轮明天停航。"})
    assert cause in records[1].error
    assert all(record.fields == {"text": "Rain."} for record in records[2:])


def sheet_records(path):
    book = xlsx.Workbook(path)
    return [(each.line, each.fields) for sheet in book.sheets for each in book.records(sheet)]


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}, {"date_1904": True}])
def test_cells_read_as_a_spreadsheet_shows_them(tmp_path, options):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", options) as book:
        sheet, day = book.add_worksheet(), book.add_format({"num_format": 'yyyy"年"m"月"d"日"'})
        sheet.write(0, 0, "Notices")
        sheet.write_row(2, 1, ["id", "share", "open", "day", "sum", "text"])
        sheet.write_row(3, 1, [7, 0.1 + 0.2, True])
        sheet.write_datetime(3, 4, datetime.date(2024, 3, 5), day)
        sheet.write_formula(3, 5, "=1+2", book.add_format({"num_format": '0 "days"'}), 3)
        sheet.write_rich_string(3, 6, "渡轮", book.add_format({"bold": True}), "停航。")
        sheet.write(9, 6, "Rain.\r\nWind.")
        hidden = book.add_worksheet()
        hidden.write_column(0, 0, ["text", "Secret."])
        hidden.hide()
    filled = {"id": "7", "share": "0.3", "open": "TRUE", "day": "2024-03-05", "sum": "3"}
    assert sheet_records(tmp_path / "a.xlsx") == [
        (4, filled | {"text": "渡轮停航。"}),
        (10, dict.fromkeys(filled, "") | {"text": "Rain.\r\nWind."}),
    ]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (" " * 200_000, "unpacks to more than"),
        (f"<a>{'<row/>' * 10_000}</a>", "more than 5,000 elements"),
        ("<a>" * 1000, "nested"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DTD"),
        ('<row><c t="s"><v>9</v></c></row>', "row 1 has a bad cell"),
    ],
    ids=["bytes", "elements", "depth", "entities", "cell"],
)
def test_a_bad_workbook_names_the_cause(tmp_path, monkeypatch, sheet, cause):
    monkeypatch.setattr(xlsx, "MAX_BYTES", 100_000)
    monkeypatch.setattr(xlsx, "MAX_ELEMENTS", 5000)
    xlsxwriter.Workbook(tmp_path / "good.xlsx").close()
    with (
        zipfile.ZipFile(tmp_path / "good.xlsx") as good,
        zipfile.ZipFile(tmp_path / "bad.xlsx", "w", zipfile.ZIP_DEFLATED) as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, sheet if name.endswith("sheet1.xml") else good.read(name))
    with pytest.raises(ValueError, match=cause):
        sheet_records(tmp_path / "bad.xlsx")


def test_formatting_within_a_cell_keeps_its_meaning(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "rich.xlsx") as book:
        raised, struck = book.add_format({"font_script": 1}), book.add_format({"font_strikeout": 1})
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write_rich_string("A2", "10", raised, "5", " cells cost ", struck, "90", "70.")
    workbook = xlsx.Workbook(tmp_path / "rich.xlsx")
    assert next(workbook.records("Sheet1")).fields == {"text": "10⁵ cells cost 70."}


@pytest.mark.parametrize(
    ("text", "encoding"), [("Rain fell.", "utf-8"), ("It’s wet.", "utf-8"), ("明天停航。", "gbk")]
)
def test_a_bad_byte_costs_one_record_whatever_the_others_hold(tmp_path, text, encoding):
    good = f'{{"text": "{text}"}}\n'.encode(encoding)
    (tmp_path / "a.jsonl").write_bytes(good + b'{"text": "a\x81 b"}\n' + good)
    records = read_records(tmp_path / "a.jsonl")
    assert [record.fields.get("text") for record in records] == [text, None, text]
