"""JSON with arrays, as bytes: a length, the JSON, and then each array's raw values. `unpack.js` reads it."""

import json
import struct
from typing import Any

import numpy as np

_KINDS = {8: "i1", 32: "<f4", 64: "<f8"}


def pack(value: Any, rough: bool = False) -> bytes:
    """Arrays may hold NaN and infinity, which JSON cannot; every other number must be finite.

    `rough` drops the arrays' last digits, so that two pictures which look the same give the same bytes.
    """
    blobs: list[bytes] = []
    size = 0

    def refer(item: Any) -> Any:
        nonlocal size
        if isinstance(item, np.generic):
            return item.item()
        bits = 8 if item.dtype == np.int8 else 32 if rough or item.dtype == np.float32 else 64
        with np.errstate(over="ignore"):
            raw = np.ascontiguousarray(item, _KINDS[bits]).tobytes()
        reference = {"$array": [bits, size, *item.shape]}
        blobs.append(raw + bytes(-len(raw) % 8))
        size += len(blobs[-1])
        return reference

    text = json.dumps(value, default=refer, allow_nan=False, separators=(",", ":")).encode()
    text += b" " * (-(len(text) + 4) % 8)
    return b"".join([struct.pack("<I", len(text)), text, *blobs])
