"""Turn bytes into text."""

from charset_normalizer import from_bytes

# In order of preference. cp950 is Big5 as Windows writes it. Without cp1252, its "don’t" would
# pass for GBK's "don抰".
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950", "cp1252"]
# The library's default of 0.2 refuses one in 200 Chinese texts, such as those full of figures.
_MAX_MESS = 0.35


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Decode with the named or detected encoding. The BOM is dropped and line ends are kept."""
    try:
        text = data.decode(encoding or sample_encoding(data))
    except LookupError:
        raise ValueError(
            f"unknown text encoding {encoding!r}; try utf-8, gb18030, big5 or utf-16"
        ) from None
    except UnicodeError as error:
        raise ValueError(
            f"not valid {encoding} text ({error}); leave out --encoding, or name the right one"
        ) from None
    if "\0" in text:
        raise ValueError(
            "binary data, not text (it holds NUL bytes); "
            "if it is UTF-16 without a byte-order mark, pass --encoding utf-16-le"
        )
    return text.lstrip("\ufeff")


def sample_encoding(sample: bytes) -> str:
    """The encoding of a file, or of its start if that is cut between characters."""
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    # Bytes are not valid UTF-8 by chance, however messy their text.
    readings = [
        (0.0 if match.encoding == "utf_8" else round(match.chaos, 2), match.encoding)
        for match in matches
    ]
    mess, encoding = min(
        readings, key=lambda each: (each[0], _ENCODINGS.index(each[1])), default=(1.0, "")
    )
    if mess > _MAX_MESS:
        raise ValueError(
            "binary data, or text that is damaged or not in UTF-8, GB18030, Big5, UTF-16 or "
            "Windows-1252; name its encoding with --encoding"
        )
    return encoding
