"""From a file's bytes to UTF-8 text with one kind of line end."""

import codecs
import re

import charset_normalizer
import numpy as np

from gdviz.errors import InputError
from gdviz.inputs.cells import quote

_NOT_A_TABLE = "This is not a table that can be read. Use CSV, TSV, plain text, xlsx, xls, ods or Parquet."
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_LINE_END = re.compile(rb"[\r\n]")
_SAMPLE = 16384


def decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text, and the encoding that it was in. Refuses what is not text, or is text of another kind."""
    data, encoding = _as_utf8(data, encoding)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data and data.count(b"\0") < len(data) / 20:  # A few pad cells; many make a binary file.
        data = data.replace(b"\0", b"")
    if len(_CONTROL.findall(data, 0, 1000)) > min(len(data), 1000) / 30:
        raise InputError(_NOT_A_TABLE)
    if b"\0" in data or re.match(rb'(?i)\s*(%PDF|<!doctype|<html|<\?xml|<table|\{\s*"|\[\s*[{\[]|\{\\rtf)', data):
        raise InputError(_NOT_A_TABLE)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    return data, encoding


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    plain = data.isascii()
    if encoding is None:
        sample = _telling_part(data, plain)
        found = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
        possible = [name for match in found for name in match.could_be_from_charset]
        if not possible:
            raise InputError(f"{_NOT_A_TABLE} If it is text, set its encoding.", "encoding")
        encoding = min(possible, key=lambda name: _unlikelihood(name, sample))
    if plain and encoding == "utf_8":
        return data, encoding
    try:
        text = data.decode(encoding)
        return (data if encoding == "utf_8" else text.encode()).removeprefix(codecs.BOM_UTF8), encoding
    except (LookupError, ValueError) as error:
        message = f"The file cannot be read as {quote(encoding)}. Set the encoding, such as utf-8 or cp1252."
        raise InputError(message, "encoding") from error


def _telling_part(data: bytes, plain: bool) -> bytes:
    """Some whole lines, from the first that is not ASCII: every encoding is tried on them, which is slow."""
    if b"\0" in data[:64]:
        return data[:_SAMPLE]
    start = 0 if plain else int(np.argmax(np.frombuffer(data, np.uint8) > 127))
    end = _LINE_END.search(data, start + _SAMPLE)
    return data[max(0, start - 64) : end.end() if end else None]


def _unlikelihood(encoding: str, start: bytes) -> int:
    """The library ranks encodings by prose, of which a table has too little. The usual ones go first, if they fit."""
    if b"\0" in start[:4]:
        return 0
    western = encoding == "cp1252" and not re.search(rb"[\x80-\xff]{4}", start)
    return 0 if encoding == "utf_8" else 1 if western else 2
