// One asset: how it stands, its charts and its events.

import { $, h, keyed, renew, say } from "dom";
import { Timeline } from "timeline";

const AT_ONCE = 5;
let most = AT_ONCE, timeline = null, drawn = null;

const pairs = (all) => all.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);

export function showAsset(view, live) {
  const back = live ? live.back : view.back;
  Object.assign($("back"), { hidden: !back, href: back ?? "" });
  showState(view, live);
  if (view === drawn) return;
  drawn = view;
  for (const card of document.querySelectorAll("#timeline, .about")) card.hidden = false;
  timeline ??= new Timeline($("timeline"), true);
  timeline.show(view.axis, view.plots, view.width);
  if (view.events) showEvents(view);
  const [title, note, shares] = view.shares;
  say($("shares-title"), title);
  say($("shares-note"), note);
  renew($("shares"), shares.flatMap(([name, share]) => [
    h("dt", {}, name),
    h("dd", { class: "share" }, h("span", { class: "bar", style: `--share: ${share}` }), `${Math.round(100 * share)}%`),
  ]));
  renew($("facts"), pairs(view.facts));
}

function showState({ now, key }, live) {
  Object.assign($("now"), { hidden: false, className: `card ${now.tone}` });
  Object.assign($("state"), { className: `state ${now.tone}` });
  say($("state"), now.state);
  say($("sentence"), now.text);
  Object.assign($("accept"), { hidden: !(now.acceptable && live?.accept), onclick: () => live.accept(key) });
}

function showEvents(view) {
  $("log").hidden = false;
  const events = $("order").value === "worst" ? view.events : view.events.toSorted((a, b) => b.end - a.end);
  keyed($("events"), events.slice(0, most), (event) => event.id, eventCard);
  const [kept, all] = [events.length, view.event_count].map((count) => count.toLocaleString("en"));
  const some = events.length < view.event_count ? `The worst and the newest ${kept} of ${all}.` : "";
  say($("log-note"), events.length ? some : "There were none.");
  say($("more-events"), `Show more (${events.length - most} left)`);
  $("more-events").hidden = events.length <= most;
  $("more-events").onclick = () => { most += 2 * AT_ONCE; showEvents(view); };
  Object.assign($("order"), { hidden: events.length < 2, onchange: () => showEvents(view) });
}

function eventCard() {
  const head = h("header"), facts = h("dl", { class: "facts" }), charts = h("div", { class: "sensors" });
  const own = new Timeline(charts, false), locate = h("button", {}, "Show in the run");
  let last = null;
  function update(event) {
    const content = JSON.stringify(event);
    if (content === last) return;
    last = content;
    renew(head, [
      h("b", { class: `state ${event.tone}` }, event.open ? `${event.kind}, open` : event.kind),
      h("p", { class: "sentence" }, event.sentence),
    ]);
    renew(facts, event.facts.map((pair) => h("div", {}, pairs([pair]))));
    Object.assign(locate, { hidden: !event.rows, onclick: () => timeline.showRows(...event.rows) });
    if (event.plots.length) own.show(event.axis, event.plots);
  }
  return { node: h("li", {}, head, h("div", { class: "beside" }, facts, locate), charts), update, drop: () => own.drop() };
}
