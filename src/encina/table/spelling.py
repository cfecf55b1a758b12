"""When two spellings are the same name or value."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from encina.runtime.language import _, listing, whole

TRUTH_WORDS = {"true": "true", "verdadero": "true", "false": "false", "falso": "false"}
SPREADSHEET_ERROR = re.compile(
    r"#(n/[ad]|[¡¿]?(div/0|value|valor|ref|name|nombre|num|null|nulo|spill|calc)[!?])|#{3,}"
    r"|err:\d{3}"
)
BLANK_WORD = re.compile(
    r"[-–—_.…?*/]+|n[./]? ?[acdps]\.?|s[./]? ?[dn]\.?|ns/nc|<na>|\\n|na[nt]|null|nulo|none|nil"
    r"|missing|absent|unknown|ausente|no presentad[oa]|sin datos?|desconocido"
)
_INVISIBLE = dict.fromkeys(map(ord, "\x00\u200b\u200e\u200f\u2060\ufeff"))
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_FULL_STOP = re.compile(r"(?<=[^\W\d_]{2})\.$")
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
# Two letters at most, or runs of letters as in the genotype AaBb and the rating Aaa.
_SHORT_CODE = re.compile(r"\w{1,2}|(?=.{3,8}$)(?:(\w)\1+)+")
_SHORT_WORDS = frozenset({"si", "sí", "no", "ok", "s", "n", "y"})
_SEXES = frozenset("mfhv")
_SLIP_SHARE = 0.1


def tidy(text: str) -> str:
    """Without padding, and with its accents composed."""
    if not text.isascii() or "\x00" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def narrow(text: str) -> str:
    """With full-width letters and digits as the ordinary ones."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def folded(text: str) -> str:
    return tidy(text).lower()


def bare(text: str) -> str:
    """Without its accents or a final full stop either: alike, though not surely the same."""
    return unicodedata.normalize("NFKD", folded(text)).removesuffix(".").translate(_ACCENTS)


def means_blank(text: str) -> bool:
    """Whether people write this, among numbers, to say that there is no value."""
    key = folded(text)
    return bool(BLANK_WORD.fullmatch(key) or SPREADSHEET_ERROR.fullmatch(key))


def merge(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each spelling to the most common spelling of the same value."""
    tidied = {text: tidy(text) for text in counts}
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, neat in tidied.items():
        groups[_FULL_STOP.sub("", narrow(neat).lower())][neat] += counts[text]
    deliberate = not groups.keys() <= _SEXES and any(
        _cased_on_purpose(key, group) for key, group in groups.items()
    )
    shown = {}
    for key, group in groups.items():
        commonest = max(group, key=lambda neat: (group[neat], neat))
        apart = deliberate and _is_code(key)
        shown.update({neat: neat if apart else commonest for neat in group})
    return {text: shown[neat] for text, neat in tidied.items()}


def _is_code(key: str) -> bool:
    return key not in _SHORT_WORDS and _SHORT_CODE.fullmatch(key) is not None


def _cased_on_purpose(key: str, group: Counter[str]) -> bool:
    if len(group) == 1 or not _is_code(key):
        return False
    return len(group) > 2 or min(group.values()) > _SLIP_SHARE * group.total()


class Matcher:
    """Finds which of some known texts another one stands for."""

    def __init__(self, known: Iterable[str]) -> None:
        self._tidy: defaultdict[str, list[str]] = defaultdict(list)
        self._folded: defaultdict[str, list[str]] = defaultdict(list)
        for text in known:
            self._tidy[tidy(text)].append(text)
            self._folded[folded(text)].append(text)
        self._case_matters = any(len(texts) > 1 for texts in self._folded.values())

    def name(self, text: str) -> str | None:
        found = self._tidy.get(tidy(text)) or self._folded.get(folded(text), [])
        return found[0] if len(found) == 1 else None

    def category(self, text: str) -> str | None:
        """Where training kept `AA` and `Aa` apart, `bb` is not `BB` either."""
        if self._case_matters and _is_code(folded(text)) and tidy(text) not in self._tidy:
            return None
        return self.name(text)


def nearest(text: str, known: Iterable[str]) -> str | None:
    """What the user probably meant."""
    from difflib import get_close_matches

    by_key = {bare(name): name for name in known}
    close = get_close_matches(bare(text), by_key, n=1)
    return by_key[close[0]] if close else None


def distinct_names(names: Sequence[str]) -> list[str]:
    """Number the repeats: nota, nota_2."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    last: dict[str, int] = {}
    result = []
    for name in names:
        number = last.get(name, 0) + 1
        while number > 1 and f"{name}_{number}" in taken:
            number += 1
        last[name] = number
        result.append(name if number == 1 else f"{name}_{number}")
    return result


def quoted(text: str) -> str:
    """A user's text inside a message, cut short."""
    return f'"{text}"' if len(text) <= 40 else f'"{text[:39]}…"'


def some(items: Sequence[str], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    if len(items) > most + 1:
        items = [*items[:most], _("{count} more").format(count=whole(len(items) - most))]
    return listing(items)
