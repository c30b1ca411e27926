// One session: its events, and the page that answered the chosen one.

import { $, ask, byId, el, percent, titleOf } from "./common.js";
import { listsOf } from "./lists.js";

const VERBS = {
  visit: "Visited", search: "Searched", view: "Viewed", cart: "Put in the cart", cart_remove: "Took out of the cart", purchase: "Bought",
};
const MOST_COLUMNS = 6;
let wanted, shown, picked, products;

export async function showSession(id) {
  if (id !== wanted) picked = shown = undefined;
  wanted = id;
  const session = await ask(`api/session?${new URLSearchParams({ id })}`).catch((error) => ({ error }));
  if (id !== wanted) return;
  $("#story").hidden = Boolean(session.error);
  if (shown && session.error?.status === 404) {
    // It was deleted or has expired, so the page keeps nothing of it either.
    wanted = shown = undefined;
    $("#shown").textContent = $("#notice").textContent = $("#session").value = "";
    return history.replaceState(null, "", location.pathname);
  }
  Object.assign($("#notice"), { hidden: !session.error, textContent: `${id}: ${session.error?.message}` });
  const text = JSON.stringify(session);
  if (session.error || text === shown) return;
  [shown, products] = [text, byId(session.products)];
  $("#shown").textContent = id;
  showClicks(session.events);
}

function showClicks(events) {
  const pages = events.filter((event) => event.answer), views = pages.filter((event) => event.type === "view");
  const current = pages.find((event) => event.sequence === picked) ?? pages.at(-1);
  const offered = (event) => views[views.indexOf(event) - 1]?.answer.groups
    .some((group) => group.items.some((item) => item.item_id === event.item_id));
  $("#clicks").replaceChildren(...events.map((event) => {
    const [subject, details] = described(event);
    const onclick = () => {
      picked = event.sequence;
      showClicks(events);
    };
    return el("li", {}, el("button.click", { onclick, disabled: !event.answer, ariaCurrent: event === current },
      el("small", {}, `${VERBS[event.type]} at ${new Date(event.timestamp).toLocaleTimeString("en-GB")}`,
        offered(event) && el("span.badge.good", { title: "The view before had it among its alternatives" }, "offered"),
        event.answer?.fallback && el("span.badge.bad", {}, `fallback: ${event.answer.fallback}`)),
      el("b", {}, subject),
      el("small", {}, details.slice(0, 120)),
    ));
  }));
  const answer = current?.answer ?? { journey: [], decision: [], groups: [] };
  $("#filters").replaceChildren(filters("For the next view", answer.journey), filters("For the purchase", answer.decision));
  $("#alternatives").hidden = answer.page !== "product";
  $("#groups").replaceChildren(...answer.groups.map((group, index) => groupOf(answer, group, index === 0)));
  $("#lists").replaceChildren(...(current ? listsOf(current, products) : []));
}

/** What an event was about, and a line of details. */
function described({ type, item_id: itemId, item_ids: results, filters: applied }) {
  if (type === "visit") return ["The home page", ""];
  if (type === "search" && !applied) return ["An earlier search", "Its filters and results are no longer kept"];
  if (type === "search") {
    const count = results ? `${results.length} result${results.length === 1 ? "" : "s"}` : "Results";
    return [count, applied.map(([attribute, value]) => `${attribute}: ${value}`).join(" · ") || "No filters"];
  }
  const product = products.get(itemId);
  return [titleOf(product, itemId), Object.values(product?.attributes ?? {}).flat().slice(0, 6).join(" · ")];
}

function filled(element, share) {
  element.style.setProperty("--share", share);
  return element;
}

function filters(heading, refinements) {
  const most = Math.max(1e-9, ...refinements.map((one) => one.score));
  return el("div", {}, el("h3", {}, heading), refinements.length ? refinements.map((one) =>
    filled(el("div.filter", {},
      el("small", {}, one.label ?? one.attribute), el("span", {}, one.text), el("small", {}, one.score.toFixed(2)),
    ), one.score / most)) : el("p.quiet", {}, "None"));
}

function groupOf(answer, group, open) {
  const titles = group.items.map((item) => titleOf(products.get(item.item_id), item.item_id));
  const body = el("div.scroll", {});
  const ontoggle = async ({ target }) => {
    if (!target.open || body.firstChild) return;
    const query = [["session", answer.session_id], ["pivot", answer.pivot], ...group.items.map((item) => ["item", item.item_id])];
    const shares = await ask(`api/importances?${new URLSearchParams(query)}`).catch(() => ({}));
    body.replaceChildren(importances(group, titles, byId(shares)));
  };
  return el("details", { open, ontoggle },
    el("summary", {}, el("b", {}, group.explanation), el("small", {}, titles.join(" · "))), body);
}

function importances(group, titles, shares) {
  const rows = group.items.map((item) => byId(shares.get(item.item_id) ?? {}));
  const weight = (name) => (name === group.attribute ? Infinity : rows.reduce((sum, row) => sum + (row.get(name) ?? 0), 0));
  const names = [...new Set(rows.flatMap((row) => [...row.keys()]))].sort((a, b) => weight(b) - weight(a)).slice(0, MOST_COLUMNS);
  const most = Math.max(1e-9, ...rows.flatMap((row) => [...row.values()]));
  return el("table", {},
    names.length > 0 && el("caption", {}, "How much each attribute matters, against the viewed product"),
    el("tr", {}, el("th", {}), names.map((name) => el(name === group.attribute ? "th.heads" : "th", {}, name))),
    rows.map((row, index) => el("tr", {},
      el("th", { scope: "row" }, titles[index], el("small", {}, group.items[index].text)),
      names.map((name) => filled(el("td", {}, percent(row.get(name) ?? 0)), (row.get(name) ?? 0) / most)))),
  );
}
