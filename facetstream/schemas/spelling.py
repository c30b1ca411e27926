"""When two spellings are the same word."""

import html
import re
import unicodedata

# Only with its semicolon: `html.unescape` alone would turn "Salt&notes" into "Salt¬es".
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,32};)")
# Not the sign of "-10" or "A-".
_INNER_HYPHEN = re.compile(r"(?<=\w)\s*[-\u2010-\u2014]\s*(?=\w)")
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=[a-z]{1,3}\b)")
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


def without_entities(text: str) -> str:
    """Feeds write `&amp;`, and often escape that again."""
    return _ENTITY.sub(lambda found: html.unescape(f"&{found[1]}"), text) if "&" in text else text


def plain_value(text: str) -> str:
    """Without entities, unless they are escaped twice: the shop's search then knows it by no plainer name."""
    once = html.unescape(text)
    return without_entities(text) if html.unescape(once) == once else text


def folded(text: str) -> str:
    """The same for spellings that differ in case, character width, spacing or a hyphen for a space."""
    text = unicodedata.normalize("NFKC", plain_value(text)).casefold()
    return _BEFORE_UNIT.sub("", " ".join(_INNER_HYPHEN.sub(" ", text).split()))


def unaccented(text: str) -> str:
    """Of lower-case text. In other scripts a mark makes another letter, as in カ and ガ, so those stay."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", text)))
