"""For each page: how well it is supported, by what, and what to log to improve it."""

from typing import Any, Literal

from facetstream.sources.matching import ENOUGH_SESSIONS
from facetstream.sources.pages.evidence import Evidence

ENOUGH_CLICKED_PAGES = 100
"""With fewer, the product page's model orders the results."""
Support = Literal["good", "thin", "basic"]
"""Learned from enough of the page's own data, from a little of it, or answered without any."""
Verdict = dict[str, Any]
_AIM = f"Aim for {ENOUGH_SESSIONS:,} such sessions."


def page_facts(found: Evidence) -> dict[str, Verdict]:
    return {
        "product": _product(found),
        "results": _results(found),
        "cart": _cart(found),
        "home": _home(found),
    }


def _product(found: Evidence) -> Verdict:
    support = _support(found.browsing_sessions + found.view_pairs)
    sources = _listed(
        (found.browsing_sessions, "session", "with two or more products viewed"),
        (found.view_pairs, "pair", "of products viewed together"),
    )
    advice = {
        "basic": ["Log a view event on each product page, with one session_id for the whole session."],
        "thin": [f"Log views for longer. {_AIM}"],
        "good": [],
    }[support]
    if support != "good" and found.untitled:
        advice.append(f"Add titles to the catalogue: {_count(found.untitled, 'product')} without one.")
    summary = f"Learns from {sources}." if sources else "Alternatives come from attributes and titles alone."
    return _verdict(support, summary, advice, sessions=found.browsing_sessions, pairs=found.view_pairs)


def _results(found: Evidence) -> Verdict:
    pages, clicked = found.result_pages, found.clicked_pages
    support: Support = "good" if clicked >= ENOUGH_CLICKED_PAGES else "basic"
    logged = f"{clicked:,} of {_count(pages, 'result page')} led to a view of a result."
    if support == "good":
        summary, advice = f"Learns the order: {logged}", []
    else:
        summary = "The order comes from the product page's model."
        if not pages:
            advice = ["Log search and category pages as search events, with item_ids in the shown order."]
        elif clicked:
            summary, advice = (
                f"{summary} {logged}",
                [f"Log for longer. Aim for {ENOUGH_CLICKED_PAGES} such pages."],
            )
        else:
            summary, advice = (
                f"{summary} {logged}",
                ["Log the views that follow, with the same ids as item_ids."],
            )
    if pages and not found.filtered_searches:
        advice.append("Log each search's applied filters, to learn which ones to offer.")
    return _verdict(
        support, summary, advice, result_pages=pages, clicked_pages=clicked, filtered=found.filtered_searches
    )


def _cart(found: Evidence) -> Verdict:
    support = _support(found.baskets + found.purchase_pairs)
    share = found.partnered / max(found.products, 1)
    sources = _listed(
        (found.baskets, "session", "with two or more products carted or bought"),
        (found.purchase_pairs, "pair", "of products bought together"),
    )
    partners = f"{found.partnered:,} of {found.products:,} products ({share:.0%}) have such a partner."
    summary = f"Learns from {sources}. {partners}" if sources else "Nothing shows which products go together."
    advice = {
        "basic": ["Log cart and purchase events, or give past orders or co_purchase pairs."],
        "thin": [f"Add past orders or co_purchase pairs. {_AIM}"],
        "good": ["Add past orders, so that more products have a partner."] * (share < 0.5),
    }[support]
    return _verdict(
        support, summary, advice, sessions=found.baskets, pairs=found.purchase_pairs, with_partner=share
    )


def _home(found: Evidence) -> Verdict:
    support = _support(found.sessions)
    summary = f"Learns what is popular from {_count(found.sessions, 'session')}."
    advice = [f"Log for longer. {_AIM}"] * (support == "thin")
    if support == "basic":
        summary, advice = (
            "Picks are a mix from the catalogue.",
            ["Log views or orders, to show what is popular."],
        )
    if found.visits:
        summary += f" The log has {_count(found.visits, 'visit')}."
    else:
        advice.append("Send a visit event from the home page to get picks.")
    return _verdict(support, summary, advice, sessions=found.sessions, visits=found.visits)


def _support(examples: int) -> Support:
    return "good" if examples >= ENOUGH_SESSIONS else "thin" if examples else "basic"


def _verdict(support: Support, summary: str, advice: list[str], **counts: float) -> Verdict:
    return {"support": support, **counts, "summary": summary, "advice": advice}


def _listed(*sources: tuple[int, str, str]) -> str:
    return " and ".join(f"{_count(number, noun)} {which}" for number, noun, which in sources if number)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
