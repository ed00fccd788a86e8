// A run's page: the view that it holds or, if it is live, each one that its server gives.

import { showAsset } from "asset";
import { $, h, pageData, renew, say } from "dom";
import { follow } from "follow";
import { showOverview } from "overview";

function show(view, live = null) {
  say($("subject"), view.subject);
  document.title = `${document.querySelector("h1 span").textContent}: ${view.subject}`;
  renew($("figures"), view.figures.map(([name, value, note, tone]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value), h("dd", { class: `note ${tone}` }, note))));
  $("page").hidden = false;
  (view.assets ? showOverview : showAsset)(view, live);
  document.body.dataset.frames = Number(document.body.dataset.frames ?? 0) + 1;
}

const held = pageData();
if (held) show(held);
else follow(show);
