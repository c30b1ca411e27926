"""Which of a shop's pages its data supports, and how well."""

from facetstream.sources.pages.evidence import evidence_in
from facetstream.sources.pages.verdicts import page_facts

__all__ = ["evidence_in", "page_facts"]
