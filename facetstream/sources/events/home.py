"""Whether a page's address is the shop's home page."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qs, unquote, urlsplit

# Not any two letters, since `/tv` and `/pc` are categories.
_LANGUAGES = "ar bg ca cs da de el en es et fi fr he hi hr hu id is it ja ko lt lv ms nb nl no pl pt ro ru sk"
_LANGUAGES += " sl sr sv th tr uk vi zh"
_COUNTRIES = "ae at au be br ch cn cz dk ee eu gb gr hk ie il in jp kr lu mx nz se sg si tw ua us za"
_CODE = f"(?:{'|'.join(f'{_LANGUAGES} {_COUNTRIES}'.split())})"
_ROOT = re.compile(rf"(?:{_CODE}(?:/{_CODE}|[-_](?:[a-z]{{2}}|han[st]|[0-9]{{3}}))?)?")
_INDEX_FILE = re.compile(r"(?:^|/)index\.(?:html?|php)$")
# Some shops serve every page at the root, as with WooCommerce's search, `/?s=mug`.
_NAMES_A_PAGE = {"s", "q", "search", "p", "page_id", "product", "product_cat", "product_id", "id_product"}
_NAMES_A_PAGE |= {"id_category", "post_type", "route", "controller"}


class HomePages:
    """The root, a locale's root such as `/de/` or `/en-gb`, and the paths that the shop names."""

    def __init__(self, named: Iterable[str] = ()) -> None:
        self._named = {path for address in named if (path := _path(address)) is not None}

    def __contains__(self, address: object) -> bool:
        if not isinstance(address, str) or (path := _path(address)) is None:
            return False
        return path in self._named or bool(_ROOT.fullmatch(path))


def _path(address: str) -> str | None:
    """Without its outer slashes, and with the parts of the query that say which page it is."""
    try:
        parts = urlsplit(address.strip().lower())
    except ValueError:
        return None
    path = _INDEX_FILE.sub("", unquote(parts.path)).strip("/")
    if parts.fragment.startswith(("/", "!/")):  # A single-page app keeps its path after the `#`.
        path = f"{path}/{parts.fragment.partition('?')[0].strip('!/')}".strip("/")
    query = sorted(parse_qs(parts.query).items())
    return path + "".join(f"?{name}={values[0]}" for name, values in query if name in _NAMES_A_PAGE)
