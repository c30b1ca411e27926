"""What an attribute's name says about its values, in the languages that shops commonly use."""

import re
from collections.abc import Callable
from functools import lru_cache

from facetstream.schemas.spelling import folded, unaccented


def _words_of(name: str) -> str:
    return " ".join(re.sub(r"[!-/:-@\[-`{-~\u2019]", " ", unaccented(folded(name))).split())


def _named(*, word: str = "", part: str = "", last: str = "", whole: str = "") -> Callable[[str], bool]:
    """Whether a name has one of these as a word, as a part of a compound, as its last word, or is one.

    Spaces part the entries, and an underscore joins the words of one.
    """
    places = {r"\b(?:{})\b": word, "(?:{})": part, r"\b(?:{})$": last, "^(?:{})$": whole}
    pattern = "|".join(
        place.format("|".join(_words_of(entry).replace(" ", " ?") for entry in entries.split()))
        for place, entries in places.items()
        if entries
    )
    return lru_cache(4096)(lambda name: bool(re.search(pattern, _words_of(name))))


_PRICES = "price preis prix precio prezzo prijs pris preço cena hinta fiyat цена 価格 价格 가격 ราคา"
names_the_price = _named(whole=f"{_PRICES} selling_price current_price final_price verkaufspreis vk pvp")
_names_money = _named(word=f"{_PRICES} cost msrp rrp uvp vk pvp amount", part="price preis prijs 価格 价格")

names_size = _named(
    word="""taille tailles pointure talla tallas taglia misura tamanho maat koko méret mărime beden numara
    dydis izmērs suurus ukuran kích_cỡ cỡ μέγεθος مقاس מידה eu_size uk_size us_size size_eu size_uk
    size_us""",
    part="""größe groesse storlek størrelse schoenmaat kengänkoko rozmiar velikost veľkosť veličina размер
    розмір サイズ 尺码 尺碼 鞋码 사이즈 ขนาด ไซส์ shoesize""",
    last="size sizes",
)
names_color = _named(
    word="color colour colors colours couleur colore cor kleur färg farve farge väri kolor barva renk цвет",
    part="farbe カラー 颜色 색상",
    whole="色 สี",
)
names_category = _named(
    word="""category categories catégorie catégories categoría categorías categorie kategorie kategorien
    kategori kategoria категория""",
    part="カテゴリ 分类 类别 카테고리 warengruppe subcategory unterkategorie",
    whole="""type kind typ tipo product_type item_type article_type produkttyp produktart product_group
    type_de_produit tipo_de_producto""",
)
names_tags = _named(whole="tag tags product_tags")
names_id = _named(last="id ids sku gtin ean upc isbn mpn barcode uuid guid slug")
_names_label = _named(last="code zip postcode model category type group brand color colour")
names_prose = _named(word="description body html")
names_measure = _named(
    word="weight length width height depth volume capacity rating power poids peso vikt kg g cm mm ml",
    part="gewicht länge breite höhe",
)
names_parent = _named(
    whole="""parent parent_id parent_sku parent_item_id parent_product_id parent_asin parent_code sku_parent
    id_parent item_group_id variant_of variant_group_id master_id master_sku vaterartikel
    eltern_sku sku_padre"""
)

# What the shop pays and earns, whom it buys from, and how it runs its warehouse and its advertising.
_names_business = _named(
    word="""cost costs cogs profit commission private confidential ek
    kosten marge marges spanne gewinn provision coût coûts achat revient bénéfice coste costes costo costos
    custo margen margem margine lucro ganancia marginal vinst winst koszt marża zysk maliyet inventory
    warehouse revenue umsatz qty tax vat mwst tva iva""",
    part="""margin markup mark_up supplier wholesale costprice unitcost itemcost landed_cost purchase_price
    buy_price buying_price trade_price dealer_price vendor_price vendor_sku vendor_id vendor_code net_cost
    einkauf einstand ekpreis lieferant deckungsbeitrag handelsspanne gewinnspanne rohertrag aufschlag
    händlerpreis lagerbestand lagerplatz lagerort fournisseur grossiste entrepôt proveedor mayorista
    precio_de_compra precio_compra almacén fornitore acquisto ricarico ingrosso magazzino fornecedor atacado
    inköp leverantör självkostnad lagersaldo indkøb innkjøp leverandør kostpris inkoop kostprijs leverancier
    dostawca cena_zakupu dodavatel nákupní ostohinta toimittaja tedarikçi себестоимость закуп поставщик маржа
    наценка 原価 仕入 粗利 卸 在庫数 成本 供应商 进价 毛利 利润 库存 원가 공급 마진 ต้นทุน custom_label
    stock_level stock_count stock_quantity stock_status on_hand reorder bin_location shelf_location units_sold
    total_sales sales_rank sales_count return_rate conversion_rate sell_through""",
    whole="""stock bestand lager voorraad existencias giacenza shelf bin moq buyer note notes notiz notizen
    comment comments sales sold orders returns views clicks status published is_published visible is_visible
    visibility enabled is_enabled is_active hidden is_hidden in_stock is_in_stock availability""",
)
_names_inside = _named(word="internal intern interne interner interno interna")
_names_inner_part = _named(
    word="storage memory mémoire memoria speicher diameter diamètre diámetro battery pockets dimensions frame"
)


def names_internal(name: str) -> bool:
    inner = _names_inner_part(name) or names_measure(name)
    return _names_business(name) or (_names_inside(name) and not inner)


def names_money(name: str) -> bool:
    return _names_money(name) and not names_code(name)


def names_code(name: str) -> bool:
    """Its digits are labels: nobody filters by a range of barcodes, and a size is picked exactly."""
    return names_id(name) or names_size(name) or _names_label(name)
