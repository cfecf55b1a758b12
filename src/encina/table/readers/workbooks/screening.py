"""Quick looks at an xlsx file's bytes, which only decide how much of it must be parsed.

Each errs towards parsing more.
"""

import re
from collections.abc import Collection

_CELLS_A_BYTE = 1  # A cell takes tens of bytes, so a sheet past this is mostly empty.
_PERCENT = re.compile(rb"""numFmtId\s*=\s*["'](?:9|10)["']|formatCode[^>]*(?:%|&#)""")
_HIDDEN = re.compile(rb"""hidden=["'][1t]""")
_NO_RESULT = re.compile(rb"</f>(?!<v>[^<])")


def is_plain(part: bytes) -> bool:
    """Whether a part of the archive holds nothing that Calamine's values would leave out."""
    if part.startswith((b"\xff\xfe", b"\xfe\xff")):
        return False
    if b"sheetData" not in part:
        return b"numFmt" not in part or not _PERCENT.search(part)
    if b"<sheetData/>" in part:
        return True
    return b"<sheetData>" in part and b"</f>" not in part and not may_surprise(part)


def may_surprise(xml: bytes) -> bool:
    """Whether a late row could be hidden, a formula lack its result, or a cell lie far off."""
    start = xml.find(b"sheetData")
    if _HIDDEN.search(xml, start) or _NO_RESULT.search(xml, start):
        return True
    last = re.search(rb'r="[A-Z]*([0-9]+)"', xml[xml.rfind(b' r="', 0, xml.rfind(b"sheetData")) :])
    letters = sum(bool(re.search(rb' r="[A-Z]{%d}' % length, xml)) for length in (2, 3))
    return last is None or int(last[1]) * (26, 702, 16_384)[letters] > _CELLS_A_BYTE * len(xml)


def styled(xml: bytes, styles: Collection[int]) -> int:
    """How many filled cells have one of these styles."""
    numbers = "|".join(map(str, styles)).encode()
    return len(re.findall(rb""" s=["'](?:%b)["'][^>/]*>(?!</)""" % numbers, xml)) if styles else 0
