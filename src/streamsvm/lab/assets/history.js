// What has been done to one scene, as plain data: { opening, actions }.
// `opening` counts the scene's own steps. An action is { steps }, { parameters } or { reset: true }.

export const fresh = (scene) => ({ opening: scene.steps.length, actions: [] });
export const isFresh = (scene, { opening, actions }) => opening === scene.steps.length && !actions.length;
export const extended = (history, action) => ({ ...history, actions: [...history.actions, action] });
export const upTo = (history, count) => ({ ...history, actions: history.actions.slice(0, count) });

/** Whether the scene looks as it does when it opens. */
export const atOpening = (scene, history) => isFresh(scene, history) || Boolean(history.actions.at(-1)?.reset);

/** The parameters and the steps that a history comes to. */
export function stateOf(scene, { opening, actions }) {
  let parameters = scene.parameters, steps = scene.steps.slice(0, opening);
  for (const action of actions) {
    if (action.reset) [parameters, steps] = [scene.parameters, [...scene.steps]];
    parameters = { ...parameters, ...action.parameters };
    steps.push(...(action.steps ?? []));
  }
  return { parameters, steps };
}

/** Add steps to the last action, so that one Undo takes them all back. */
export function prolonged(history, { steps }) {
  return extended(upTo(history, -1), { steps: [...history.actions.at(-1).steps, ...steps] });
}
