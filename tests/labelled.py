"""Small labelled documents, in which the key sentence is the one that gives a date."""

from itertools import product

PLACES = ["东城", "西港", "南山", "北湖", "新桥", "河口"]
THINGS = ["图书馆", "体育场", "菜市场", "火车站", "养老院"]
FILLERS = ["今天天气不错，街上人很多。", "大家都很高兴，纷纷前来打听。", "门口的花也开了。"]


def record(number, place, thing):
    key = f"{place}的{thing}将于{number % 12 + 1}月开放。"
    sentences = FILLERS.copy()
    sentences.insert(number % 4, key)
    return {
        "text": f"{place}消息\n\n{''.join(sentences)}",
        "top": [key],
        "junk": [[0, 4]],
        "questions": [{"query": f"{thing}什么时候开放", "answers": [key]}],
        "field": "town" if number % 2 else "city",
        "source": f"{place}:{thing}",
    }


RECORDS = [record(number, *names) for number, names in enumerate(product(PLACES, THINGS))]
