"""Tell a full stop from the dot of a number, an address, an initial or an abbreviation."""

from kse_edge.runtime.compat import re
from kse_edge.runtime.splitting.spans import is_wide


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEVER_LAST = _words(
    "Mr Mrs Ms Mx Messrs Dr Drs Prof Rev Fr Hon Pres Gov Sen Sens Rep Reps Gen Col Maj Capt Lt Sgt "
    "Cpl Pvt Pfc Spc Adm Cmdr Brig Det Insp Supt Mt Ft MR MRS DR "
    "e.g E.g i.e I.e cf Cf vs Vs VS v viz"
)
_BEFORE_NUMBER = _words(
    "no nos fig figs eq eqs tab vol vols ch chap sec art p pp para ref refs ver ext tel est ca c "
    "approx max min jan feb mar apr jun jul aug sep sept oct nov dec mon tue wed thu fri sat sun rs"
)
_SOMETIMES_LAST = _words(
    "etc al inc ltd co corp bros jr sr st ave blvd rd dept univ assn govt approx misc esp incl "
    "resp ed eds fig eq sp spp var oz lb lbs ft sq jan feb aug sept oct nov dec calif fla ph.d"
)
_SENTENCE_STARTERS = _words(
    "A After All Also An And As At Both But For He Her His How However I If In It Its Many "
    "Meanwhile Most My Now On Our Please She So Some That The Their Then There These They This "
    "Those We What When While Why Yet You"
)
# What programmers write before a dot and a class, as in "a torch.Tensor of ids".
_LIBRARIES = _words(
    "abc argparse ast asyncio atomic bufio bytes click collections context ctypes datetime decimal "
    "enum errors fmt functools http importlib inspect java json logging math multiprocessing net "
    "numpy pandas pathlib pickle props pydantic queue reflect requests runtime slices sql strings "
    "self subprocess sync testing threading time torch types typing unittest"
)
_LAST_WORD = re.compile(r"[A-Za-z\d.'’&]*")  # matched against reversed text
_NEXT_WORD = re.compile(r"[\"“‘(]?([A-Za-z]+)(?![.\w-])")
_PARAGRAPH_NUMBER = re.compile(r"(?:\d{1,3} )?")
_GLUED_WORD = re.compile(r"[\"“‘]?([A-Z][A-Za-z]*+)(?:[,:]? |['’][a-z]|-[a-z])")
_GLUED_STARTER = re.compile(rf"[a-z\d][.!?](?:{'|'.join(sorted(_SENTENCE_STARTERS))}),? [a-z]")
_EVIDENCE_REACH = 500  # characters, which is a few sentences either way
_YEAR = re.compile(r"(?:19|20)\d\d")
_DOTTED = re.compile(r"(?:[A-Za-z]{1,2}\.)+[A-Za-z]")
_ITEM_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*|[A-Za-z]|[IVX]{1,4}|[ivx]{1,4}")


def starts_sentence(text: str, position: int) -> bool:
    """Whether the word here is one that is capitalised only at the start of a sentence."""
    word = _NEXT_WORD.match(text, position)
    return word is not None and word[1] in _SENTENCE_STARTERS


def is_full_stop(text: str, start: int, dot: int, following: int) -> bool:
    """Whether the dot ends the sentence begun at `start`, given the next word's offset."""
    before, after = text[dot - 1 : dot], text[following]
    touching = following == dot + 1
    if is_wide(before) and not before.isdigit():
        if dot - start <= 3 and not text[start:dot].strip("一二三四五六七八九十"):
            return False
        names_file = after.islower() or text.startswith("NET", following)
        return not (touching and names_file and text[dot] == ".")
    word = _word_before(text, start, dot)
    if touching and not is_wide(after):
        return is_missing_space(text, start, dot)
    if before.isdigit() and after.isdigit() and is_wide(max(text[max(0, dot - 12) : dot + 12])):
        return False  # "５．８", and "5. 8" as Chinese journals print it
    if _is_item_number(text, start, dot - len(word), word, after):
        return False
    before_number = after.isdigit() or text[dot + 1].isdigit()
    if word in _NEVER_LAST or (before_number and word.lower() in _BEFORE_NUMBER):
        return False
    if text[dot + 1].isdigit() and not touching and (before.isdigit() or before.isupper()):
        return starts_sentence(text, following)  # "in 2019.4 The", but not "the PZL.23 Bomber"
    if len(word) == 1 and word.isupper():
        ends_chinese = is_wide(after) and text[dot - 2 : dot - 1].isalpha()  # 维生素C.
        return ends_chinese or _starts_numbered_sentence(text, following)
    if word.lower() in _SOMETIMES_LAST or ("." in word and _DOTTED.fullmatch(word)):
        return _starts_numbered_sentence(text, following)
    if after.islower() and not text[following + 1 : following + 2].isupper():
        return not word or (word.islower() and len(word) > 1)  # text typed without capitals
    return True


def _word_before(text: str, start: int, dot: int) -> str:
    reversed_word = _LAST_WORD.match(text[max(start, dot - 16) : dot][::-1])
    return reversed_word[0][::-1].lstrip("'’") if reversed_word else ""


def _starts_numbered_sentence(text: str, position: int) -> bool:
    number = _PARAGRAPH_NUMBER.match(text, position)
    return number is not None and starts_sentence(text, number.end())


def is_missing_space(text: str, start: int, stop: int) -> bool:
    """As in "it ended.The next" and "(P<0.05).2组", but not "3.5", "a.txt" or "System.Text"."""
    if text[stop] in ".．" and text[stop - 1 : stop] in (")", "%", "”"):
        return not text[stop + 1].islower()
    if not (glued := _GLUED_WORD.match(text, stop + 1)):
        return False
    end = stop - (text[stop - 1 : stop] in ('"', "'", "’", "]"))
    word, first = _word_before(text, start, end), glued[1]
    if len(word) < 2 or word in _NEVER_LAST or word.lower() in _BEFORE_NUMBER:
        return False
    if _is_item_number(text, start, end - len(word), word, first):
        return False
    is_plain = (word.isalpha() and word.islower()) or bool(_YEAR.fullmatch(word))
    if first in _SENTENCE_STARTERS:
        return is_plain or len(first) > 1  # not "U.S.A" or "Part II.A"
    # Any other word might be the second half of a name.
    if len(first) == 1 or "." in word or not text.endswith(" ", start, end - len(word)):
        return False
    if is_plain and len(word) > 2 and first.istitle() and word not in _LIBRARIES:
        return text.count(" ", max(start, stop - 80), stop) > 2
    nearby = max(0, stop - _EVIDENCE_REACH), stop + _EVIDENCE_REACH
    return _GLUED_STARTER.search(text, *nearby) is not None


def _is_item_number(text: str, start: int, position: int, word: str, after: str) -> bool:
    if not _ITEM_NUMBER.fullmatch(word):
        return False
    lead = text[max(start, position - 4) : position]
    if not lead.strip("#*-•(（ "):
        return True
    if not word.isdigit():
        return False
    if lead.rstrip().endswith(("：", "；", ":", ";")):
        return not lead[-2:-1].isdigit()
    return is_wide(after) and lead[-1] in " ，,"
