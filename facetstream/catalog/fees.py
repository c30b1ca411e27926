"""Lines that a shop keeps as products but that nobody should be offered, such as postage and tips.

A name counts only as a whole: one word that is not listed here, as in "Shipping boxes", makes it a product.
"""

import re

from facetstream.schemas.product import Product
from facetstream.schemas.spelling import unaccented

_WORD = re.compile(r"[^\W\d_]+")
_LONGEST_NAME = 80


def _words(text: str) -> frozenset[str]:
    return frozenset(unaccented(text.casefold()).split())


# Each of these names a fee, alone or among the other words listed here.
_FEES = _words("""
    postage shipping shipment delivery freight handling surcharge surcharges gratuity discount discounts
    adjustment adjustments rounding commission amazonfee shippingfee shippingcost shippingprotection routeins
    versand versandkosten versandgebühr versandgebühren versandpauschale versandkostenpauschale
    versandversicherung versandschutz expressversand standardversand transportversicherung paketversicherung
    lieferung lieferkosten liefergebühr frachtkosten portokosten verpackungskosten bearbeitungsgebühr
    bankgebühr bankgebühren nachnahme nachnahmegebühr servicegebühr zahlungsgebühr gebühr gebühren zuschlag
    mindermengenzuschlag aufpreis trinkgeld pfand flaschenpfand einwegpfand mehrwegpfand anzahlung kaution
    rabatt preisnachlass skonto korrektur
    livraison expédition affranchissement manutention pourboire acompte remise réduction ajustement
    envío envíos portes recargo comisión comisiones propina fianza descuento
    frakt fraktkostnad fraktkostnader fraktavgift fraktförsäkring leverans hemleverans leveransavgift
    expeditionsavgift hanteringsavgift fakturaavgift bankavgift bankavgifter serviceavgift avgift avgifter
    dricks pantavgift handpenning öresavrundning justering
""")
# One of these and one of `_CHARGED_FOR` name a fee together. "Charge 5" is a loudspeaker.
_CHARGES = _words("""
    fee fees charge charges cost costs insurance deposit kosten frais assurance gastos gasto coste costes
    costo cargo cargos tarifa seguro
""")
_CHARGED_FOR = _words("""
    bank service transaction payment processing order restocking packing packaging package parcel carriage
    transport customs import duty cod card paypal amazon admin booking setup bottle container security
    verpackung port bancaires dossier traitement emballage douane colis bancarios gestión manipulación
    servicio transporte embalaje
""")
# These may stand beside the words above, and say nothing alone.
_QUALIFIERS = _words("""
    and by for of on the with cash standard express expedited priority economy free flat rate extra additional
    international domestic worldwide local home next same day days overnight saturday tracked return upgrade
    protection manual price small minimum credit dotcom route dhl ups dpd gls fedex usps postnord uk eu us
    eur usd gbp sek kr und für per kostenloser kostenlose manuelle ausland inland de d du et à la domicile
    gratuite offerte manuel y por a domicilio gratis gratuito estándar urgente protección och fri manuell
""")
# These are also words for real things, so each counts only as the whole name.
_ALONE = {
    name.replace("_", " ")
    for name in _words("""
        tip tips add_a_tip tip_amount driver_tip staff_tip manual deposit carriage post p_p s_h fee fees
        package_protection order_protection route_package_protection
        down_payment custom_amount price_difference adjust_bad_debt porto porto_und_verpackung
        verpackung_und_porto fracht consigne ajuste ajuste_manual depósito anticipo
    """)
}
_KNOWN = _FEES | _CHARGES | _CHARGED_FOR | _QUALIFIERS
_FIRST_WORDS = _KNOWN | {name.split()[0] for name in _ALONE}


def is_fee(product: Product) -> bool:
    """By its title or its id. Beside a title, an id such as `post` or `discount-10` proves nothing."""
    if product.title is None:
        return _names_a_fee(product.item_id)
    return _names_a_fee(product.title) or _is_id_of_fee(product.item_id)


def _is_id_of_fee(item_id: str) -> bool:
    return _is_fee_phrase(_known_words(item_id)) and not any(map(str.isdigit, item_id))


def _names_a_fee(name: str) -> bool:
    words = _known_words(name)
    return " ".join(words) in _ALONE or _is_fee_phrase(words)


def _known_words(name: str) -> list[str]:
    """Its words without amounts, or none where the first already shows that it is no fee."""
    if len(name) > _LONGEST_NAME:
        return []
    name = name.lower() if name.isascii() else unaccented(name.casefold())
    first = _WORD.search(name)
    return _WORD.findall(name) if first and first[0] in _FIRST_WORDS else []


def _is_fee_phrase(words: list[str]) -> bool:
    if not words or not _KNOWN.issuperset(words):
        return False
    return not _FEES.isdisjoint(words) or not (_CHARGES.isdisjoint(words) or _CHARGED_FOR.isdisjoint(words))
