// Keep a live page in step with its run.

import { $, say } from "dom";

const EVERY = 700; // milliseconds between questions, or more if answers are slow
const MOST_SHARE = 0.1, SLOW = 5000, PATIENCE = 60_000;

const asked = new URLSearchParams(location.search);

function address(path, more = {}) {
  const given = Object.entries(more).filter(([, value]) => value !== null);
  return `${path}?${new URLSearchParams([["token", asked.get("token")], ...given])}`;
}

/** Say how long before `now` something came, in seconds on the server's clock. */
function age(came, now) {
  const seconds = Math.max(now - came, 0);
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

function complain(text) {
  say($("problem"), text);
  $("problem").hidden = !text;
}

async function accept(key) {
  const subject = key ? ` of ${key}` : "";
  if (!confirm(`Accept the present readings${subject} as normal? The open alarms end, and such readings no longer alarm.`)) return;
  const reply = await fetch(address("accept", { key }), { method: "POST" }).catch(() => null);
  complain(reply?.ok ? "" : `Nothing was accepted. ${reply ? await reply.text() : "The run does not answer."}`);
}

function tell(text, tone) {
  say($("feed"), text);
  Object.assign($("feed"), { hidden: false, className: tone });
}

export async function follow(show) {
  let seen = null, view = null;
  for (;;) {
    const start = performance.now();
    const slow = setTimeout(tell, SLOW, "Waiting for the run to answer", "");
    const reply = await fetch(address("view", { key: asked.get("key"), seen }), { signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
    const run = reply?.ok ? await reply.json().catch(() => null) : null;
    clearTimeout(slow);
    const waited = run?.view?.assets ? performance.now() - start : 0;
    if (run) {
      const last = run.came ? `last row ${age(run.came, run.now)}` : "no row since the start";
      tell(run.ended ? "The run has ended" : `Live: ${last}`, run.ended || !run.came ? "" : "good");
      [seen, view] = [run.stamp, run.view ?? view];
      const live = {
        link: (key) => address("./", { key }),
        back: run.keyed ? address("./") : null,
        age: (came) => age(came, run.now),
        accept: run.ended ? null : accept,
      };
      if (view) show(view, live);
      else if (asked.has("key")) say($("subject"), `${asked.get("key")} has had no row`);
    } else {
      tell(reply?.status === 403 ? await reply.text() : "The run does not answer, so this page is out of date", "bad");
    }
    await new Promise((resume) => setTimeout(resume, Math.max(EVERY, waited / MOST_SHARE - waited)));
  }
}
