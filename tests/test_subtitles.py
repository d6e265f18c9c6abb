import pytest
from reading import blocks, paragraphs, parsed

from kse_edge.runtime.splitting import split_sentences


def srt(*cues):
    """Each cue lasts a second, and the next follows at once."""
    return "".join(
        f"{n + 1}\n00:00:{n:02},500 --> 00:00:{n + 1:02},500\n{cue}\n\n"
        for n, cue in enumerate(cues)
    )


def timed_sentences(source, suffix):
    document = parsed(source, suffix)
    spans = split_sentences(document)
    return [(document.text[start:end], document.time_of(start, end)) for start, end, _ in spans]


TALK = srt(
    "[horn]", "<i>The ferry will</i>\nstop in", "2030", "{\\an8}for good. A tunnel", "is next."
)


@pytest.mark.parametrize(
    "source",
    [
        TALK,
        "\ufeff" + TALK.replace("\n", "\r\n"),
        TALK.replace("\n", "\r\r\n"),
        TALK.replace("\n", "\n\n"),
        TALK.replace("\n\n", "\n"),
        TALK.replace(",500", ".5"),
    ],
    ids=["clean", "windows", "twice-converted", "double-spaced", "unspaced", "short-times"],
)
@pytest.mark.parametrize("suffix", [".srt", ""])
def test_sentences_run_across_cues_and_have_times(source, suffix):
    assert timed_sentences(source, suffix) == [
        ("The ferry will stop in 2030 for good.", (1.5, 4.5)),
        ("A tunnel is next.", (3.5, 5.5)),
    ]


def test_cues_without_punctuation_are_units_of_prose():
    cues = ["大家好", "渡轮下月停航", "为什么呢？", "隧道修好了"]
    assert blocks(srt(*cues), ".srt") == [("item", 1, cue) for cue in cues]


def test_the_second_language_is_context():
    source = srt("渡轮下月\nThe ferry stops", "停航。\nnext month.")
    assert blocks(source, ".srt") == [
        ("paragraph", 0, "渡轮下月停航。"),
        ("aside", 0, "The ferry stops next month."),
    ]
    assert [time for _, time in timed_sentences(source, ".srt")] == [(0.5, 2.5)] * 2


def test_a_cue_never_ends_inside_a_word():
    assert paragraphs(srt("Take 路 9", "today."), ".srt") == ["Take 路 9 today."]


def test_a_dash_starts_another_speaker():
    source = srt("- Is it late\n- It is.", "-5 is cold.")
    assert paragraphs(source, ".srt") == ["Is it late", "It is. -5 is cold."]


VTT = """WEBVTT - a meeting

NOTE This is no speech.

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.000 align:start
<v Chair>Fares &amp; times

NOTE Nor is this.

a-7
00:02.000 --> 00:03.000
<v Chair>stay the<00:02.500><c> same.</c>

01:00:00.000 --> 01:00:01.000
<v Clerk>Is 3 < 4 noted?
"""


def test_vtt_gives_speech_and_speakers_only():
    assert timed_sentences(VTT, "") == [
        ("Chair: Fares & times stay the same.", (1, 3)),
        ("Clerk: Is 3 < 4 noted?", (3600, 3601)),
    ]


def test_a_blank_line_inside_a_vtt_cue_loses_nothing():
    source = "WEBVTT\n\n00:01.000 --> 00:02.000\n\nIt stops\n\n00:02.000 --> 00:03.000\n\ntoday."
    assert paragraphs(source, ".vtt") == ["It stops today."]


def test_rolling_captions_are_read_once():
    source = srt("the ferry stops", "the ferry stops", "the ferry stops\nnext month")
    assert paragraphs(source, ".srt") == ["the ferry stops", "next month"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("The ferry stops.", "no time code"),
        (TALK.replace(":03,", "：03,"), "00:00：03,500"),
        (TALK + "\n" * 400_000, "400,000 lines"),
    ],
    ids=["untimed", "mistyped", "long"],
)
def test_bad_subtitles_name_the_cause(source, cause):
    with pytest.raises(ValueError, match=cause):
        parsed(source, ".srt")
