// The storefront. Each click is one POST to /events, and the answer is all that it shows.

import { $, ask, el, titleOf } from "./common.js";
import { drawing } from "./drawings.js";

const SHOWN = 48;
const products = new Map((await ask("api/products")).map((product) => [product.item_id, product]));
// The catalogue comes aisle by aisle; a shop window mixes them.
const shelf = [...products.values()].map((product, index) => [(index * 0.618034) % 1, product])
  .sort(([a], [b]) => a - b).map(([, product]) => product);
const session = `you-${Math.random().toString(36).slice(2, 8)}`;
let applied = [], latest = null, clicks = 0;

const first = (product, name) => product.attributes[name]?.[0];
const nameOf = (filter) => [el("small", {}, filter.label ?? filter.attribute), " ", filter.text];
const fits = (product, { attribute, value, min, max }) => (product.attributes[attribute] ?? []).some((own) =>
  typeof own === "number" ? own >= (min ?? -Infinity) && own < (max ?? Infinity) : own === value);

async function send(type, product, recommendationId) {
  const event = { session_id: session, event_id: `c${++clicks}`, timestamp: Date.now(), type, item_id: product.item_id };
  try {
    const answer = await ask("events", { ...event, recommendation_id: recommendationId });
    $("#failure").hidden = true;
    return answer;
  } catch (error) {
    Object.assign($("#failure"), { hidden: false, textContent: `The recommender did not answer: ${error.message}` });
    return null;
  }
}

async function view(product, recommendationId) {
  const started = performance.now();
  const answer = await send("view", product, recommendationId);
  if (!answer || answer.sequence < latest?.sequence) return;
  latest = answer;
  $("#timing").textContent = `answered in ${Math.ceil(performance.now() - started)} ms`;
  const onclick = async ({ target }) => {
    Object.assign(target, { disabled: true, textContent: "In the cart" });
    const cart = await send("cart", product);
    if (cart && latest === answer) showComplements("Goes with your cart", cart);
  };
  $("#pivot").className = "";
  $("#pivot").replaceChildren(drawing(product), el("div", {},
    el("h2", {}, titleOf(product, product.item_id)),
    el("p.quiet", {}, ["brand", "color", "material"].map((name) => first(product, name)).join(" · ")),
    el("div.row", {}, el("b", {}, `€${first(product, "price")}`), el("button.primary", { onclick }, "Add to cart"))));
  $("#groups").replaceChildren(...answer.groups.map((group) => el("section", {},
    el("h3", {}, group.explanation),
    el("div.tiles", {}, group.items.map((item) => tile(products.get(item.item_id), answer.id))))));
  showComplements("Goes with it", answer);
  $("aside").scrollTop = 0;
  showShelf();
}

function showComplements(heading, { id, complements }) {
  $("#complements").hidden = !complements.length;
  $("#complements").replaceChildren(el("h3", {}, heading), el("div.tiles", {},
    complements.slice(0, 5).map((one) => tile(products.get(one.item_id), id, one.explanation))));
}

function tile(product, recommendationId, reason) {
  const title = titleOf(product, product.item_id);
  return el("button.tile", { title: reason ?? title, onclick: () => view(product, recommendationId) }, drawing(product),
    el("b", {}, title), el("small", {}, `€${first(product, "price")} · ${first(product, "brand")}`));
}

function showShelf() {
  const apply = (filters) => () => {
    applied = filters;
    showShelf();
  };
  const others = (filter) => applied.filter((other) => other.attribute !== filter.attribute);
  const found = shelf.filter((product) => applied.every((filter) => fits(product, filter)));
  if (latest) {
    $("#filters").replaceChildren(...latest.journey.map((filter) =>
      el("button.chip", { onclick: apply([...others(filter), filter]) }, nameOf(filter))));
  }
  $("#applied").replaceChildren(el("span.quiet", {}, `${found.length} product${found.length === 1 ? "" : "s"}`),
    ...applied.map((filter) => el("button.chip.good", { onclick: apply(others(filter)), title: "Remove" }, nameOf(filter), " ×")));
  $("#products").replaceChildren(...found.slice(0, applied.length ? undefined : SHOWN).map((product) => tile(product)));
}

$("#behind").href = `./#${new URLSearchParams({ session })}`;
$("#restart").onclick = () => location.reload();
showShelf();
