// The strip of figures, and the choice of a session.

import { $, ask, el, percent } from "./common.js";
import { showSession } from "./session.js";

const count = new Intl.NumberFormat("en").format;
const chosen = () => new URLSearchParams(location.hash.slice(1)).get("session");
const choose = (session) => (location.hash = new URLSearchParams({ session }));

function age(time) {
  const minutes = (Date.now() - new Date(time)) / 60000;
  const [size, unit] =
    minutes > 2880 ? [1440, "day"] : minutes > 120 ? [60, "hour"] : minutes > 1 ? [1, "minute"] : [1 / 60, "second"];
  return minutes < 5 / 60 ? "just now" : new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
}

function sparkline(rates) {
  const most = Math.max(1, ...rates);
  const bars = [...Array(30).fill(0), ...rates].slice(-30).map((rate) => {
    const bar = el("i", {});
    bar.style.height = percent(rate / most);
    return bar;
  });
  return el("span.spark", { ariaHidden: true }, bars);
}

/** The figure and its note. */
function freshness(learning) {
  if (!learning) return ["Off", "the counts are the model's"];
  if (learning.refusal) return ["Stopped", "Kafka refuses the lessons topic"];
  const { lessons, seconds_since_last: since, seconds_behind: behind } = learning;
  if (behind > 10) return [count(lessons), `lessons, complete until ${age(Date.now() - behind * 1000)}`];
  return [count(lessons), since === null ? "lessons so far" : `lessons, the last ${age(Date.now() - since * 1000)}`];
}

function showStrip(status) {
  const minute = (name) => status.totals[name] - status.a_minute_ago[name];
  const share = (part, whole) => (minute(whole) ? percent(minute(part) / minute(whole)) : "–");
  const latest = status.rates.slice(-3);
  const rate = latest.reduce((sum, one) => sum + one / latest.length, 0);
  const figure = (id, name, value, note, ...beside) =>
    el("div", { id }, el("h2", {}, name), el("div.row", {}, el("b", {}, value), beside), el("small", {}, note));
  $("#strip").replaceChildren(
    figure("throughput", "Throughput", count(Math.round(rate)), "events a second", sparkline(status.rates)),
    figure("lag", "Lag", count(status.lag), "events waiting"),
    figure("dead-letters", "Dead letters", count(status.dead_letters), `${status.kafka ? "set aside" : "refused"} since the start`),
    figure("fallbacks", "Fallbacks", share("fallbacks", "views"), "of views, on unknown products"),
    figure("hit-rate", "Live hit rate", share("hits", "followed"), `of ${count(minute("followed"))} next views had been offered`),
    figure("learning", "Learning", ...freshness(status.learning)),
  );
}

function showState(text, good) {
  Object.assign($("#ready"), { textContent: text, className: good ? "badge good" : "badge bad" });
}

async function refresh() {
  try {
    const status = await ask("api/status");
    showState(status.ready ? "Ready" : "Not ready", status.ready);
    $("#model").textContent = `Model ${status.model.version}, trained ${age(status.model.created)}`;
    Object.assign($("#refusal"), { hidden: !status.refusal, textContent: `A change was refused. ${status.refusal}` });
    Object.assign($("#unmatched"), { hidden: !status.unmatched_rules.length, textContent: status.unmatched_rules.join(" ") });
    showStrip(status);
    // The list holds still under the pointer and the keyboard.
    if (!$("#recent").matches(":hover, :has(:focus-visible)")) {
      $("#recent").replaceChildren(...status.sessions.map((id) => el("button.chip", { onclick: () => choose(id) }, id)));
    }
    if (chosen()) await showSession(chosen());
    else if (status.sessions.length) choose(status.sessions.at(-1));
  } catch (error) {
    showState(error.status === 401 ? "Needs a token" : "No answer", false);
  }
  setTimeout(refresh, document.hidden ? 10000 : 1000);
}

$("#find").onsubmit = (event) => {
  event.preventDefault();
  choose($("#session").value.trim());
};
window.onhashchange = () => chosen() && showSession(chosen());
refresh();
