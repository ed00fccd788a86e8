// Where frames and histories come from: the server, or the recording inside an exported page.
import { h, pageData } from "dom";
import { extended, fresh, isFresh, stateOf, upTo } from "history";

export const { scenes, live, opensOn } = pageData();

const MARKS = "streamsvm-lab"; // random names of this tab's saved work; they tell a reader nothing
const STOPPED = "The Lab's server does not answer.";
const RESTARTED = "The Lab has been restarted, perhaps with another file, so this tab shows the earlier data and cannot go on.";
const REMEDY = "Your work comes back at the new address that streamsvm lab prints, whenever it runs with the same data.";
let page;

async function post(path, request) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(path + location.search, options).catch(() => null);
  if (!response || response.status === 403) throw new Error(`${response ? RESTARTED : STOPPED} ${REMEDY}`);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** The histories to start from, by the scene's key, and the scenes whose saved work does not replay. */
export async function resume() {
  const histories = {}, damaged = [];
  for (const scene of scenes) if (scene.own) histories[scene.key] = scene.recorded;
  if (!live) return { histories, damaged };
  const saved = await (await post("work", JSON.parse(sessionStorage.getItem(MARKS) ?? "{}"))).json();
  sessionStorage.setItem(MARKS, JSON.stringify(saved.marks));
  page = saved.page;
  for (const scene of scenes.filter(({ key }) => key in saved.histories)) {
    try {
      const history = JSON.parse(saved.histories[scene.key]);
      await frameOf(scene, history);
      histories[scene.key] = history;
    } catch {
      damaged.push(scene);
    }
  }
  return { histories, damaged };
}

/** The frame at the end of a history. With `saving`, the server also keeps a history that it accepts. */
export async function frameOf(scene, history, saving = false) {
  if (!live) return scene.frames[history.actions.length];
  const request = { scene: scene.key, ...stateOf(scene, history), ...(saving && { page, history }) };
  return (await post("frame", request)).json();
}

/** The action that comes next in the scene's stream or recording, if there is one. */
export function nextAction(scene, history) {
  if (!live) return scene.recorded.actions[history.actions.length];
  const row = (stateOf(scene, history).steps.findLast((step) => "row" in step)?.row ?? -1) + 1;
  return row < scene.streamRows ? { steps: [{ row }] } : undefined;
}

/** The history one action earlier. Before the first, a live scene gives up its own steps one by one. */
export function undone(history) {
  if (history.actions.length) return upTo(history, -1);
  return live && history.opening ? { ...history, opening: history.opening - 1 } : undefined;
}

export const reset = (scene, history) => (live ? extended(history, { reset: true }) : upTo(history, 0));

async function recordingOf(scene, history) {
  const frames = [];
  for (let count = 0; count <= history.actions.length; count++) frames.push(await frameOf(scene, upTo(history, count)));
  const story = "What was done before this export. Undo and Step move through it.";
  const named = { key: `${scene.key}-yours`, title: `Your work: ${scene.title}`, story, lasting: true, suggestion: null };
  return { ...scene, ...named, own: true, recorded: history, frames };
}

/** Download the recorded page, with a scene added for each history. It opens on the scene in view. */
export async function download(histories, inView) {
  const recorded = new DOMParser().parseFromString(await (await post("export", {})).text(), "text/html");
  const slot = recorded.getElementById("data"), data = JSON.parse(slot.textContent), own = [];
  data.opensOn = inView.key;
  for (const scene of scenes) {
    const history = histories[scene.key] ?? fresh(scene);
    if (isFresh(scene, history)) continue;
    own.push(await recordingOf(scene, history));
    if (scene === inView) data.opensOn = own.at(-1).key;
  }
  slot.textContent = JSON.stringify({ ...data, scenes: [...own, ...data.scenes] }).replaceAll("<", "\\u003c");
  const href = URL.createObjectURL(new Blob(["<!doctype html>\n", recorded.documentElement.outerHTML], { type: "text/html" }));
  h("a", { href, download: "streamsvm-lab.html" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
