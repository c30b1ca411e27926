"""The dashboard, the storefront and the OpenAPI page, in Chromium."""

import re
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from facetstream.sources.converting import product_lines
from facetstream.web.storefront import storefront
from tests.serving.variants import FROZEN, event, every_page, shoppers

MARKUP = """<img src=x onerror="document.title='run'"><b>'&/"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a blocked asset, or a request to another machine."""
    problems = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.on(
            "request",
            lambda one: re.match(r"http://127\.0\.0\.1:|data:", one.url) or problems.append(one.url),
        )
        yield page
    assert not problems


@pytest.fixture
def marked_up(tmp_path, serve, demo):
    """A shop with markup in every title and brand."""
    products = [
        one.model_copy(
            update={
                "title": f"{MARKUP}{one.item_id}",
                "attributes": one.attributes | {"brand": [MARKUP + one.attributes["brand"][0]]},
            }
        )
        for one in demo.products.values()
    ]
    (feed := tmp_path / "feed.jsonl").write_bytes(b"".join(product_lines(products)))
    return serve(FROZEN, catalog=feed, extras=[storefront(products)])


def test_the_dashboard_tells_a_session_with_markup_as_text(page, marked_up):
    first, second = (marked_up.post(event(MARKUP, number)).json for number in (1, 200))
    marked_up.post(event(MARKUP, 201, type="cart"))
    marked_up.request("/events", "{")
    page.goto(marked_up.url)
    expect(page.locator("#recent button")).to_have_text([MARKUP])
    expect(page.locator("#clicks b")).to_have_text([f"{MARKUP}p{number}" for number in (1001, 1200, 1201)])
    expect(page.locator("#dead-letters b")).to_have_text("1")
    for position, answer in (1, second), (0, first):
        page.locator("#clicks button").nth(position).click()
        expect(page.locator("summary b")).to_have_text([group["explanation"] for group in answer["groups"]])
        values = [one["value"] for one in answer["journey"] + answer["decision"]]
        expect(page.locator(".filter span")).to_have_text(values)

    page.locator("summary").nth(1).click()
    row = page.locator("details").nth(1).locator("tr").nth(1)
    expect(row.locator("th")).to_contain_text(MARKUP + first["groups"][1]["items"][0]["item_id"])
    assert sum(int(cell[:-1]) for cell in row.locator("td").all_inner_texts()) == pytest.approx(100, abs=3)

    page.get_by_label("Session id").fill(f"{MARKUP}?")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_have_text(f"{MARKUP}?: No such session.")
    assert page.locator("main img").count() == 0 and page.title() == "facetstream"


def test_the_dashboard_shows_every_page(page, marked_up):
    def expect_list(name, listed):
        assert listed
        titles = [one["item_id"].replace("p1", f"{MARKUP}p1") for one in listed]
        expect(page.locator(f"#{name} li span")).to_have_text(titles)
        if name in ("picks", "complements"):
            expect(page.locator(f"#{name} span + small")).to_have_text([one["explanation"] for one in listed])

    events = every_page("s")
    events["results"]["filters"] = {"brand": MARKUP}
    answers = [marked_up.post(one).json for one in events.values()]
    page.goto(marked_up.url)
    expect_list("cart", [events["cart"]])
    expect(page.locator("#clicks button").nth(1)).to_contain_text(f"3 resultsbrand: {MARKUP}")
    for position, name in enumerate(["picks", "ranking", "complements", "complements"]):
        page.locator("#clicks button").nth(position).click()
        expect_list(name, answers[position][name])
        expect(page.locator("#alternatives")).to_be_visible(visible=position == 2)
    assert page.locator("main img").count() == 0

    marked_up.post(event("s", 5, type="cart_remove", item_id="p1003"))
    for number in range(6, 10):
        marked_up.post(event("s", number, type="search", filters={"color": "Navy"}))
    expect(page.locator("#clicks button").nth(1)).to_be_disabled()
    page.get_by_text("Took out of the cart").click()
    expect(page.locator("#cart p")).to_have_text("Nothing")


def test_clicks_in_the_storefront_change_the_filters_and_groups(page, marked_up):
    def click(tile):
        with page.expect_response("**/events") as posted:
            tile.click()
        answer = posted.value.json()
        expect(page.locator("#pivot h2")).to_have_text(MARKUP + answer["pivot"])
        expect(page.locator("#groups h3")).to_have_text([group["explanation"] for group in answer["groups"]])
        filters = [f"{one['attribute']} {one['value']}" for one in answer["journey"]]
        expect(page.locator("#filters button")).to_have_text(filters)
        return answer, posted.value.request.post_data_json

    page.goto(f"{marked_up.url}/shop")
    first, _ = click(page.locator("#products .tile").first)
    second, sent = click(page.locator("#groups .tile").first)
    assert second["journey"] != first["journey"] and sent["recommendation_id"] == first["id"]

    with page.expect_response("**/events") as posted:
        page.get_by_role("button", name="Add to cart").click()
    complements = [MARKUP + one["item_id"] for one in posted.value.json()["complements"][:5]]
    expect(page.locator("#complements h3")).to_have_text("Goes with your cart")
    expect(page.locator("#complements b")).to_have_text(complements)

    page.locator("#filters button", has_text="category").first.click()
    expect(page.locator("#products .tile")).to_have_count(60)
    assert page.locator("main img").count() == 0
    page.goto(page.locator("#behind").evaluate("link => link.href"))
    expect(page.locator("#clicks .badge")).to_have_text(["offered"])


def test_the_dashboard_asks_for_the_token(page, serve):
    client = serve({"http_token": "s3cret"})
    client.post(event("s", 1), authorization="Bearer s3cret")
    page.goto(f"{client.url}/#{urlencode({'session': 's'})}")
    page.get_by_label("Token").fill("s3cret")
    page.keyboard.press("Enter")
    expect(page.locator("#clicks li")).to_have_count(1)


def test_the_openapi_page_works_with_no_outside_assets(page, serve):
    page.goto(f"{serve().url}/docs")
    page.get_by_text("/events").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/events") as posted:
        page.get_by_role("button", name="Execute").click()
    assert posted.value.json()["sequence"] == 1


def test_another_sites_page_cannot_post_events(page, serve):
    client, other = serve(), serve()
    page.goto(f"{other.url}/healthz")
    with page.expect_response("**/events") as posted:
        page.evaluate(
            """([action, event]) => {
                const form = document.createElement("form");
                Object.assign(form, {action, method: "post", enctype: "text/plain"});
                const name = JSON.stringify(event).slice(0, -1) + ',"x":"';
                form.append(Object.assign(document.createElement("input"), {name, value: '"}'}));
                document.body.append(form);
                form.submit();
            }""",
            [f"{client.url}/events", event("s", 1)],
        )
    assert posted.value.status == 403 and client.latest("s").status == 404


def test_the_dashboard_forgets_a_deleted_session(page, serve):
    (client := serve()).post(event("forget-me", 1))
    page.goto(client.url)
    expect(page.locator("#shown")).to_have_text("forget-me")
    client.delete("sessions", "forget-me")
    expect(page.locator("body")).not_to_contain_text("forget-me")
    assert "forget-me" not in page.url


def test_the_dashboard_says_how_fresh_the_counts_are(page, serve):
    page.goto((client := serve()).url)
    expect(page.locator("#learning")).to_have_text("Learning0lessons so far")
    for sent in shoppers(range(5)):
        client.post(sent)
    expect(page.locator("#learning")).to_contain_text("20lessons, the last ")
    page.goto(serve(FROZEN).url)
    expect(page.locator("#learning b")).to_have_text("Off")
