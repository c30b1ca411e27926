// A page's lists of products: its results, its cart, and its complements or picks.

import { el, titleOf } from "./common.js";

const RESULTS_SHOWN = 24;

/** The sections for one event, which has an answer. */
export function listsOf({ answer, item_ids: shopsOrder, cart }, products) {
  const title = (itemId) => el("span", {}, titleOf(products.get(itemId), itemId));
  const score = (one) => el("small", {}, one.score.toFixed(2));
  const reasoned = (one) => [title(one.item_id), el("small", {}, one.explanation), score(one)];
  const ranked = (one, place) => [title(one.item_id), moved(shopsOrder.indexOf(one.item_id), place), score(one)];
  const more = answer.ranking?.length - RESULTS_SHOWN;
  return [
    answer.ranking && section("ranking", "Results, reordered", answer.ranking.slice(0, RESULTS_SHOWN).map(ranked),
      more > 0 && el("p.quiet", {}, `and ${more} more`)),
    answer.page === "results" && !answer.ranking && el("p.quiet", {}, "The search named no results to reorder."),
    cart && section("cart", "In the cart", cart.map((itemId) => [title(itemId)])),
    answer.complements && section("complements", cart ? "Goes with the cart" : "Goes with it", answer.complements.map(reasoned)),
    answer.picks && section("picks", "Picks", answer.picks.map(reasoned)),
  ].filter(Boolean);
}

function moved(from, to) {
  if (from === to) return el("small", {}, "as the shop had it");
  return el(from > to ? "small.up" : "small", {}, `${from > to ? "↑" : "↓"} from place ${from + 1}`);
}

function section(id, heading, rows, note) {
  return el("section", { id }, el("h2", {}, heading),
    rows.length ? el("ol.list", {}, rows.map((cells) => el("li", {}, cells))) : el("p.quiet", {}, "Nothing"), note);
}
