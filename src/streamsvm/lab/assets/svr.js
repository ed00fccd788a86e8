// The Online SVR view: one update, move by move.
import { CROWD, Chart, key, legend, roundTicks } from "chart";
import { $, h } from "dom";
import { brief, fixed, scientific } from "numbers";
import { arrivalAxis, dated, showChosen } from "rows";
import { figures, ledger, table, verdict } from "tables";

const SETS = { support: "Support", error: "Error", remaining: "Remaining", new: "Arriving", driven: "Driven", forgotten: "Forgotten" };
const SHAPES = { support: "diamond", error: "triangle", new: "star", driven: "star" };
const LIMITS = {
  bound: "θ reached ±C",
  zero: "θ reached 0",
  margin: "h reached ±ε",
  bias: "no Support row: b moved until h reached ±ε",
  inside: "inside the tube: nothing moves",
  aligned: "the Support rows are back on their margins",
  centred: "no Support row holds b, so it goes to the middle of its valid values",
};
const TIES = { bound: "θ is at ±C already", zero: "θ is at 0 already" };
const ACTIONS = { learn: "learning", forget: "forgetting", repair: "repairing" };
const MOVE_MS = 1100;
const ANY_WAY = { least: 0.01, shortest: 26 }; // the driven row's arrow clears its ring, however short the move
let scene, frame, current, select, timer;

const redraw = () => frame && draw(current);
export const chart = new Chart($("svr-plot"), redraw);
const diagram = new Chart($("diagram"), redraw);
export const nameOf = (id, { labels } = frame) => `row ${labels[id]}`;
export const axisNames = ({ features, target }) => [features[0], target];
export const stepAt = (x, y) => ({ learn: [x], y });

legend($("svr-legend"), [...Object.entries(SETS).slice(0, 5).map(([set, name]) => [set, name, SHAPES[set]]), ["earlier", "Curve before", "line"]]);
$("which").addEventListener("change", () => $("svr").hidden || showChosen(chart, diagram));
$("back").onclick = () => (walk(false), select(current - 1));
$("forward").onclick = () => (walk(false), select(current + 1));
$("walk").onclick = () => walk(!timer);
$("moves").onpointerdown = $("moves").onkeydown = () => walk(false);

/** With `fromStart` the update waits to be played; otherwise it is shown finished. */
export function show(newScene, newFrame, fromStart) {
  [scene, frame] = [newScene, newFrame];
  walk(false);
  const count = frame.states.at(-1).number;
  $("svr-title").textContent = frame.action ? `${count} ${count === 1 ? "move" : "moves"} in ${ACTIONS[frame.action]} ${dated(nameOf(frame.subject), frame, frame.subject)}` : "No update to show";
  drawChecks();
  select = ledger($("moves"), table(["<Move", "<Row", "<From", "<To", "Step", "<Limit", "b"], frame.states.map(ledgerRow)), draw, fromStart ? 0 : Infinity);
  $("walk").disabled = !count;
}

function walk(on) {
  timer = clearInterval(timer);
  $("walk").textContent = on ? "Pause" : "Play moves";
  if (!on) return;
  const last = frame.states.length - 1;
  select(current === last ? 0 : current + 1);
  if (current === last) return walk(false);
  timer = setInterval(() => (select(current + 1), current === last && walk(false)), MOVE_MS);
}

const limitOf = ({ step, limit }) => (step === 0 && TIES[limit]) || LIMITS[limit];

function ledgerRow(state) {
  if (!state.number) return ["Start", "", "", "", "", "", fixed(state.b, 4)];
  const set = (name) => (name ? h("span", { class: "set" }, key(name, SHAPES[name]), SETS[name]) : "");
  const row = frame.labels[state.row] ?? (state.limit === "centred" ? "" : "all"), limit = h("td", { class: "wrap" }, limitOf(state));
  return [String(state.number), row, set(state.left), set(state.joined), fixed(state.step), limit, fixed(state.b, 4)];
}

function telling(state) {
  if (!state.number) {
    const i = frame.ids.indexOf(frame.subject);
    return i < 0 ? "Add a row to see it learned." : `Before any move, ${nameOf(frame.subject)} has θ = ${brief(state.theta[i], 3)} and h = ${brief(state.h[i], 3)}.`;
  }
  if (state.row === null) return `Move ${state.number}: ${limitOf(state)}.`;
  const cause = state.driven !== null && state.driven !== state.row ? `while ${nameOf(state.driven)} was driven, ` : "";
  return `Move ${state.number}: ${cause}${nameOf(state.row)} went from ${SETS[state.left]} to ${SETS[state.joined]} (${limitOf(state)}).`;
}

function drawChecks() {
  const { checks } = frame, { counts } = frame.states.at(-1);
  figures($("svr-figures"), ["support", "error", "remaining"].map((name) => [[key(name, SHAPES[name]), ` ${SETS[name]}`], String(counts[name])]));
  const rows = [
    ["Optimality: the worst margin outside its interval", "optimality"],
    ["Sum of the coefficients", "sum"],
    ["Distance from a fit from scratch, in the predictions", "predictions"],
    ["Distance from that fit, in the bias b", "bias"],
  ].map(([name, field]) => checks && [h("td", { class: "wrap" }, name), scientific(checks[field].size), verdict(checks[field].holds)]);
  $("svr-checks").replaceChildren(checks ? table(["<Check", "Size", ""], rows) : h("p", { class: "note" }, "The model holds no row."));
}

function draw(index) {
  current = index;
  const state = frame.states[index], final = index === frame.states.length - 1;
  $("back").disabled = index === 0;
  $("forward").disabled = final;
  $("telling").textContent = telling(state);
  const size = frame.ids.length > CROWD ? 3.4 : 5;
  const rows = frame.ids.map((id, i) => {
    const title = `${dated(`Row ${frame.labels[id]}`, frame, id)}: ${SETS[state.sets[i]]}, θ = ${brief(state.theta[i], 4)}, h = ${brief(state.h[i], 4)}`;
    return { id, kind: state.sets[i], shape: SHAPES[state.sets[i]], size: SHAPES[state.sets[i]] === "star" ? 6 : size, title };
  });
  const marked = [...new Set([frame.subject, state.row])].map((id) => frame.ids.indexOf(id)).filter((i) => i >= 0);
  const notes = (on, at) => marked.flatMap((i) => [frame.ids[i] === frame.subject && on.ring("halo", at(i), 13), on.tag(at(i), nameOf(frame.ids[i]))]);
  drawData(state, rows, notes);
  drawDiagram(state, frame.states[index + 1], rows, notes);
  showChosen(chart, diagram);
}

function drawData(state, rows, notes) {
  const across = scene.planar ? { xName: scene.features[0] } : arrivalAxis(frame);
  chart.frame({ x: frame.xRange, y: frame.yRange, yName: scene.target, ...across });
  const curve = (values, shift = 0) => frame.grid.map((x, i) => [x, values[i] + shift]);
  const tube = [...curve(state.curve, frame.epsilon), ...curve(state.curve, -frame.epsilon).reverse()];
  const earlier = state.number > 0 && frame.ids.length > 1 && chart.path("earlier", curve(frame.states[0].curve));
  chart.show(rows.map((row, i) => ({ ...row, x: frame.x[i], y: frame.y[i] })));
  const fit = state.sets.some((set) => set !== "forgotten") ? [chart.path("tube", tube), earlier, chart.path("curve", curve(state.curve))] : [];
  chart.draw(fit, notes(chart, (i) => [frame.x[i], frame.y[i]]));
}

function drawDiagram(state, next, rows, notes) {
  const { C, epsilon, hReach: far } = frame;
  diagram.frame({
    x: [-far, far],
    y: [-1.22 * C, 1.22 * C],
    xName: "Margin h = f(x) − y",
    yName: "Coefficient θ",
    xTicks: (range, count) => [
      ...roundTicks(range, count).filter(([at]) => Math.abs(at) > epsilon + far / 6),
      ...(epsilon > far / 20 ? [[-epsilon, "−ε"], [epsilon, "ε"]] : [[0, epsilon ? "±ε" : "0"]]),
    ],
    yTicks: () => [[-C, "−C"], [0, "0"], [C, "C"]],
  });
  const rails = [
    diagram.path("rail error", [[-far, C], [-epsilon, C], null, [epsilon, -C], [far, -C]]),
    diagram.path("rail support", [[-epsilon, C], [-epsilon, 0], null, [epsilon, 0], [epsilon, -C]]),
    diagram.path("rail remaining", [[-epsilon, 0], [epsilon, 0]]),
  ];
  const at = (i, from = state) => [from.h[i], from.theta[i]];
  const arrows = frame.ids.map((id, i) => {
    if (!next) return null;
    if (id === next.driven) return diagram.arrow("arrow lead", at(i), at(i, next), ANY_WAY);
    if (id === next.row) return diagram.arrow("arrow lead", at(i), at(i, next));
    return (rows.length <= CROWD || state.sets[i] === "support") && diagram.arrow("arrow", at(i), at(i, next));
  });
  const subject = frame.ids.indexOf(frame.subject);
  const trail = subject >= 0 && diagram.path("trail", frame.states.slice(0, current + 1).map((each) => at(subject, each)));
  diagram.show(rows.map((row, i) => ({ ...row, x: state.h[i], y: state.theta[i] })));
  diagram.draw([...rails, trail, ...arrows], notes(diagram, at));
}
