"""Know a table row, a caption, a byline or a cover line by its own form."""

from kse_edge.runtime.compat import re
from kse_edge.runtime.splitting.blocks import Kind

_FIELD = (
    r"[(（【]?(?:原?[标標][题題]|主[题題]|[来來]源|(?:数据|资料|图片)来源|作者|[记記]者"
    r"|(?:[责責]任)?[编編][辑輯]|[关關][键鍵][词詞字]|[发發收]件人|抄送|(?:发布|更新)(?:时间|日期)"
    r"|(?:证券|股票|债券|基金)(?:代码|简称)|公告编号|文号|(?:您的|当前|所在)位置"
    r"|Subject|From|To|Cc|Date|Keywords|Source|Ticker)[：:】|\u3000]"
)
_DATE = (
    r"(?:[\d〇○零一二三四五六七八九]{4} ?[-/.年] ?)?"
    r"[\d一二三四五六七八九十]{1,2} ?[-/.月] ?[\d一二三四五六七八九十]{1,3} ?日?"
    r"|(?:\d{1,2} )?[A-Z][a-z]{2,8}\.? (?:\d{1,2},? )?\d{4}"
)
_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?"
_ASIDES = [
    rf"{_FIELD}.*",
    r"[^，。]{0,14}[记記]者[ /\u3000]*\w{2,3}(?:[ \u3000、）)].{0,24})?",
    # A timestamp, perhaps with a source or a count of views beside it.
    rf"(?:\S{{1,12}}\s+)?[(（]?(?:{_DATE})[ T,]*{_TIME}(?:\s+\S{{1,16}}){{0,3}}",
    rf"[(（]?(?:{_DATE})[)）]?",
    # The full name of a company or an office, and nothing else.
    r"[\w（）()]{2,30}(?:有限(?:责任)?公司|[委员員]{2}[会會]|[办辦]公[室厅廳]|人民(?:政府|法院))"
    r"(?:董事会|监事会)?",
    r"(?:[A-Z][\w&.'-]*,? ){1,6}(?:Inc|Ltd|LLC|Corp|Corporation|Limited|PLC|plc)\.?",
    # A breadcrumb trail.
    r"[^>›»，。,]{1,24}+(?:[>›»]{1,2}+\s*+[^\d>›»，。,][^>›»，。,]{0,40}+){2,}+",
    r"(?:\S{1,12}[：:] ?)?https?://[!-~]+",
]
_ASIDE = re.compile("|".join(f"(?:{form})" for form in _ASIDES))
_CAPTION = re.compile(
    r"(?:[图圖表] ?\d[\d.-]*+(?![中为是给显所表可列和与及的，、])"
    r"|(?:Fig(?:ure|\.)|Table) ?\d[\d.]*+:? ?(?![ a-z])|▲|图为)"
)
# A clause and its condition can end in a company's name, too.
_VERB = re.compile("[是为将已由向被把了给]")
_BOXES = re.compile(r"[☐☒☑□].{0,12}[☐☒☑□√].{0,6}$|√.{0,12}□.{0,6}$|\S {0,8}[☐☒☑]$")
_LONGEST_LINE = 200


def furniture_kind(line: str) -> Kind | None:
    """The kind of an unterminated line, if its form settles it."""
    if is_table_row(line):
        return "row"
    if len(line) > _LONGEST_LINE:
        return None
    if _CAPTION.match(line):
        return "caption"
    says_something = line.endswith("公司") and _VERB.search(line)
    return "aside" if _ASIDE.fullmatch(line) and not says_something else None


def is_table_row(line: str) -> bool:
    """Whether pipes or tabs divide the line into cells."""
    return line[0] == "|" == line[-1] or line.count("\t") > 1 or line.count(" | ") > 1


def is_form_entry(paragraph: str) -> bool:
    """Whether it ends in boxes to tick, as the questions on a filing's cover do."""
    return bool(_BOXES.search(paragraph, max(0, len(paragraph) - 40)))
