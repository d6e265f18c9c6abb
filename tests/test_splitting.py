import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kse_edge.runtime.splitting import (
    Block,
    Document,
    Span,
    split_clauses,
    split_document,
    split_sentences,
    unwrap,
)
from kse_edge.runtime.splitting.spans import is_terminated


def sentences(text):
    return [text[start:end] for start, end, _ in split_sentences(text)]


def unwrapped(text):
    return [(unwrap(text[start:end]), heading) for start, end, heading in split_sentences(text)]


def headings(text):
    return [text[start:end] for start, end, heading in split_sentences(text) if heading]


def clauses(text):
    spans = [clause for span in split_sentences(text) for clause in split_clauses(text, span)]
    return [text[start:end] for start, end, _ in spans]


# "¦" marks each boundary.
MARKED = [
    "雨停了。¦比赛继续吗？¦继续！¦真的？！¦没有句号",
    "菜很新鲜!¦还送货吗?¦明天再订.¦就这样",
    "若气温低于零度，工地停工；工资照发。¦食堂照常。",
    "好极了！😀",
    "他想了想……还是签了字。¦合同生效。",
    "门卫说：“大门锁了。钥匙不在我这里。”¦我们只好绕路。¦（侧门常开。）",
    "她说：“老师讲过‘先审题。再动笔。’我记住了。”¦大家点头。",
    "他說：「告示寫著『今日公休。明日請早。』」¦我們便回家了。",
    "他说：“信上写着“速归。勿念。”就这些。”¦屋里很静。",
    "他说：“先别走。¦雨还很大。¦她答：“好。我等着。”¦两人坐下。",
    "先别走。”¦雨还很大。",
    "（注意保暖。¦明天降温。",
    "“水开了。”奶奶喊道。¦我跑进厨房。",
    '"水开了。快来。"奶奶喊道。¦我跑进厨房。',
    "“这条路不通。”他说，“得绕过去。”¦我们掉了头。",
    "“这条路不通。”¦他其实早就知道。",
    "站长说：“线路已修好。”¦工程师表示，还要再观察两天。",
    "一句“吃了吗？”的问候让人安心。¦街坊都这样。",
    "他读完《谁动了菜园？》就睡了。¦灯还亮着。",
    "工具（锤子、钳子……）都在（真的！）箱子里。¦别弄丢。",
    '这台27"显示器太贵。¦那台24"的正好。',
    'The 5" pipe leaks.¦ The 3" pipe is fine.',
    "It's the players' room.¦ They don't share it.¦ That was the '90s.",
    "She said, 'Don't go. It's late.'¦ He stayed.",
    "She said, ‘Don’t go. It’s late.’¦ He stayed.",
    '"Is it locked?" she asked.¦ Nobody knew.',
    '"Run!" The guard shouted.¦ We ran.',
    '"We are done. Go home," he said.¦ "Now."¦ They left.',
    'He said "wait.¦ Nobody did.¦ She said "go. Now."¦ They went.',
    "产量为12.75吨，增长3.5%。¦固件是2.0.14版。",
    "目的 观察疗效. ¦方法 选取60例(P<0.05).¦强度为12 MPa.¦结果提高了5. 4%.¦结论 有效.",
    "本文提出一种算法．¦误差为０．５毫米．¦实验表明其有效．",
    "打开说明.txt并安装.NET组件。¦作者是J.K.某某。",
    "步骤如下：1.断电；2.拆盖。¦然后检查。",
    "Dr. Roe met Mr. J. Q. Doe at 9 a.m. on Jan. 5.¦ See Fig. 2, e.g. the left part.",
    "The U.S. Navy left the U.K.¦ It sailed for Acme Inc. in May.¦ Nobody said no.¦ Fine.",
    "Smith et al. found it.¦ Yahoo! is a name.",
    "Well... maybe not.¦ He waited...¦ Nothing came.",
    "He hit it off the bowler .¦ Rain came later .",
    "the bus was late.¦ we walked.¦ did you?¦ yes",
    "详见https://example.org/a.html?x=1&y=2.5，今天截止。¦来信寄a.b@example.org。",
    "See www.example.org/faq?id=2.¦ It helps.",
    "该桥建于清代。[1][2]¦后经重修[3]。¦现为步行桥。",
    "The dam held.[4]¦ The town was spared.²¦ Repairs began.",
    "1.关好门窗。\n¦2. 切断电源。\n¦三、锁门。\n¦a. Check the gas.\n¦1.2. Sign here.",
    "标记</s>只是文字。¦<pad>也是。",
]


@pytest.mark.parametrize("marked", MARKED)
def test_boundaries(marked):
    assert sentences(marked.replace("¦", "")) == [part.strip() for part in marked.split("¦")]


@pytest.mark.parametrize("text", ["", " \n\u3000\t", "\ufeff\u200b", "……。！\n-----"])
def test_text_without_words_has_no_spans(text):
    assert split_sentences(text) == []


CHINESE = [
    "河道整治进展",
    "施工队在过去两个月里清理了沿岸的淤泥和杂草，共运走土方12345.67立方米。"
    "负责人说：“主体工程已经完成。剩下的绿化要等到开春以后。”附近居民对此表示满意。",
    "二、下一步安排",
    "管理处计划在明年汛期到来之前加固东侧堤坝，并且更换全部老旧的闸门。“钱已经到位了。”会计说。",
]
ENGLISH = [
    "River Works",
    "Crews spent two months clearing the banks, and Dr. Roe of the U.S. Water Board checked "
    'the well-known weak spots. "The main work is done. Planting must wait until spring," she '
    "said. Residents were pleased.",
    "Next Steps",
    "The board plans to strengthen the east wall before the rains and to replace every gate. "
    "It has the money.",
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\u2028", "\n\n", " \r\n\u3000\r\n"])
@pytest.mark.parametrize("indent", ["", "\u3000\u3000", "\t", "    ", "\ufeff\u200b"])
@pytest.mark.parametrize("paragraphs", [CHINESE, ENGLISH])
def test_line_ends_and_indents_change_nothing(paragraphs, indent, line_end):
    text = "".join(indent + paragraph + line_end for paragraph in paragraphs)
    assert unwrapped(text) == unwrapped("\n".join(paragraphs))
    assert headings(text) == paragraphs[::2]


@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n"])
@pytest.mark.parametrize("width", range(12, 46))
def test_hard_wrapped_chinese(width, gap):
    wrapped = ["\n".join(p[i : i + width] for i in range(0, len(p), width)) for p in CHINESE]
    assert unwrapped(gap.join(wrapped)) == unwrapped("\n".join(CHINESE))


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("width", range(30, 101, 3))
def test_hard_wrapped_english(width, gap):
    wrapped = [textwrap.indent(textwrap.fill(paragraph, width), "  ") for paragraph in ENGLISH]
    assert unwrapped(gap.join(wrapped)) == unwrapped("\n".join(ENGLISH))


def test_no_break_spaces_are_spaces():
    text = "\n".join(ENGLISH)
    assert split_sentences(text.replace(" ", "\xa0")) == split_sentences(text)


def test_a_blank_line_ends_a_span_even_in_a_quote():
    assert sentences("他说：“第一段没有写完\n\n第二段。”") == ["他说：“第一段没有写完", "第二段。”"]


@pytest.mark.parametrize(
    ("source", "joined"),
    [
        ("水位明显\r\n\u3000下降", "水位明显下降"),
        ("the water  \n    level fell", "the water level fell"),
        ("on the\n\ufb01rst day", "on the \ufb01rst day"),
        ("shipped 🎉 on May 3\nand left 🎉\nearly", "shipped 🎉 on May 3 and left 🎉 early"),
        ("上线了🎉\n🎉真好", "上线了🎉🎉真好"),
        ("a well-\nknown spot", "a well-known spot"),
        ("共计20\n24.\n5元", "共计2024.5元"),
        ("使用 Open\u2028Data 工具", "使用 Open Data 工具"),
        ("没有 换行\u3000的文字", "没有 换行\u3000的文字"),
    ],
)
def test_unwrap(source, joined):
    assert unwrap(source) == joined


# "§" marks each line that is a heading.
LAYOUTS = [
    "§证券代码：600000 证券简称：某某股份 公告编号：2024-012\n§某某精密机械科技股份有限公司\n"
    "§关于全资子公司取得高新技术企业证书的公告\n"
    "公司昨日收到证书。证书有效期三年。\n本次认定不影响往年业绩。\n税率将下调。\n特此公告。",
    "§申请人须满足以下各项条件方可提交申请：\n（一）年满十八周岁；\n（二）在本市连续居住满一年。\n材料交到窗口。",
    "§改动\n1. 修复登录失败\n2. 新增导出功能\n下周发布。",
    "§关于暂停小区地下车库使用的通知\n§各位业主：\n车库将于周六检修。\n§某某物业管理有限公司\n§2025年3月8日",
    "§关于做好冬季供暖设备检修工作的通知\n各单位须在月底前完成自查。",
    "§Council Approves New Footbridge Over the River\nThe vote was close.",
    "§Dear all,\nThe office is closed on Friday.\n§Best regards,\n§Facilities",
    "销量如下。\n§| 地区 | 销量 |\n§| 华东 | 120 |\n§华南\t95\t持平\n华东领先。",
    "§本周进展\n- 支付模块已经完成重构并上线\n- 搜索接口的延迟下降了三成\n下周开始压测。",
    "客户：我买的台灯收到就不亮\n客服：我们今天给您补发一台\n客户：旧的那台需要寄回去吗",
    "明天上午十点在三楼开会\n记得带上上个季度的报表\n会后一起去仓库清点存货\n有问题吗？",
    "会议已经结束。\n下个月起所有报销都改为线上提交并由主管审批",
    "仓库搬完了。还差登记",
    "今天主要说两件事一是搬仓库二是换系统",
    "通知",
]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("首页 > 新闻中心 > 本地要闻 > 交通出行与市政建设", "aside"),
        ("某某日报 2024-03-08 09:30:15 阅读量：1203", "aside"),
        ("某某精密机械科技（某市）股份有限公司董事会", "aside"),
        ("股票代码：600000 股票简称：某某股份 上市地点：某某证券交易所", "aside"),
        ("三、坚持稳中求进，推动新版本按期高质量交付", "heading"),
        ("坚持稳中求进，推动新版本按期交付", "heading"),
        ("（四）加快财税体制改革。", "heading"),
        ("五、临近退休而没有缴足年限的，怎么办？", "heading"),
        ("图3 不同温度下三种催化剂的转化率随反应时间的变化曲线与误差范围", "caption"),
        (
            "Figure 2 shows that the second catalyst lasts twice as long as the first one",
            "paragraph",
        ),
        ("本次交易的标的资产将全部转让给某某精密机械科技股份有限公司", "paragraph"),
        ("1.1 乙方应于三日内付款。", "paragraph"),
        (" > ".join("ABCDEFGHIJKLMNOPQRSTUVWXYZ" * 2)[:197] + " > 0", "paragraph"),
        ("- 新版本的发布推迟到下月十五日", "item"),
    ],
)
def test_the_kind_of_a_line_between_paragraphs(line, kind):
    document = Document(f"去年产量下降。\n\n{line}\n\n{CHINESE[1] * 2}")
    assert [each.kind for each in split_document(document)][:3] == ["paragraph", kind, "paragraph"]


@pytest.mark.parametrize(
    ("paragraph", "is_form"),
    [
        ("Say whether the company has filed all its reports. Yes ☒ No ☐", True),
        ("公司是否需要追溯调整以前年度的会计数据？□是 √否", True),
        ("Tick here if the company has chosen the shorter period.\xa0\xa0☐", True),
        ("☐ Book the hall for Friday and tell the caterer.", False),
    ],
)
def test_a_question_with_boxes_is_context(paragraph, is_form):
    assert {heading for _, heading in unwrapped(paragraph)} == {is_form}


def test_an_empty_line_is_not_a_finished_sentence():
    assert [is_terminated(line) for line in ("", "完", "完。[3]")] == [False, False, True]


@pytest.mark.parametrize(("later", "kind"), [("paragraph", "heading"), ("heading", "aside")])
def test_sections_are_guessed_unless_more_than_the_title_is_marked(later, kind):
    lines = ["周报", "本周完成了迁移。", "风险", "磁盘快满了。", "下周扩容。"]
    text = "\n\n".join(lines)
    kinds = ["heading", "paragraph", "paragraph", "paragraph", later]
    spans = [(text.index(line), text.index(line) + len(line)) for line in lines]
    blocks = [Block(*span, each) for span, each in zip(spans, kinds, strict=True)]
    assert split_document(Document(text, blocks))[2].kind == kind


def test_markup_is_believed_over_a_guess():
    text = "我们决定推迟发布。\n\n回归测试\n\n下周再议。"
    blocks = [Block(0, 9, "heading", 2), Block(11, 15, "item", 1), Block(17, 22)]
    found = split_document(Document(text, blocks))
    assert [each.kind for each in found] == [block.kind for block in blocks]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_headings(layout):
    text = layout.replace("§", "")
    assert headings(text) == [line[1:] for line in layout.split("\n") if line[0] == "§"]
    assert not any("\n" in sentence for sentence in sentences(text))


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("没有任何标点的文字" * 200, ""),
        ("word " * 900, "word"),
        ("第一项已经完成，第二项还在进行；" * 60, "；"),
        ("他说：“" + "这一句，还在引号里面。" * 60 + "”", ("。", "”")),
        ('"' + "Dr. Roe spoke, and we listened. " * 60 + 'So we listened."', ("listened.", '"')),
    ],
    ids=["han", "latin", "semicolons", "quotation", "english-quotation"],
)
def test_long_sentences_are_cut_at_the_best_places(text, ending):
    pieces = sentences(text)
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")
    assert all(20 < len(piece.encode()) <= 600 and piece.endswith(ending) for piece in pieces)
    assert headings(text) == []


@pytest.mark.parametrize(
    "unit", ["“", "(", '"', "'a ", "‘", ".", ". ", "\n", " ", "[1", "a.", "字\n"]
)
def test_hostile_text_keeps_its_last_sentence(unit):
    assert sentences(unit * 100_000 + "\n\n到此结束。")[-1] == "到此结束。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("风大，船停；可以退票！好吗？", ["风大", "船停", "可以退票", "好吗"]),
        ("It cost 1,200.50, too much; we left.", ["It cost 1,200.50", "too much", "we left"]),
        ("见https://example.org/a,b?c=1;d，谢谢。", ["见https://example.org/a,b?c=1;d", "谢谢"]),
        ("他说：“好，，走吧。”", ["他说：“好", "走吧"]),
        ('He said "go, now."', ['He said "go', "now"]),
        ('He said "Stop. Go home."', ['He said "Stop', "Go home"]),
        ("甲,乙;丙.", ["甲", "乙", "丙"]),
    ],
)
def test_clauses(text, expected):
    assert clauses(text) == expected


def test_clauses_inherit_heading():
    assert split_clauses("甲，乙", Span(0, 3, True)) == [Span(0, 1, True), Span(2, 3, True)]


FRAGMENTS = [
    *"。！？；，.．!?,;:…“”‘’\"'「」（）()《》[]|-\t \n\r\u2028\u3000\ufeff\u200b\ud800¹①",
    *["\n\n", "他说", "水位持续下降", "十八个汉字正好写满一整行然后换行继续\n", "字" * 190],
    *["Dr.", "The", "word ", "3.5", "1,000", "[1]", "http://a.b/?c", "a long line of words " * 3],
]
TEXTS = st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=50).map("".join)


def letters_and_digits(text):
    return [character for character in text if character.isalnum()]


def check_spans(text, spans):
    offsets = [offset for start, end, _ in spans for offset in (start, end)]
    assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)])
    pieces = [text[start:end] for start, end, _ in spans]
    assert letters_and_digits("".join(pieces)) == letters_and_digits(text)
    for piece in pieces:
        assert piece == piece.strip().strip("\ufeff\u200b")
        assert letters_and_digits(piece)
        assert letters_and_digits(unwrap(piece)) == letters_and_digits(piece)
        assert len(unwrap(piece).encode(errors="replace")) <= 700


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(TEXTS)
def test_spans_are_ordered_trimmed_bounded_and_complete(text):
    spans = split_sentences(text)
    check_spans(text, spans)
    check_spans(text, [clause for span in spans for clause in split_clauses(text, span)])


@pytest.mark.parametrize(
    ("dateline", "lead"),
    [
        ("某某社江城3月4日电（记者 王某）", "大桥今天通车。"),
        ("某某网3月4日电", " 大桥今天通车。"),
        ("新华社江城3月4日电", "信号灯今天启用。"),
        ("本报讯 （记者王某）", "“大桥通车了。”"),
        ("江城体育讯", "\u3000主队赢了。"),
        ("江城网消息(晚间新闻)：", "大桥今天通车。"),
        ("LEEDS, England (Wire) --", " The bridge opened today."),
        ("(Wire) —", " The bridge opened today."),
    ],
)
def test_a_dateline_is_context_for_its_lead(dateline, lead):
    text = f"标题\n\n{dateline}{lead}"
    spans = [(text[start:end], heading) for start, end, heading in split_sentences(text)]
    assert spans == [("标题", True), (dateline, True), (lead.strip(), False)]


@pytest.mark.parametrize(
    "text",
    [
        "某某电网3月4日电量创下新高。",
        "某某日报3月4日电话采访了他。",
        "我们社区3月4日电路检修，全天停电。",
        "阳光社区定于3月4日电缆改造。",
        "本报记者3月4日电联了该公司。",
        "该网站讯息更新很慢。",
        "移动通讯（含宽带）收入下降。",
        "WARNING -- the floor is wet.",
        "WARNING, Do not lift the cover - It is hot.",
        "TODO (Backend) - fix the login page.",
    ],
)
def test_a_sentence_that_resembles_a_dateline_stays_whole(text):
    assert split_sentences(text) == [(0, len(text), False)]
