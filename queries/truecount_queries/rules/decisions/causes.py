"""Why a decision failed, with what varies from one failure to the next masked.

Each text is masked by itself. Learning templates from many would make a cluster depend on their order.
"""

import re
from functools import lru_cache

MASK = "<*>"
MAX_LENGTH = 200

_QUOTED = re.compile(
    r"""(?P<message>["'](?:error|message|msg|detail|reason)["']: ?)?(?<![0-9A-Za-z])"""
    r"""(?:"[^"]*"|'[^']*'|`[^`]*`|\u201c[^\u201d]*\u201d|\u2018[^\u2019]*\u2019|\u300c[^\u300d]*\u300d)"""
    r"(?![0-9A-Za-z])[\uac00-\ud7a3]*"
)
# Not \w, which in Chinese or Japanese would take a whole sentence for one word. A Korean number, id or
# quotation is followed by a counter or a particle, which varies with it.
_WORD = re.compile(
    r"(?:[\uac00-\ud7a3]{1,20}@[\w.-]*\w"
    r"|(?:[\dA-Za-z_\u00c0-\u024f@#$%+-]|[.,:/=?&~]+(?=[\dA-Za-z]))+)[\uac00-\ud7a3]*"
)
_VARIES = re.compile(r"[\d@]|://")
_RUN = re.compile(r"<\*>(?:[,; ]+<\*>)+")


@lru_cache(maxsize=4096)
def masked(text: str) -> str:
    text = _QUOTED.sub(_quotation, " ".join(text.split())[:1000])
    text = _RUN.sub(MASK, _WORD.sub(lambda word: MASK if _VARIES.search(word[0]) else word[0], text))
    return text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH].rsplit(' ', 1)[0]} ..."


def _quotation(quoted: re.Match[str]) -> str:
    """Masks a quotation, unless it is an error's message or one word: those tell failures apart."""
    return MASK if " " in quoted[0] and not quoted["message"] else quoted[0]
