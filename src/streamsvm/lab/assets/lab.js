// The Lab. Each scene has its own history, and the page shows the frame at the end of one.
import { addressed, lastSceneOf, sceneNamed, scenesOf, showAddress } from "address";
import { applyEdits, dropEdits, numberIn, report, showParameters } from "controls";
import { $, h, say } from "dom";
import { atOpening, extended, fresh, isFresh, prolonged, stateOf } from "history";
import { download, frameOf, live, nextAction, reset, resume, undone } from "source";
import * as svdd from "svdd";
import * as svr from "svr";

const VIEWS = { svdd, svr };
const STREAM_MS = 220;
let histories, scene, frame, playing = false, queue = Promise.resolve();

const historyOf = (some) => histories[some.key] ?? fresh(some);
const present = () => historyOf(scene);

/** Run tasks one at a time. A refused one changes nothing. */
function enqueue(task) {
  queue = queue.then(async () => {
    try {
      await task();
      report(frame.unsaved && new Error(frame.unsaved));
    } catch (error) {
      setPlaying(false);
      report(error);
    }
    if (scene) showControls();
    document.body.dataset.frames = Number(document.body.dataset.frames ?? 0) + 1;
  });
  return queue;
}

/** Run a task once what has been typed is in force. While that is refused, no task runs. */
function act(task) {
  return enqueue(async () => {
    await applyEdits(stateOf(scene, present()).parameters, (parameters) => commit(extended(present(), { parameters })));
    await task?.();
  });
}

/** Make this the scene's history, if there is one and the solver accepts it. */
async function commit(history) {
  if (!history) return;
  frame = await frameOf(scene, history, true);
  histories[scene.key] = history;
  showFrame();
}

async function open(next, chose) {
  if (next !== scene) {
    frame = await frameOf(next, historyOf(next));
    scene = next;
    dropEdits();
    showScene(VIEWS[scene.model]);
    showFrame();
  } else if (chose) return;
  showAddress(scene, chose);
}

const take = (step) => commit(extended(present(), { steps: [step] }));
const forget = (id) => frame.stored.includes(id) && take({ forget: id });

function stream(join = extended) {
  const action = nextAction(scene, present());
  if (!action) setPlaying(false);
  return commit(action && join(present(), action));
}

function setPlaying(on) {
  playing = on && {};
  $("play").textContent = on ? "Pause" : "Play stream";
  document.body.classList.toggle("rushing", on);
}

/** Rows that play without a break are one action. */
async function play() {
  setPlaying(!playing);
  let played;
  async function advance(run) {
    if (playing !== run) return;
    await stream(live && present() === played ? prolonged : extended);
    played = present();
  }
  for (const run = playing; run && playing === run; ) {
    await Promise.all([act(() => advance(run)), new Promise((resolve) => setTimeout(resolve, STREAM_MS))]);
  }
}

function showFrame() {
  const view = VIEWS[scene.model], untouched = atOpening(scene, present());
  $("forget").disabled = $("which").disabled = !frame.stored.length;
  showChoices(frame.stored, (id) => view.nameOf(id, frame));
  $("story").classList.toggle("past", !untouched && !scene.lasting);
  view.show(scene, frame, untouched && !scene.lasting);
}

function showControls() {
  const history = present(), more = nextAction(scene, history);
  showParameters(stateOf(scene, history).parameters, live, () => act());
  $("undo").disabled = !undone(history);
  $("play").disabled = $("step").disabled = !more;
  $("add").disabled = !live && !(scene.suggestion && more);
  scenesOf(scene.model).forEach((each, i) => {
    say($("scene").options[i], each.title + (live && !isFresh(each, historyOf(each)) ? " (edited)" : ""));
  });
  $("scene").value = scene.key;
}

/** List the stored points, touching only the options that change. */
function showChoices(stored, name) {
  const missing = new Set(stored), node = $("which");
  for (const option of [...node.options]) {
    const id = Number(option.value);
    if (!missing.has(id) || option.text !== name(id)) option.remove();
    else missing.delete(id);
  }
  for (const id of missing) node.add(h("option", { value: id }, name(id)), stored.indexOf(id));
}

function showScene(view) {
  const { model } = scene;
  for (const name of Object.keys(VIEWS)) $(name).hidden = name !== model;
  for (const tab of document.querySelectorAll("[data-model]")) tab.setAttribute("aria-pressed", tab.dataset.model === model);
  $("scene").replaceChildren(...scenesOf(model).map(({ key }) => h("option", { value: key })));
  const hint = !live ? "" : scene.planar ? " Click the plot to add a point, or a point to forget it." : " Click a point to forget it.";
  $("story").replaceChildren(h("p", {}, scene.story + hint), h("p", {}, `The scene has moved on. Reset brings back its opening.${hint}`));
  $("add").classList.toggle("primary", model === "svdd");
  $(model).querySelector("[data-editor]").append($("editing"));
  $("adding").hidden = !scene.planar || !(live || (scene.suggestion && model === "svdd"));
  [$("x-name").textContent, $("y-name").textContent] = view.axisNames(scene);
  [$("add-x").value, $("add-y").value] = scene.offered;
  $("which").replaceChildren();
  view.chart.show([]);
}

function clicked(view, event) {
  const id = view.chart.markerAt(event)?.id, at = view.chart.valueAt(event);
  if (id !== undefined) return act(() => forget(id));
  if (!at || !scene.planar) return;
  const point = event.target.classList.contains("ghost") ? scene.suggestion : at;
  act(() => take(view.stepAt(...point)));
}

/** The second click of a double click would undo or repeat the first. */
const single = (handler) => (event) => (event.detail > 1 ? event.preventDefault() : handler?.(event));
const pausing = (handler) => (event) => (setPlaying(false), handler(event));

for (const tab of document.querySelectorAll("[data-model]")) {
  tab.onclick = pausing(() => act(() => open(lastSceneOf(tab.dataset.model), true)));
}
$("scene").onchange = pausing(({ target: { value } }) => act(() => open(sceneNamed(value), true)));
onpopstate = pausing(() => enqueue(() => open(addressed(), false)));
onpageshow = ({ persisted }) => persisted && location.reload(); // the tab may have worked on in another page
$("undo").onclick = pausing(() => enqueue(() => dropEdits() || commit(undone(present()))));
$("reset").onclick = pausing(() => enqueue(() => (dropEdits(), commit(!atOpening(scene, present()) && reset(scene, present())))));
$("step").onclick = pausing(() => act(stream));
$("play").onclick = play;
$("export").onclick = pausing(() => act(() => download(histories, scene)));
$("forget").onclick = single(() => {
  const id = Number($("which").value);
  act(() => forget(id));
});
$("add").onclick = single();
$("adding").onsubmit = (event) => {
  event.preventDefault();
  const typed = [$("add-x"), $("add-y")].map((field) => [field, field.value]);
  act(() => (live ? take(VIEWS[scene.model].stepAt(...typed.map((entry) => numberIn(...entry, scene.largest)))) : stream()));
};
if (live) for (const view of Object.values(VIEWS)) view.chart.root.onclick = single((event) => clicked(view, event));
document.body.classList.toggle("editable", live);
$("export").hidden = $("forgetting").hidden = $("add-x").disabled = $("add-y").disabled = !live;
$("recorded").hidden = live;
enqueue(async () => {
  const saved = await resume(), titles = saved.damaged.map(({ title }) => `“${title}”`).join(", ");
  histories = saved.histories;
  await open(addressed(), false);
  if (titles) throw new Error(`The saved work in ${titles} cannot be read, and has been left out.`);
});
