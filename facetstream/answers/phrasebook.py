"""One locale's words: those that we ship, and the shop's own that are in the same language."""

from facetstream.answers import languages
from facetstream.answers.locales import with_parents
from facetstream.answers.numerals import Numerals
from facetstream.schemas.base import Strict
from facetstream.schemas.settings.wording import Reasons, Wording, Words

RANGES = "under", "between", "over"


class Phrasebook:
    def __init__(self, wording: Wording, locale: str | None) -> None:
        self.wording = wording
        self.is_plain = locale is None and wording.language in (None, "en")
        """No locale is known: attributes keep the catalogue's names, and only money is formatted."""
        locales = with_parents(locale or wording.language or "en")
        code, *subtags = locales[-1].split("-")
        self._is_shipped = code in languages.shipped()
        self.language = languages.load(code if self._is_shipped else languages.NEUTRAL)
        self.numerals = Numerals(locales)
        self._spellings = self.language.regions.get(subtags[-1], {}) if subtags else {}

        self.shops: list[Words] = []
        """The shop's words. Later ones win."""
        if locale is None or (wording.language and with_parents(wording.language)[0] == code):
            self.shops.append(wording)
        if locale or not wording.has_words_in_unknown_language:
            self.shops += [wording.languages[name] for name in locales if name in wording.languages]

    @property
    def reasons(self) -> Reasons:
        given = {key: text for words in self.shops for key, text in _given(words.reasons).items()}
        ours = {key: self.spelled(text) for key, text in self.language.reasons}
        if not self._is_shipped and "other" in given:  # It is always true, and in the right language.
            ours = dict.fromkeys(ours, given["other"])
            for key in "bought_with", "chosen_with":
                ours[key] = ours[key].replace("{", "{{").replace("}", "}}")
        return Reasons(**ours | given)

    def spelled(self, ours: str) -> str:
        """As the region spells it, such as "Grösse" in Switzerland."""
        for usual, regional in self._spellings.items():
            ours = ours.replace(usual, regional)
        return ours

    def range_template(self, kind: str, *, main_currency: bool) -> tuple[str, bool]:
        """And whether it wants bare numbers: in the default language's, a shop puts its own sign for money.

        That sign would be false of another currency, which therefore does not get those templates.
        """
        for words in reversed(self.shops):
            if words is not self.wording:
                if kind in words.model_fields_set:
                    return getattr(words, kind), False
            elif words.model_fields_set.intersection(RANGES if self.is_plain else [kind]):
                if main_currency:
                    return getattr(words, kind), True
                if words.language is None:
                    return languages.load(languages.NEUTRAL).ranges[kind], False
        return self.language.ranges[kind], False


def _given(settings: Strict) -> dict[str, str]:
    return settings.model_dump(exclude_unset=True)
