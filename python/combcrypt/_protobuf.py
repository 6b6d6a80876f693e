"""The part of the Protocol Buffers wire format that Tink's keysets use.

It is written out here so that the package needs no other. No error shows the bytes read.
"""

from __future__ import annotations

_VARINT, _FIXED_64, _BYTES, _FIXED_32 = 0, 1, 2, 5


class Message:
    """The fields of one message, by number. An absent field reads as zero or empty."""

    def __init__(self, data: bytes, most_fields: int = 32) -> None:
        self._fields: dict[int, list[int | bytes]] = {}
        at = count = 0
        while at < len(data):
            if (count := count + 1) > most_fields:
                raise TooManyFields("a message has too many fields")
            tag, at = _read_varint(data, at)
            value, at = _read_value(data, at, tag & 7)
            self._fields.setdefault(tag >> 3, []).append(value)

    def integer(self, number: int) -> int:
        """A uint32 or an enum."""
        value = self._fields.get(number, [0])[-1]
        if not isinstance(value, int):
            raise ValueError("a field holds bytes where a number belongs")
        return value % 2**32

    def repeated(self, number: int) -> list[bytes]:
        values = self._fields.get(number, [])
        strings = [value for value in values if isinstance(value, bytes)]
        if len(strings) != len(values):
            raise ValueError("a field holds a number where bytes belong")
        return strings

    def string(self, number: int) -> bytes:
        return (self.repeated(number) or [b""])[-1]

    def message(self, number: int) -> Message:
        # The format merges the occurrences of a nested message, as joining them does.
        return Message(b"".join(self.repeated(number)))


class TooManyFields(ValueError):
    """Reading stopped early, so that a huge input is refused quickly."""


def write(*fields: tuple[int, int | bytes]) -> bytes:
    """A message of these numbers and values. Zero and empty values are left out."""
    written = bytearray()
    for number, value in fields:
        if value and isinstance(value, int):
            written += _varint(number << 3 | _VARINT) + _varint(value)
        elif value and isinstance(value, bytes):
            written += _varint(number << 3 | _BYTES) + _varint(len(value)) + value
    return bytes(written)


def _varint(value: int) -> bytes:
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length(), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, at + index + 1
    raise ValueError("it ends too early, or has bytes after its end")


def _read_value(data: bytes, at: int, wire_type: int) -> tuple[int | bytes, int]:
    if wire_type == _VARINT:
        return _read_varint(data, at)
    if wire_type == _BYTES:
        length, at = _read_varint(data, at)
    elif wire_type in (_FIXED_32, _FIXED_64):
        length = 4 if wire_type == _FIXED_32 else 8
    else:
        raise ValueError("a field has an unknown wire type")
    if at + length > len(data):
        raise ValueError("it ends too early, or has bytes after its end")
    return data[at : at + length], at + length
