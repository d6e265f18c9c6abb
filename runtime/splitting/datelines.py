"""Part a news agency's dateline and byline from the sentence that they run into."""

import re

from kse_edge.runtime.splitting.spans import find_letter_or_digit, trim

_NAME = r"[^\W\d_]"
_CREDIT = r"\s*[（(][^（）()。]{0,40}[）)]"
_DATE = r"\d{1,2}月\d{1,2}日"
_WIRE = "(?:新华|中新|人民|海外|央广)[社网]"
_REGION = r", [A-Z][A-Za-z.]{1,20}(?: [A-Z][A-Za-z.]{1,20}){0,2}"
_DATELINE = re.compile(
    # 某某社某地1月2日电（记者 某某）. Many words start with 电, so something must set it off,
    rf"(?:{_NAME}{{1,8}}[社网报]{_NAME}{{0,8}}{_DATE}"
    rf"(?:专?电(?:{_CREDIT}|(?=[\s：:，,]))|(?:讯|消息){_CREDIT})"
    # unless the name is a wire service's.
    rf"|据?{_WIRE}{_NAME}{{0,8}}{_DATE}专?电(?!话)"
    # 本报讯, 某某体育讯, 某某网消息（栏目）
    rf"|{_NAME}{{1,10}}(?:[网报社站]|体育|娱乐|科技|财经|教育)"
    rf"(?:讯(?![息问号飞])(?:{_CREDIT})?|消息{_CREDIT}))[：:，,]?"
    # LONDON, England (Agency) --
    rf"|(?:[A-Z][A-Z .'-]{{2,24}}{_REGION}"
    rf"|(?:[A-Z][A-Z .'-]{{2,24}}(?:{_REGION} ?)?)?\([A-Z][A-Za-z .]{{1,20}}\))"
    r" *(?:--?|[—–])(?= +[^a-z ])"
)


def part_dateline(paragraph: str, ranges: list[tuple[int, int]]) -> bool:
    """Give a dateline that opens the paragraph a range of its own, and say if there was one."""
    start, end = ranges[0]
    dateline = _DATELINE.match(paragraph, start, end)
    if not dateline or not find_letter_or_digit(paragraph, dateline.end(), end):
        return False
    ranges[:1] = (start, dateline.end()), trim(paragraph, dateline.end(), end)
    return True
