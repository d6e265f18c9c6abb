"""Part a news agency's dateline and byline from the sentence that they run into."""

import re

from kse_edge.runtime.splitting.spans import find_letter_or_digit, trim

_NAME = r"[^\W\d_]"
_CREDIT = r"\s*[（(][^（）()。]{0,40}[）)]"
_DATE = r"\d{1,2}月\d{1,2}日"
_DATELINE = re.compile(
    # 某某社某地1月2日电（记者 某某）, but not 某某电网1月2日电量
    rf"(?:{_NAME}{{1,8}}(?<!电)[社网报]{_NAME}{{0,8}}{_DATE}"
    rf"(?:专?电(?![力量商话影视价池子信网动脑器梯])(?:{_CREDIT})?|(?:讯|消息){_CREDIT})"
    # 本报讯, 某某体育讯, 某某网消息（栏目）
    rf"|{_NAME}{{1,10}}(?:[网报社站]|体育|娱乐|科技|财经|教育)"
    rf"(?:讯(?![息问号飞])(?:{_CREDIT})?|消息{_CREDIT}))[：:，,]?"
    # LONDON, England (Agency) --
    r"|(?:[A-Z][A-Z .'-]{2,24}, [A-Z][A-Za-z .]{1,24}"
    r"|(?:[A-Z][A-Z .'-]{2,24}(?:, [A-Z][A-Za-z .]{1,24})?)?\([A-Z][A-Za-z .]{1,20}\))"
    r" *(?:--?|[—–])(?= )"
)


def part_dateline(paragraph: str, ranges: list[tuple[int, int]]) -> bool:
    """Give a dateline that opens the paragraph a range of its own, and say if there was one."""
    start, end = ranges[0]
    dateline = _DATELINE.match(paragraph, start, end)
    if not dateline or not find_letter_or_digit(paragraph, dateline.end(), end):
        return False
    ranges[:1] = (start, dateline.end()), trim(paragraph, dateline.end(), end)
    return True
