// The Lab. A state is a scene, parameters and steps; each model keeps its own history of states.
import { showParameters, typed } from "controls";
import { $, h } from "dom";
import { download, frameOf, live, nextStep, scenes } from "source";
import * as svdd from "svdd";
import * as svr from "svr";

const VIEWS = { svdd, svr };
const STREAM_MS = 220, MOST_UNDONE = 500;
const opening = (scene) => ({ scene, parameters: scene.parameters, steps: scene.steps });
const scenesOf = (name) => scenes.filter((scene) => scene.model === name);
const histories = { svdd: [opening(scenesOf("svdd")[0])], svr: [opening(scenesOf("svr")[0])] };
let model = scenes[0].model, shown = null, playing = false, queue = Promise.resolve();

const present = () => histories[model].at(-1);
const withStep = (state, step) => step && { ...state, steps: [...state.steps, step] };

/** Run changes one at a time. A change returns the history that it wants; a refused one changes nothing. */
function act(change, name = null) {
  queue = queue.then(async () => {
    try {
      const history = change(histories[name ?? model]);
      if (!history?.at(-1)) return;
      const frame = await frameOf(history.at(-1));
      model = name ?? model;
      histories[model] = history;
      render(frame);
      report(null);
    } catch (error) {
      report(error);
      document.activeElement.blur();
      showParameters(present().parameters, live, setParameter);
    } finally {
      document.body.dataset.frames = Number(document.body.dataset.frames ?? 0) + 1;
    }
  });
  return queue;
}

const go = (next) => act((history) => [...history.slice(-MOST_UNDONE), next(history.at(-1))]);
const take = (step) => go((state) => withStep(state, step));
const setParameter = (name, value) => go((state) => ({ ...state, parameters: { ...state.parameters, [name]: value } }));

function report(error) {
  $("problem").hidden = !error;
  $("problem").textContent = error?.message ?? "";
  if (error) setPlaying(false);
}

function undone(history) {
  const { scene, steps } = history.at(-1);
  if (history.length > 1) return history.slice(0, -1);
  const earlier = live ? steps.length > 0 : scene.frames[steps.length - 1];
  return earlier ? [{ ...history[0], steps: steps.slice(0, -1) }] : null;
}

/** The next row of the stream. A scene without one hands over to a scene that has one. */
function streamed(state) {
  if (state.scene.streamRows || !live) return withStep(state, nextStep(state));
  return opening(scenesOf(model).find((scene) => scene.streamRows));
}

function setPlaying(on) {
  playing = on && {};
  $("play").textContent = on ? "Pause" : "Play stream";
  document.body.classList.toggle("rushing", on);
}

async function play() {
  setPlaying(!playing);
  for (const run = playing; run && playing === run; ) {
    await Promise.all([go(streamed), new Promise((resolve) => setTimeout(resolve, STREAM_MS))]);
    if (playing === run && !streamed(present())) setPlaying(false);
  }
}

function render(frame) {
  const state = present(), { scene } = state, view = VIEWS[model];
  if (scene !== shown?.scene) showScene(scene, view);
  shown = { scene, frame };
  showParameters(state.parameters, live, setParameter);
  $("undo").disabled = !undone(histories[model]);
  $("play").disabled = $("step").disabled = !streamed(state);
  $("add").disabled = !live && !(scene.suggestion && nextStep(state));
  $("forget").disabled = $("which").disabled = !frame.stored.length;
  showChoices(frame.stored, (id) => view.nameOf(id, frame));
  const untouched = state.parameters === scene.parameters && state.steps.length === scene.steps.length && state.steps.at(-1) === scene.steps.at(-1);
  $("story").classList.toggle("past", !untouched && !scene.lasting);
  view.show(scene, frame, untouched && !scene.lasting);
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

function showScene(scene, view) {
  for (const name of Object.keys(VIEWS)) $(name).hidden = name !== model;
  for (const tab of document.querySelectorAll("[data-model]")) tab.setAttribute("aria-pressed", tab.dataset.model === model);
  $("scene").replaceChildren(...scenesOf(model).map(({ key, title }) => h("option", { value: key, selected: key === scene.key }, title)));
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
  if (id !== undefined) return shown.frame.stored.includes(id) && take({ forget: id });
  if (!at || !shown.scene.planar) return;
  const point = event.target.classList.contains("ghost") ? shown.scene.suggestion : at;
  take(view.stepAt(...point));
}

for (const tab of document.querySelectorAll("[data-model]")) {
  tab.onclick = () => (setPlaying(false), act((history) => history, tab.dataset.model));
}
$("scene").onchange = ({ target: { value } }) => (setPlaying(false), go(() => opening(scenes.find(({ key }) => key === value))));
$("undo").onclick = () => (setPlaying(false), act(undone));
$("reset").onclick = () => (setPlaying(false), go(({ scene }) => opening(scene)));
$("step").onclick = () => (setPlaying(false), go(streamed));
$("play").onclick = play;
$("problem").onclick = () => report(null);
$("forget").onclick = () => take({ forget: Number($("which").value) });
$("export").onclick = () => download(present()).catch(report);
$("adding").onsubmit = (event) => {
  event.preventDefault();
  take(VIEWS[model].stepAt(typed($("add-x").value), typed($("add-y").value)));
};
if (live) for (const view of Object.values(VIEWS)) view.chart.root.onclick = (event) => clicked(view, event);
document.body.classList.toggle("editable", live);
$("export").hidden = $("forgetting").hidden = $("add-x").disabled = $("add-y").disabled = !live;
$("recorded").hidden = live;
act((history) => history);
