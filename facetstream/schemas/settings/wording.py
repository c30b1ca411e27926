"""The words that a shop may put in place of ours."""

from string import Formatter
from typing import Annotated

from pydantic import AfterValidator

from facetstream.schemas.base import Strict
from facetstream.schemas.markets import locale_name


def _template(*fields: str) -> AfterValidator:
    def check(template: str) -> str:
        for _, name, spec, conversion in Formatter().parse(template):
            if name is not None and (name not in fields or spec or conversion):
                raise ValueError(f"a template may hold only {', '.join(f'{{{f}}}' for f in fields)}")
        return template

    return AfterValidator(check)


Named = Annotated[str, _template("attribute", "value")]
Unnamed = Annotated[str, _template("attribute")]


class Templates(Strict):
    """The headings of groups. `{attribute}` is the attribute's label, and `{value}` the shared value."""

    same: Named | None = None
    """All have a value of the pivot's."""
    named: Named | None = None
    """All have one value that the pivot lacks."""
    different: Unnamed | None = None
    """None shares a value with the pivot."""
    lower: Unnamed | None = None
    """All are in a lower range than the pivot."""
    higher: Unnamed | None = None
    """All are in a higher range than the pivot."""


class AttributeTemplates(Templates):
    """The headings of one attribute's groups."""

    unlike: Templates = Templates()


Titled = Annotated[str, _template("title")]


class Reasons(Strict):
    """Why a product is among the complements or the picks. `{title}` is that of the product it goes with."""

    bought_with: Titled = "Often bought with {title}"
    """At least three orders had both."""
    bought_together: str = "Often bought together"
    """The same, where the other product has no title."""
    chosen_with: Titled = "Often chosen with {title}"
    """At least three sessions had both in the cart."""
    chosen_together: str = "Often chosen together"
    with_similar: str = "Chosen with similar products"
    """It shared a cart with a product that is like the pivot, or like one in this cart."""
    viewed: str = "You looked at this"
    like_viewed: str = "Like what you looked at"
    popular: str = "Popular with other shoppers"
    """It is viewed or chosen more than the average product."""
    other: str = "You may also like"


class Words(Templates):
    """What a shop says in one language."""

    attributes: dict[str, AttributeTemplates] = {}
    """Templates for single attributes, each with its own `unlike` if need be."""
    unlike: Templates = Templates()
    """For groups with products that are not like the pivot, whose words must not call them similar."""
    reasons: Reasons = Reasons()
    labels: dict[str, str] = {}
    """Attributes' names for shoppers."""
    under: Annotated[str, _template("max")] = "Under {max}"
    """The lowest range of a number."""
    between: Annotated[str, _template("min", "max")] = "{min} to {max}"
    over: Annotated[str, _template("min")] = "{min} and up"
    """The highest range of a number."""


def _language(given: str) -> str:
    if name := locale_name(given):
        return name
    raise ValueError("a language is named by its code, such as de or de-CH")


LanguageName = Annotated[str, AfterValidator(_language)]


class Wording(Words):
    """The default language's words, and those of others. See [Languages](languages.md)."""

    language: LanguageName | None = None
    """The default language, which this section's own words are in. Unset, it is English, but a shop
    that has words here gets them for every locale that is not in `languages`."""
    languages: dict[LanguageName, Words] = {}
    """By language or locale, such as `nl` or `de-CH`: any of this section's other settings."""

    @property
    def has_words_in_unknown_language(self) -> bool:
        return self.language is None and not self.model_fields_set <= {"language", "languages"}
