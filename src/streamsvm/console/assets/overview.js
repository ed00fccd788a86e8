// The table of a fleet's assets.

import { $, h, keyed, renew, say } from "dom";

const AT_ONCE = 100;
let most = AT_ONCE;

export function showOverview(view, live) {
  const again = () => showOverview(view, live);
  const [by, ...figures] = view.headings;
  const wanted = $("find").value.trim().toLowerCase();
  const found = view.assets.filter(([key]) => key.toLowerCase().includes(wanted));
  $("no-assets").hidden = found.length > 0 || !wanted;
  const timed = Boolean(live) || view.assets.some((asset) => asset[7]);
  const heading = (text, kind) => h("th", { class: kind, scope: "col" }, text);
  renew($("assets").tHead.rows[0], [
    ...[by, "State", "What happened"].map((text) => heading(text, "text")),
    ...[...figures, ...(timed ? ["Last row"] : [])].map((text) => heading(text, null)),
  ]);
  keyed($("assets").tBodies[0], found.slice(0, most), ([key]) => key, () => {
    const row = h("tr");
    return { node: row, update: (asset) => renew(row, cells(asset, figures, timed, live)) };
  });
  const left = found.length - most;
  say($("more-assets"), `Show more (${left.toLocaleString("en")} left)`);
  $("more-assets").hidden = left <= 0;
  $("more-assets").onclick = () => { most *= 5; again(); };
  $("find").oninput = again;
  $("fleet").hidden = false;
}

function cells([key, link, state, tone, text, values, acceptable, lastTime, came], headings, timed, live) {
  const href = live ? live.link(key) : link, name = key || "(blank)";
  const button = acceptable && live?.accept ? h("button", { click: () => live.accept(key), "aria-label": `Accept ${name}` }, "Accept") : null;
  return [
    h("th", { class: "text", scope: "row" }, href ? h("a", { href }, name) : name),
    h("td", { class: "text" }, h("b", { class: `state ${tone}` }, state), button),
    h("td", { class: `wrap ${tone === "good" ? "note" : ""}` }, text),
    ...values.map((value, column) => h("td", { "data-name": headings[column] }, value)),
    ...(timed ? [h("td", { "data-name": "Last row", title: lastTime || null }, came && live ? live.age(came) : lastTime)] : []),
  ];
}
