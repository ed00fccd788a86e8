// What both views say of a row: its number, its time, and whether it is the chosen one.
import { wholeTicks } from "chart";
import { $, say } from "dom";

/** A name, followed by the row's time if it has one. */
export const dated = (name, { times }, id) => (times[id] ? `${name} (${times[id]})` : name);

/** The axis of a plot whose rows stand in order of arrival, each at its id. */
export function arrivalAxis({ labels, times }) {
  const timed = Object.keys(times).length > 0, words = timed ? times : labels;
  const xTicks = (range, count) => wholeTicks(range, count).flatMap(([id]) => (words[id] ? [[id, words[id]]] : []));
  return { xName: timed ? "Time, row by row" : "Row", xTicks };
}

/** Ring the row that is chosen beside Forget, and spell out what a pointer over it would show. */
export function showChosen(...charts) {
  const id = $("forgetting").hidden ? null : Number.parseInt($("which").value);
  const [marker] = charts.map((chart) => chart.choose(id));
  say($("chosen"), marker?.title ?? "");
}
