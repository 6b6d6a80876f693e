"""The encoding of typed values, against a model of docs/python-types.md.

The fuzzer's plaintexts are sealed as bytes and opened with a `dtype`. A row must give exactly the
model's value if that fits the type, and fail otherwise. Each value must then encode as it came.
"""

from __future__ import annotations

import math
import struct
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import atheris
import pyarrow as pa
from harness import Choices, fuzz, opened

from combcrypt import Aead

KEY = Aead("aes-128-gcm", bytes(16))
BOOLEAN, INTEGER, FLOAT, DECIMAL, DATE, TIME, TIMESTAMP, INSTANT, DURATION = range(0xF5, 0xFE)
BODY_LENGTHS = dict(zip(range(0xF5, 0xFE), [1, 17, 8, 34, 8, 8, 12, 12, 12], strict=True))
NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
DAY = 86_400 * 10**9
EPOCH = datetime(1970, 1, 1)
# The ends of ranges, around which the fuzzer picks numbers.
EDGES = [
    *(2**bits for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128, 255)),
    *(10**digits for digits in (9, 18, 38, 76)),
    *(719_162, 2_932_896, 10**9 - 1, 2**63 // 86_400_000),
]

CLASSES = {
    bool: [BOOLEAN],
    int: [INTEGER],
    float: [FLOAT],
    Decimal: [DECIMAL],
    date: [DATE],
    time: [TIME],
    datetime: [TIMESTAMP, INSTANT],
    timedelta: [DURATION],
}
ARROW_TYPES = {
    pa.bool_(): BOOLEAN,
    **{pa.type_for_alias(f"{u}int{8 << n}"): INTEGER for u in ("", "u") for n in range(4)},
    **dict.fromkeys([pa.float16(), pa.float32(), pa.float64()], FLOAT),
    **dict.fromkeys([pa.date32(), pa.date64()], DATE),
    **dict.fromkeys([pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")], TIME),
    **{pa.timestamp(unit): TIMESTAMP for unit in NANOS},
    **{pa.timestamp(unit, "UTC"): INSTANT for unit in NANOS},
    **{pa.duration(unit): DURATION for unit in NANOS},
}
DECIMALS = [(pa.decimal32, 9), (pa.decimal64, 18), (pa.decimal128, 38), (pa.decimal256, 76)]


def signed(data: bytes) -> int:
    return int.from_bytes(data, "big", signed=True)


def wrapped(number: int, length: int) -> bytes:
    return (number % 256**length).to_bytes(length, "big")


@atheris.instrument_func
def plaintext(choices: Choices, kind: int) -> bytes:
    """Usually an encoding of this kind, with a number near the end of some range."""
    kind = choices.one_of([kind] * 7 + [choices.one_of(list(BODY_LENGTHS))])
    length = BODY_LENGTHS[kind]
    number = choices.one_of([1, -1]) * choices.one_of(EDGES) + signed(choices.take(1))
    number *= choices.one_of([1, 1, 10**3, 10**6, 10**9, DAY])
    if choices.below(4) == 1:
        body = choices.take(length)
    elif kind == FLOAT:
        form = choices.one_of([">e", ">f", ">d"])
        body = struct.pack(">d", *struct.unpack(form, choices.take(struct.calcsize(form))))
    elif kind == DECIMAL:
        body = wrapped(signed(choices.take(1)), 2) + wrapped(number, 32)
    else:
        body = wrapped(number, length)
    encoded = bytes([kind]) + body
    return choices.damaged(encoded) if choices.below(4) == 1 else encoded


@atheris.instrument_func
def number_in(encoded: bytes, kinds: list[int]) -> Any:
    """The number that a plaintext of one of these kinds stands for, or None."""
    kind, body = encoded[0] if encoded else 0, encoded[1:]
    if kind not in kinds or len(body) != BODY_LENGTHS[kind]:
        return None
    if kind == FLOAT:
        return struct.unpack(">d", body)[0]
    if kind == DECIMAL:
        return Decimal(f"{signed(body[2:])}E{signed(body[:2])}")
    if (kind == BOOLEAN and body[0] > 1) or (kind == INTEGER and body[0] not in (0, 0xFF)):
        return None
    return signed(body)


@atheris.instrument_func
def is_canonical(encoded: bytes) -> bool:
    """Whether a well-formed plaintext is the one encoding that its value has."""
    kind, body = encoded[0], encoded[1:]
    if kind == FLOAT:
        is_nan = math.isnan(struct.unpack(">d", body)[0])
        return body.hex() == "7ff8000000000000" if is_nan else body.hex() != "8000000000000000"
    if kind == DECIMAL:
        return not any(body) or (signed(body[2:]) % 10 != 0 and abs(signed(body[2:])) < 10**76)
    return kind != INTEGER or signed(body) >= -(2**127)


@atheris.instrument_func
def as_object(encoded: bytes, dtype: type) -> object:
    number = number_in(encoded, CLASSES[dtype])
    if number is None or dtype in (bool, int, float, Decimal):
        return None if number is None else dtype(number)
    with suppress(OverflowError):
        if dtype is date:
            return EPOCH.date() + timedelta(days=number)
        if number % 1000 == 0 and (dtype is not time or 0 <= number < DAY):
            span = timedelta(microseconds=number // 1000)
            if dtype is timedelta:
                return span
            moment = EPOCH.replace(tzinfo=UTC if encoded[0] == INSTANT else None) + span
            return moment.time() if dtype is time else moment
    return None


@atheris.instrument_func
def as_stored(encoded: bytes, kind: int, dtype: pa.DataType) -> object:
    """The number that an array of `dtype` holds for a plaintext, or None if it does not fit."""
    number, bits = number_in(encoded, [kind]), dtype.bit_width
    if number is None or kind == BOOLEAN:
        return number
    if kind == FLOAT:
        form = {16: "<e", 32: "<f", 64: "<d"}[bits]
        with suppress(OverflowError):
            [narrow] = struct.unpack(form, struct.pack(form, number))
            return number if narrow == number or math.isnan(number) else None
        return None
    low, high = (0, 2**bits) if str(dtype)[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1))
    if kind == DECIMAL:
        if number and abs(number.adjusted()) > 300:
            return None
        number = Fraction(number or 0)
        number *= Fraction(10) ** dtype.scale
        low, high = 1 - 10**dtype.precision, 10**dtype.precision
    elif dtype == pa.date64():
        number *= 86_400_000
    elif kind >= TIME:
        number = Fraction(number, NANOS[dtype.unit])
    return number if number.denominator == 1 and low <= number < high else None


def stored_in(array: pa.Array) -> list[object]:
    if pa.types.is_boolean(array.type) or pa.types.is_floating(array.type):
        return array.to_pylist()
    is_signed = not pa.types.is_unsigned_integer(array.type)
    cells = array.view(pa.binary(array.type.byte_width)).to_pylist()
    return [cell and int.from_bytes(cell, "little", signed=is_signed) for cell in cells]


@atheris.instrument_func
def compare(plaintexts: list[bytes], column: Any, found: list[Any], expected: list[Any]) -> None:
    for row, (encoded, ours, model) in enumerate(zip(plaintexts, found, expected, strict=True)):
        agree = ours == model or (ours != ours and model != model)
        if model is None or is_canonical(encoded):
            assert agree, (encoded.hex(), ours, model)
            [again] = KEY.decrypt(KEY.encrypt(column[row : row + 1]))
            again = again.as_py() if isinstance(again, pa.Scalar) else again
            assert again == (None if model is None else encoded), (encoded.hex(), again)
        else:
            # No writer gives these bytes, so they may be refused, but never misread.
            assert agree or ours is None, (encoded.hex(), ours, model)


@atheris.instrument_func
def check_objects(choices: Choices, count: int) -> None:
    dtype = choices.one_of(list(CLASSES))
    plaintexts = [plaintext(choices, choices.one_of(CLASSES[dtype])) for _ in range(count)]
    values = opened(KEY.decrypt, KEY.encrypt(plaintexts), dtype=dtype)
    assert all(type(value) is dtype for value in values if value is not None)
    compare(plaintexts, values, values, [as_object(it, dtype) for it in plaintexts])


@atheris.instrument_func
def check_array(choices: Choices, count: int) -> None:
    dtype, kind = choices.one_of(list(ARROW_TYPES.items()))
    if choices.below(3) == 1:
        decimal, most_digits = choices.one_of(DECIMALS)
        precision = 1 + choices.below(most_digits)
        dtype, kind = decimal(precision, precision - choices.below(100)), DECIMAL
    plaintexts = [plaintext(choices, kind) for _ in range(count)]
    array = opened(KEY.decrypt, KEY.encrypt(pa.array(plaintexts)), dtype=dtype)
    assert array.type == dtype
    compare(plaintexts, array, stored_in(array), [as_stored(it, kind, dtype) for it in plaintexts])


@atheris.instrument_func
def check_strings(choices: Choices, count: int) -> None:
    """Text and UUIDs, which have no byte for their type."""
    plaintexts = [choices.string(17) for _ in range(count)]
    texts = [it.decode(errors="ignore") for it in plaintexts]
    texts = [
        text if text.encode() == it else None for text, it in zip(texts, plaintexts, strict=True)
    ]
    sealed = KEY.encrypt(plaintexts)
    assert opened(KEY.decrypt, sealed, dtype=str) == texts
    assert opened(KEY.decrypt, pa.array(sealed), dtype=str).to_pylist() == texts
    uuids = [UUID(bytes=it) if len(it) == 16 else None for it in plaintexts]
    assert opened(KEY.decrypt, sealed, dtype=UUID) == uuids


@atheris.instrument_func
def check(data: bytes) -> None:
    choices = Choices(data)
    choices.one_of([check_array, check_objects, check_array, check_strings])(
        choices, 1 + choices.below(6)
    )


if __name__ == "__main__":
    fuzz(check)
