"""The words that shoppers read: values, and the headings of groups."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from facetstream.answers.languages import topic_of
from facetstream.answers.phrasebook import Phrasebook
from facetstream.catalog.values import Attribute, Value
from facetstream.schemas.product import number_text
from facetstream.schemas.settings.wording import Templates
from facetstream.schemas.spelling import folded, without_entities
from facetstream.sources.names import names_color, names_measure, names_size, names_tags
from facetstream.sources.values import says_yes

_KINDS = tuple(Templates.model_fields)
# Yes/no attributes with headings of their own, by their English names.
_FLAGS = {"sale": "on_sale", "on sale": "on_sale", "new": "new", "featured": "featured"}
# In most languages their headings spell out our name for the attribute, which a shop's label replaces.
_NAMED_IN_HEADINGS = {"color", "material", "size"}
_NUMBER = re.compile(r"\d{1,12}(?:\.\d?[1-9])?")


def _has_word(words: str) -> Callable[[str], bool]:
    return lambda name: not set(words.split()).isdisjoint(re.findall(r"[^\W_]+", name))


# The topics that a name touches on, as "frame color" does. Later ones win.
_TOUCHES_ON = {
    "brand": _has_word("brand vendor manufacturer"),
    "color": names_color,
    "material": _has_word("material fabric"),
    "category": _has_word("department collection"),
    "price": _has_word("price"),
    "size": names_size,
    "tags": names_tags,
}


class AttributeWords:
    """The shop's templates for one attribute win over its templates for all, and those over ours."""

    def __init__(
        self, attribute: Attribute, book: Phrasebook, *, main_currency: bool = True, trained: bool = True
    ) -> None:
        self.name, self._attribute, self._book = attribute.name, attribute, book
        self._main_currency, self._trained = main_currency, trained
        words = self.name.replace("_", " ")
        quality = re.sub(r"^(?:is|has) |\?$", "", words)
        topic = _FLAGS.get(quality) if book.is_plain else topic_of(self.name)
        if topic in _FLAGS.values() and trained and not attribute.is_yes_no:
            topic = None
        ours = book.spelled(book.language.names.get(topic or "", [""])[0])
        shops = self._mine(entry for layer in book.shops for entry in layer.labels.items())
        shops_label = shops[-1] if shops else None
        self.label = shops_label or (None if book.is_plain else _capitalised(ours) or None)
        noun = ours if self.label and ours else self._own_name(words)
        self._noun = shops_label or (_capitalised(noun) if book.language.capital_nouns else noun)
        self._yes = shops_label or _capitalised(ours or quality)

        if shops_label and topic in _FLAGS.values():
            topic = None
        elif shops_label and topic in _NAMED_IN_HEADINGS and folded(shops_label) != folded(ours):
            topic = topic if book.language.any_noun_fits else None
        self._is_flag = topic in _FLAGS.values()
        topics = ["any"]
        if book.language.any_noun_fits:
            topics += [name for name, touches in _TOUCHES_ON.items() if touches(self.name)]
        topics += [topic] if topic and not self._is_flag else []
        topics += ["category"] * attribute.is_category
        yes_topics = [*topics, "yes", *([topic] if topic and self._is_flag else [])]
        self._templates = {False: self._templates_for(topics), True: self._templates_for(yes_topics)}
        """By whether the heading is about a yes, and then by its kind and whether it is for the unlike."""

    def value(self, value: Value) -> str:
        """As an answer has it, and as a search or a rule names it. It is the same in every locale."""
        if value.text is not None:
            return value.text
        currency = value.currency or (None if self._main_currency else self._attribute.currency)
        label = _range(getattr(self._book.wording, _range_kind(value)), value, number_text)
        return f"{label} {currency}" if currency else label

    def text(self, value: Value) -> str:
        """As a shopper is to read it."""
        if value.text is None:
            return self._range_text(value)
        if self._is_yes(value):
            return self._yes
        if self._is_quantity(value.text):
            return self._writer(self._attribute.currency)(float(value.text))
        return self._attribute.path(without_entities(value.text))[-1]

    def heading(self, kind: str, value: Value | None = None, *, unlike: bool = False) -> str:
        """Empty where there are no words for it. One for `unlike` products does not call them similar."""
        is_yes = bool(value and self._is_yes(value))
        about_yes = self._attribute.is_yes_no or (is_yes if value else self._is_flag)
        template, text = self._templates[about_yes][kind, unlike], self.text(value) if value else ""
        if is_yes:  # Its text is the attribute's name already.
            template = re.sub(r"\{attribute\}(?:\u00a0?:)? ?", "", template)
        language = self._book.language
        if value and value.text is None:
            opening = language.ranges[_range_kind(value)].partition("{")[0]
            inside = any(f"{lead}{{value}}" in template for lead in language.lower_case_after)
            if inside and text.startswith(opening):
                text = opening.lower() + text.removeprefix(opening)
        return template.format(attribute=self._noun, value=text)

    def _mine[T](self, entries: Iterable[tuple[str, T]]) -> list[T]:
        return [entry for name, entry in entries if folded(name) == folded(self.name)]

    def _own_name(self, words: str) -> str:
        language = self._book.language
        if words.endswith(("product category", "product type")) and "category" in language.names:
            return language.names["category"][0]
        return words

    def _templates_for(self, topics: list[str]) -> dict[tuple[str, bool], str]:
        book = self._book
        ours, ours_unlike = (
            {
                kind: book.spelled(text)
                for topic in topics
                for kind, text in table.get(topic, ())
                if text is not None
            }
            for table in (book.language.headings, book.language.unlike)
        )
        own = self._mine(entry for layer in book.shops for entry in layer.attributes.items())
        shops, shops_own = _set_in(book.shops), _set_in(own)
        unlike, own_unlike = (_set_in(one.unlike for one in layers) for layers in (book.shops, own))
        if book.is_plain:  # The shop's words may be in any language, so we give no more than a bare label.
            ours_unlike |= {kind: "{attribute}: {value}" * (kind == "named") for kind in shops | shops_own}
        templates = {}
        for kind in _KINDS:
            used = ours.get(kind) != ""
            for_all = (shops.get(kind) or ours.get(kind, "")) * used
            for_all_unlike = (unlike.get(kind) or ours_unlike.get(kind, "")) * used
            templates[kind, False] = shops_own.get(kind, for_all)
            templates[kind, True] = own_unlike.get(kind, for_all_unlike) * (kind != "same")
        return templates

    def _is_yes(self, value: Value) -> bool:
        """Where training saw no value, a "1" may as well be a count."""
        text = value.text or ""
        may_be = self._attribute.is_yes_no or (not self._trained and (self._is_flag or not text.isdigit()))
        return may_be and bool(says_yes(text))

    def _is_quantity(self, text: str) -> bool:
        """Size 42.5 is one. Version 5.3 and size 08 are not."""
        if self._book.is_plain or not _NUMBER.fullmatch(text) or number_text(float(text)) != text:
            return False
        return bool(self._attribute.currency) or names_size(self.name) or names_measure(self.name)

    def _range_text(self, value: Value) -> str:
        book, currency = self._book, value.currency or self._attribute.currency
        # With no locale, a second currency's range in the shop's words is followed by its code.
        main = not value.currency and (self._main_currency or book.is_plain)
        template, bare = book.range_template(_range_kind(value), main_currency=main)
        if bare and book.is_plain:
            return self.value(value)
        return _range(template, value, self._writer(None if bare else currency))

    def _writer(self, currency: str | None) -> Callable[[float], str]:
        if currency:
            return partial(self._book.numerals.money, currency=currency)
        return number_text if self._book.is_plain else self._book.numerals.number


def _range_kind(value: Value) -> str:
    return "under" if value.low is None else "over" if value.high is None else "between"


def _range(template: str, value: Value, written: Callable[[float], str]) -> str:
    return template.format(min=written(value.low or 0), max=written(value.high or 0))


def _set_in(layers: Iterable[Templates]) -> dict[str, str]:
    return {kind: text for layer in layers for kind in _KINDS if (text := getattr(layer, kind))}


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
