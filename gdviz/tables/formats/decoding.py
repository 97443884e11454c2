"""From a file's bytes to UTF-8 text with one kind of line end."""

import codecs
import re

from gdviz.errors import InputError
from gdviz.tables.cells import quote

_NOT_A_TABLE = "This is not a table that can be read. Use CSV, TSV, plain text, xlsx, xls, ods or Parquet."
_WESTERN = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1"]
# A table has little prose. Offered these for a lone £ or ñ, the detector reads it as Cyrillic, so they need a word.
_OTHER_SCRIPTS, _WORD = ["cp1251", "cp932", "gb18030", "cp949"], re.compile(rb"[\x80-\xff]{3}")
_ARFF = re.compile(rb"(?i)(?:\s*+%[^\n]*+\n)*+\s*+@relation\s")
_OTHER_FORMATS = re.compile(rb'(?i)\s*(%PDF|<!doctype|<html|<\?xml|<table|\{\s*"|\[\s*[{\[]|\{\\rtf)')


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text, and the encoding that it was in. Refuses what is not text."""
    import chardet  # slow to import, and a DataFrame never needs it

    if not encoding:
        start = data[:65536]
        offered = _WESTERN + _OTHER_SCRIPTS if not start.isascii() and _WORD.search(start) else _WESTERN
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=offered, compat_names=False)
        encoding = found["encoding"]
    if encoding is None:
        raise InputError(_NOT_A_TABLE)
    try:
        if encoding != "ascii" or not data.isascii():
            data = data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except (LookupError, ValueError) as error:
        message = f"This is not a table in {quote(encoding)}. If it is text, set its encoding, such as utf-8 or cp1252."
        raise InputError(message, "encoding") from error
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, encoding


def decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Like `to_utf8`, but it also refuses text of another kind than a table."""
    data, encoding = to_utf8(data, encoding)
    if _OTHER_FORMATS.match(data):
        raise InputError(_NOT_A_TABLE)
    if _ARFF.match(data):
        raise InputError("This is an ARFF file, which gdviz does not read. In Weka's Explorer, save it as CSV.")
    data = data.replace(b"\0", b"")  # some exports pad their cells with these
    if not data or data.isspace():
        raise InputError("The file is empty.")
    return data, "utf-8" if encoding == "ascii" else encoding
