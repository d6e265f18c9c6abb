"""Turn bytes into text."""

import re

# cp950 is Big5 as Windows writes it. Without cp1252, its "don’t" would pass for GBK's "don抰".
_OTHER_ENCODINGS = ["gb18030", "cp950", "utf_16", "cp1252"]
# The library's default of 0.2 refuses one in 200 Chinese texts, such as those full of figures.
_MAX_MESS = 0.35
_PRIVATE_USE = "[\ue000-\uf8ff]"


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Decode with the named or detected encoding. The BOM is dropped and line ends are kept."""
    try:
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise ValueError(
            f"unknown text encoding {encoding!r}; try utf-8, gb18030, big5 or utf-16"
        ) from None
    except UnicodeError as error:
        if encoding:
            raise ValueError(
                f"not valid {encoding} text ({error}); leave out --encoding, or name the right one"
            ) from None
        text = data.decode(_detect(data))
    if "\0" in text:
        raise ValueError(
            "binary data, not text (it holds NUL bytes); "
            "if it is UTF-16 without a byte-order mark, pass --encoding utf-16-le"
        )
    return text.lstrip("\ufeff")


def sample_encoding(sample: bytes) -> str:
    """The encoding that `decode_text` finds for the start of a file, cut between characters."""
    try:
        sample.decode()
    except UnicodeError:
        return _detect(sample)
    return "utf-8"


def _detect(data: bytes) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data, cp_isolation=_OTHER_ENCODINGS, threshold=_MAX_MESS, preemptive_behaviour=False
    )
    best = matches.best()
    if best is None:
        raise ValueError(
            "binary data, or text that is damaged or not in UTF-8, GB18030, Big5, UTF-16 or "
            "Windows-1252; name its encoding with --encoding"
        )
    if best.encoding == "cp950":
        # Big5 wins ties by alphabet. Real Big5 turns into private-use characters in GB18030.
        readings = (str(match) for match in matches if match.encoding == "gb18030")
        if any(not re.search(_PRIVATE_USE, text) for text in readings):
            return "gb18030"
    return best.encoding
