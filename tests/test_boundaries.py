"""English sentence ends that scraping or copying has damaged. "¦" marks each boundary."""

import pytest

from kse_edge.runtime.splitting import split_clauses, split_sentences

LOST_SPACES = [
    'It opened in 2019.¦The owners call it a "small gamble".¦It earns well.¦Both close on Mondays.',
    "The road was shut all night.¦Police gave no reason.",
    "The score rose from 86.0 to 86.4.¦The rest fell.",
    "They met in London.¦The talks failed in Paris.¦Officials left early.¦NATO said nothing.",
    "Is it open?¦The sign says so!¦We went in.",
    'It rained all day.¦"We are soaked," she said.',
    '"Is it locked?"¦Nobody knew.',
    "The board has voted on the plan.¦However, work has not begun.¦It's late.¦A vote follows.",
]
CITATIONS = [
    "The dose was halved.12¦ Patients slept better.3,4¦ The effect lasted (a week).5-7¦ It ended.",
    'He called it "a success."2¦ Others did not.',
    "The law passed in 2019.4¦ The courts upheld it.",
    "The virus spreads by air. 3, 7¦ Masks slow it.",
    "The dam held.¹,²¦ The town was spared.³⁻⁵¦ Repairs began.",
    "The dam held.[citation needed]¦ The town was spared.[a][note 2]¦ Repairs began.",
    "The dam held. [3]¦ The town was spared.¦ [4] shows why. [5][6]",
    "So held Starke J.¦ 43 There is no doubt of it.",
    "The appeal fails.¦ 21 Both parties accept that.",
]
NO_BOUNDARY = [
    "The function returns a torch.Tensor with one row, or an io.Reader for the file.",
    "Add a reference to System.Text before you call items.Where(ready) on it.",
    "Write to jane.Doe@example.org or visit www.ConsumerNews.org for the U.S.A edition.",
    "See Part II.A of the report, and ask Mr.He or Dr.Roe about her Ph.D. work.",
    "The world No.1 Jane Doe appears in Fig.2 Left and on p.12 Top.",
    "Install Suite 2019.4 Pro with the H.264 Video codec and Python 3.12 Final.",
    "Open example.org/find?Name=Roe now.",
    "1.The door must stay shut.",
    "Roe et al.12 found nothing.",
]


@pytest.mark.parametrize("marked", LOST_SPACES + CITATIONS + NO_BOUNDARY)
def test_boundaries(marked):
    text = marked.replace("¦", "")
    found = [text[start:end] for start, end, _ in split_sentences(text)]
    assert found == [part.strip() for part in marked.split("¦")]


def test_a_decimal_stays_in_its_clause():
    text = "Suite 2019.4 Pro costs 3.5 million, he said."
    [sentence] = split_sentences(text)
    clauses = [text[start:end] for start, end, _ in split_clauses(text, sentence)]
    assert clauses == ["Suite 2019.4 Pro costs 3.5 million", "he said"]
