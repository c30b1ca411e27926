import pytest

from facetstream.catalog.fees import is_fee
from facetstream.schemas.product import Product

FEES = """POSTAGE; Postage & Packing; P&P; Shipping; Express shipping (2-3 days); Next Day Carriage charge
Delivery charge; Shipping and handling; Handling fee; Bank Charges; Small order fee; Shipping Protection
Route Package Protection; Shipping insurance; Tip; Deposit; Bottle deposit; Manual; Manual adjustment
Discount; 10% discount; Versandkosten; Porto und Verpackung; Bearbeitungsgebühr; Trinkgeld; Pfand 0,25 €
Rabatt; Frais de port; Frais d'expédition; Livraison à domicile; Frais bancaires; Pourboire; Remise
Gastos de envío; GASTOS DE ENVIO; Seguro de envío; Propina; Descuento; Ajuste manual; Frakt; Fraktavgift
Dricks; Öresavrundning; Fakturaavgift"""
PRODUCTS = """Shipping boxes, 10 pack; Postage stamp album; Delivery van toy; Coffee; Charge 5; Kleine Fee
Fence post; Manual coffee grinder; Extra tips; Safe deposit box; Baby carriage; Service; Bottle; Cargo
Price tag; Standard; Discount stickers; Versandtasche A4; Porto Tawny 10 ans; Pain frais; Remise de jardin
Caja de envío; Fraktsedel; Pant; Home; Freight train; 1984; 送料 mug"""


def titles(text):
    return text.replace("\n", "; ").split("; ")


@pytest.mark.parametrize("title", titles(FEES))
def test_a_fee_is_known_by_its_whole_title(title):
    assert is_fee(Product(item_id="4711", title=title))


@pytest.mark.parametrize("title", titles(PRODUCTS))
def test_a_product_that_shares_a_word_with_a_fee_is_none(title):
    assert not is_fee(Product(item_id="4711", title=title))


@pytest.mark.parametrize(
    ("item_id", "title", "expected"),
    [
        ("BANK CHARGES", None, True),
        ("POST", None, True),
        ("shipping_protection", "Peace of mind", True),
        ("post", "Oak fence post", False),
        ("discount-1042", "Tall mug", False),
        ("shipping-boxes", None, False),
        ("M", None, False),
        ("4711", None, False),
    ],
)
def test_an_id_counts_where_it_can_only_be_a_fees(item_id, title, expected):
    assert is_fee(Product(item_id=item_id, title=title)) is expected
