from email.message import EmailMessage

import pytest
from reading import blocks, paragraphs, prose

NEWS = "班车从下周一起改在东门发车。"
OLD = "请问班车在哪里发车？"


def mail(text, subject="班车调整", **options):
    message = EmailMessage()
    message["Received"] = "from mail.example.com by mx.example.org"
    message["Subject"] = subject
    message.set_content(text, **options)
    return message


@pytest.mark.parametrize("charset", ["utf-8", "gb2312", "utf-16"])
@pytest.mark.parametrize("suffix", [".eml", ""])
def test_the_body_is_read_without_headers_or_attachments(charset, suffix):
    message = mail(NEWS, charset="utf-8", cte="base64")
    message.set_content(NEWS.encode(charset), "text", "plain", params={"charset": charset})
    message.add_attachment("附件里的话。", filename="a.txt")
    assert paragraphs(bytes(message), suffix) == [NEWS]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("label", ["charset=iso-8859-1", "charset*=utf-8''unknown"])
def test_a_mail_that_was_saved_again_is_read(encoding, label):
    source = f"Content-Type: text/plain; {label}\r\n\r\n{NEWS}\r\n"
    assert paragraphs(source.encode(encoding), ".eml") == [NEWS]


def test_spaces_at_line_ends_change_nothing():
    data = bytes(mail(NEWS, cte="base64")).replace(b"\n", b"  \n")
    assert paragraphs(data, ".eml") == [NEWS]


def test_html_is_preferred_and_its_quotes_are_context():
    message = mail("请用浏览器查看。")
    page = f"<ul><li>每升10<sup>5</sup>个</ul><blockquote>{OLD}</blockquote><p>{NEWS}</p>"
    message.add_alternative(page, subtype="html")
    assert blocks(bytes(message), ".eml") == [
        ("item", 1, "每升10⁵个"),
        ("aside", 0, OLD),
        ("paragraph", 0, NEWS),
    ]


OUTLOOK = "From: Desk <desk@example.org>\nSent: Monday, 4 March\nTo: All\nSubject: Bus"


@pytest.mark.parametrize(
    "text",
    [
        f"{NEWS}\n\nOn 4 March, Desk <desk@example.org> wrote:\n> {OLD}",
        f"On 4 March 2024 at 09:00, Desk <\ndesk@example.org> wrote:\n\n> {OLD}\n\n{NEWS}",
        f"> {OLD}\n{NEWS}\n> {OLD}",
        f"{NEWS}\n\n在 2024-03-04 09:00，前台 写道：\n{OLD}",
        f"{NEWS}\n\n-----Original Message-----\n{OUTLOOK}\n\n{OLD}",
        f"{NEWS}\n________________\n{OUTLOOK}\n\n{OLD}",
        f"{NEWS}\n\n发件人： 前台\n发送时间： 2024-03-04\n主题： 班车\n{OLD}",
        f"{NEWS}\n-- \n{OLD}",
        f"{NEWS}\n\nBest regards,\nFront Desk\nExample Ltd.\n\n> {OLD}",
        f"{NEWS}\n\nSent from my phone\n\n> {OLD}",
        f"{NEWS}\n\nThis email and its files are\nconfidential.\n\n> {OLD}",
    ],
    ids=range(11),
)
def test_replies_and_signatures_are_context(text):
    data = bytes(mail(text))
    assert prose(data, ".eml") == [NEWS]
    assert ("aside", 0, OLD) in [
        (kind, level, text[-len(OLD) :]) for kind, level, text in blocks(data, ".eml")
    ]
    assert "Subject" not in "".join(paragraphs(data, ".eml"))


def test_citing_a_writer_starts_no_reply():
    assert prose(bytes(mail(f"前台在2024年写道：\n\n{NEWS}")), ".eml") == [
        "前台在2024年写道：",
        NEWS,
    ]


def test_the_plain_text_is_read_when_the_html_is_a_picture():
    message = mail(NEWS)
    message.add_alternative('<img src="cid:a">', subtype="html")
    assert prose(bytes(message), ".eml") == [NEWS]


def test_prose_after_a_sign_off_is_prose():
    assert prose(bytes(mail(f"{OLD}\n\n谢谢！\n前台\n\n{NEWS}")), ".eml") == [OLD, NEWS]


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("Bus", f"---------- Forwarded message ---------\n{OUTLOOK}\n\n{NEWS}\n\n> {OLD}"),
        ("转发：班车", f"{OUTLOOK}\n\n{NEWS}\n\n{OUTLOOK}\n\n{OLD}"),
        ("Fwd: Bus", f"Begin forwarded message:\n\n> From: Desk\n> To: All\n>\n> {NEWS}"),
    ],
    ids=["gmail", "outlook", "apple"],
)
def test_a_forwarded_mail_is_prose(subject, text):
    assert prose(bytes(mail(f"请看。\n\n{text}", subject)), ".eml") == ["请看。", NEWS]


def test_a_mail_forwarded_as_an_attachment_is_read():
    message = mail("", "Fwd: Bus")
    message.add_attachment(mail(NEWS))
    assert prose(bytes(message), ".eml") == [NEWS]


def test_flowed_lines_are_joined():
    source = (
        "Content-Type: text/plain; format=flowed; delsp=yes\n\n班车从下周一 \n起改在东门发车。\n"
    )
    assert paragraphs(source, ".eml") == [NEWS]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Content-Type: message/rfc822\n\n" * 5000, "nested more than 20"),
        ("Content-Type: multipart/mixed; boundary=a\n\n" + "--a\n\nb\n" * 2000, "1,000 parts"),
        ("Subject: a\n" + "\n" * 1_000_000, "1,000,000 lines"),
        ("Content-Type: multipart/mixed; boundary=a\n\ntext", "damaged"),
        ("Content-Type: application/pkcs7-mime\n\nMIAG", "encrypted"),
    ],
    ids=["deep", "parts", "lines", "damaged", "encrypted"],
)
def test_a_bad_mail_names_the_cause(source, cause):
    with pytest.raises(ValueError, match=cause):
        paragraphs(source, ".eml")


@pytest.mark.parametrize(
    ("before", "text"),
    [
        ("The meeting has moved.\n\nThanks!\n\n", "Also bring the keys."),
        ("会议改期了。\n\n谢谢！\n\n", "另外，预算下调到300万元，周五前提交"),
        ("各位好：\n\n", "本邮件通知各位：保密培训改到周五。"),
        ("Hi,\n\n", "This message is to say that the confidential report is due."),
        ("The plan is set.\n\n--\n\n", "First we cut the costs of every team."),
        ("It is booked.\n\nFrom: Dover\nTo: Calais\n\n", "Please come an hour early."),
    ],
)
def test_new_text_that_resembles_a_signature_notice_or_header_is_prose(before, text):
    assert prose(f"Subject: Re: plans\n\n{before}{text}\n", ".eml")[-1] == text
