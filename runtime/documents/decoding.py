"""Turn bytes into text."""

from kse_edge.runtime.compat import re

# The second line keeps other scripts from being taken for Chinese. Look-alikes of Windows-1252
# are left out: "£5" would pass for cp1250's "Ł5", and "µg" for a syllable of cp949.
_ENCODINGS = [
    *("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "cp1252"),
    *("cp932", "euc-jp", "euc-kr", "cp1251", "cp1253"),
]
# chardet's wrong guesses score under 0.01, and its right ones for a few words over 0.02.
_LEAST_CONFIDENCE = 0.015
# chardet judges by the first 16 KB, which in a web page may be all script. Pairs keep UTF-16 whole.
_LONG_ASCII = re.compile(rb"([\t-~]{40})(?:[\t-~]{2}(?=[\t-~]{40}))++")


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Decode with the named or detected encoding. The BOM is dropped and line ends are kept."""
    chosen = encoding or sample_encoding(data)
    try:
        text = data.decode(chosen)
    except LookupError:
        raise ValueError(
            f"unknown text encoding {encoding!r}; try utf-8, gb18030, big5 or utf-16"
        ) from None
    except UnicodeError as error:
        remedy = (
            "leave out --encoding, or name the right one"
            if encoding
            else "it is damaged or cut short; repair it, or name another --encoding"
        )
        raise ValueError(f"not valid {chosen} text ({error}); {remedy}") from None
    if "\0" in text:
        raise ValueError("binary data, not text (it holds NUL bytes)")
    return text.lstrip("\ufeff")


def unify_line_ends(text: str) -> str:
    """Every line end as LF, even the CR CR LF of a file that was converted twice."""
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def sample_encoding(sample: bytes) -> str:
    """The encoding of a file or of its start. UTF-8 with a few damaged bytes is still UTF-8."""
    if _is_utf8(sample):
        return "utf-8"
    import chardet  # late: it takes 0.1 s to start

    guess = chardet.detect(
        _LONG_ASCII.sub(rb"\1", sample),
        include_encodings=_ENCODINGS,
        compat_names=False,
        no_match_encoding=None,
    )
    if guess["encoding"] is None or guess["confidence"] < _LEAST_CONFIDENCE:
        raise ValueError(
            "binary data, or text that is damaged or in an unusual encoding; "
            "name its encoding with --encoding"
        )
    return guess["encoding"]


def _is_utf8(sample: bytes) -> bool:
    """Whether whole multi-byte characters far outnumber bad bytes, as is never so by chance."""
    whole = sample.decode("utf-8", "ignore")
    damaged = len(sample.decode("utf-8", "replace")) - len(whole)
    beyond_ascii = len(whole) - len(whole.encode("ascii", "ignore"))
    is_utf16 = 4 * sample.count(0) > len(sample)
    is_only_cut = beyond_ascii and sample.startswith(whole.encode()) and damaged == 1
    return bool(beyond_ascii >= 2 * damaged or is_only_cut) and not is_utf16
