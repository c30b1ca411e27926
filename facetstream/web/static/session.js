// One session: its clicks, and the filters, groups and importances that followed the chosen one.

import { $, ask, byId, el, percent, titleOf } from "./common.js";

const VERBS = { view: "Viewed", cart: "Put in the cart", purchase: "Bought", search: "Searched" };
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
  const views = events.filter((event) => event.answer);
  const current = views.find((event) => event.sequence === picked) ?? views.at(-1);
  const offered = (event) => views[views.indexOf(event) - 1]?.answer.groups
    .some((group) => group.items.some((item) => item.item_id === event.item_id));
  $("#clicks").replaceChildren(...events.map((event) => {
    const product = products.get(event.item_id);
    const onclick = () => {
      picked = event.sequence;
      showClicks(events);
    };
    return el("li", {}, el("button.click", { onclick, disabled: !event.answer, ariaCurrent: event === current },
      el("small", {}, `${VERBS[event.type]} at ${new Date(event.timestamp).toLocaleTimeString("en-GB")}`,
        offered(event) && el("span.badge.good", { title: "The view before had it among its alternatives" }, "offered"),
        event.answer?.fallback && el("span.badge.bad", {}, `fallback: ${event.answer.fallback}`)),
      el("b", {}, titleOf(product, event.item_id)),
      el("small", {}, Object.values(product?.attributes ?? {}).flat().slice(0, 6).join(" · ").slice(0, 120)),
    ));
  }));
  const answer = current?.answer ?? { journey: [], decision: [], groups: [] };
  $("#filters").replaceChildren(filters("For the next view", answer.journey), filters("For the purchase", answer.decision));
  $("#groups").replaceChildren(...answer.groups.map((group, index) => groupOf(answer, group, index === 0)));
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
