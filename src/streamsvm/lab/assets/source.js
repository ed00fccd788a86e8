// Where frames come from: the server, or the recording inside an exported page.
import { h, pageData } from "dom";

export const { scenes, live } = pageData();

async function post(path, { scene, parameters, steps }) {
  const body = JSON.stringify({ scene: scene.key, parameters, steps });
  const response = await fetch(path + location.search, { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => {
    throw new Error("The Lab's server does not answer. Start `streamsvm lab` again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function frameOf(state) {
  return live ? (await post("frame", state)).json() : state.scene.frames[state.steps.length];
}

/** The step that comes next in the scene's stream or recording, if there is one. */
export function nextStep({ scene, steps }) {
  if (!live) return scene.recordedSteps[steps.length];
  const row = (steps.findLast((step) => "row" in step)?.row ?? -1) + 1;
  return row < scene.streamRows ? { row } : undefined;
}

export async function download(state) {
  const href = URL.createObjectURL(await (await post("export", state)).blob());
  h("a", { href, download: "streamsvm-lab.html" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
