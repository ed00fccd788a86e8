// The address names the view and the scene, as in #svr/empty.
import { opensOn, scenes } from "source";

const latest = { ...history.state }; // the key of each view's last scene, which outlasts a reload
const fragment = ({ key }) => `#${key.replace("-", "/")}`;

export const sceneNamed = (key) => scenes.find((scene) => scene.key === key);
export const scenesOf = (model) => scenes.filter((scene) => scene.model === model);
export const lastSceneOf = (model) => sceneNamed(latest[model]) ?? scenesOf(model)[0];
export const addressed = () => scenes.find((scene) => fragment(scene) === location.hash) ?? sceneNamed(opensOn) ?? scenes[0];

/** Name the scene in the address. Back returns from one that the user `chose`. */
export function showAddress(scene, chose) {
  latest[scene.model] = scene.key;
  history[chose ? "pushState" : "replaceState"](latest, "", fragment(scene));
}
