// The ORLS-SVDD view: one arrival, iteration by iteration.
import { CROWD, Chart, legend } from "chart";
import { $, h } from "dom";
import { matrixFigure, subscript, widthOf } from "matrix";
import { brief, fixed, scientific } from "numbers";
import { arrivalAxis, dated, showChosen } from "rows";
import { figures, ledger, table, verdict } from "tables";

const SHORT = { k: String, base_C: brief, nu: (value) => brief(value, 4), k_nn: brief };
const DISCOUNTED = 0.5; // a point of less weight is ringed
const ALPHAS_IN_VIEW = 32; // the rest are laid out only once the table is scrolled
const UNDRAWN = {
  point: "There is no boundary to draw: R² is 0, as it is when all points are in one place.",
  narrow: "Some or all of the boundary is too small to draw: at this scale it closes tightly around single points. A smaller gamma widens it, and so does forgetting a far point.",
};
let scene, frame, row, scrolled = false;

const pointName = (id) => `x${subscript(frame.labels[id])}`;
const alphaName = (id) => `α${subscript(frame.labels[id])}`;

export const chart = new Chart($("svdd-plot"), () => frame && drawPlot());
export const nameOf = (id, { labels }) => `point x${subscript(labels[id])}`;
export const axisNames = ({ features }) => features;
export const stepAt = (x, y) => ({ learn: [x, y] });

$("which").addEventListener("change", () => $("svdd").hidden || showChosen(chart));
$("alphas").onscroll = ({ target }) => {
  const partial = !scrolled;
  scrolled = target.scrollTop > 0;
  if (row && partial && scrolled) drawAlphas();
};

export function show(newScene, newFrame) {
  [scene, frame, row] = [newScene, newFrame, null];
  const arrival = frame.ledger.length > 0;
  for (const node of document.querySelectorAll("#svdd .arrival")) node.hidden = !arrival;
  const [robust, plain] = scene.planar ? ["ORLS-SVDD", "Plain LS-SVDD"] : ["R²", "d² under plain LS-SVDD"];
  $("svdd").classList.toggle("resting", !arrival);
  legend($("svdd-legend"), [["sphere", robust, "line"], ["plain", plain, "line"], ["stored", "Size is weight"], ["discounted", "Discounted"]]);
  drawSummary(arrival);
  drawStored();
  drawChecks();
  if (arrival) ledger($("iterations"), ledgerTable(), select);
  else drawPlot();
}

function select(index) {
  row = frame.ledger[index];
  for (const slot of document.querySelectorAll("#svdd [data-value]")) {
    slot.textContent = (SHORT[slot.dataset.value] ?? fixed)(row[slot.dataset.value]);
  }
  drawMatrices();
  drawAlphas();
  drawPlot();
}

function drawSummary(arrival) {
  const last = frame.ledger.at(-1), facts = [["Points", String(frame.stored.length)]], remarks = [];
  if (arrival) {
    facts.unshift(["Iterations", String(frame.iterations)], ["Last |Δu|", scientific(last.change)], ["Final weight", fixed(last.weight)]);
    if (frame.dropped !== null) remarks.push(`The window was full, so ${pointName(frame.dropped)} was forgotten first.`);
    if (frame.iterations > frame.ledger.length) remarks.push("The middle iterations are left out.");
    if (!last.converged) remarks.push("The iteration did not settle, and was stopped at its limit.");
  } else if (frame.action === "forget") {
    remarks.push("Forgetting takes no iteration: the inverse loses a row and a column, and every other point keeps its weight.");
  }
  if (!frame.stored.length) remarks.push("The model holds no point.");
  if (frame.sphere) facts.push(["R²", fixed(frame.sphere.radius2)]);
  const newest = frame.stored.at(-1);
  const forgot = frame.action === "forget" ? `Forgetting ${pointName(frame.dropped)}` : "No arrival to show";
  $("svdd-title").textContent = arrival ? dated(`Iterations for the arrival of ${pointName(newest)}`, frame, newest) : forgot;
  $("svdd-remark").textContent = remarks.join(" ");
  figures($("svdd-figures"), facts);
}

function ledgerTable() {
  const all = frame.stored.length <= 3;
  const alphas = (all ? frame.stored : frame.stored.slice(-1)).map(alphaName);
  const rows = frame.ledger.map((it) => [
    [String(it.k), it.converged && h("span", { class: "good", title: "Converged", "aria-label": "converged" }, " ✓")],
    ...[it.u, it.C, it.h, it.s, ...(all ? it.alpha : [it.alpha_n]), it.z, it.u_next].map((value) => fixed(value)),
  ]);
  return table(["<k", "u", "C", "h", "s", ...alphas, "z", "next u"], rows);
}

/** Four matrices, as two pairs that wrap whole. */
function showMatrices(node, entries) {
  node.style.setProperty("--least", `${Math.max(...entries.map(([, matrix]) => widthOf(matrix)))}px`);
  const figure = ([title, matrix, ids, bordered]) => matrixFigure(title, matrix, ids?.map(pointName), bordered);
  const pair = (first) => h("div", { class: "pair" }, entries.slice(first, first + 2).map(figure));
  node.replaceChildren(pair(0), pair(2));
}

function drawMatrices() {
  const { before, stored } = frame;
  showMatrices($("matrices"), [
    ["H, whose old block is frozen", row.H, stored, true],
    [["H⁻¹, whose old block gains aa", h("sup", {}, "T"), "/s"], row.inverse, stored, true],
    ["H as stored before the arrival", before?.H, before?.ids, false],
    ["H⁻¹ as stored before the arrival", before?.inverse, before?.ids, false],
  ]);
  $("corner").textContent = row.k
    ? `Since iteration ${row.k - 1} the corner h went from ${fixed(row.h_previous)} to ${fixed(row.h)}, a change of ${scientific(row.h_change)}. Nothing else in H changed.`
    : `The corner starts at h = ${fixed(row.h)}, for the full weight.`;
}

function drawAlphas() {
  const largest = Math.max(...row.alpha.map(Math.abs)), newest = frame.stored.length - 1;
  const bar = (value, i) =>
    h("td", { class: `bar ${value < 0 ? "negative" : ""} ${i === newest ? "newest" : ""}`, style: `--share: ${Math.abs(value) / largest}` }, fixed(value));
  const order = newest < 8 ? [...frame.stored.keys()] : [...frame.stored.keys()].reverse();
  const rows = order.slice(0, scrolled ? Infinity : ALPHAS_IN_VIEW).map((i) => [alphaName(frame.stored[i]), fixed(frame.before?.alpha[i]), fixed(row.previous?.[i]), bar(row.alpha[i], i)]);
  const sums = ["Sum", fixed(frame.before?.sum), fixed(row.previous_sum), fixed(row.sum)];
  $("alphas").replaceChildren(table(["<", "Before arrival", row.k ? `Iteration ${row.k - 1}` : "Previous", "Now"], rows, sums));
}

function drawStored() {
  const { before, after } = frame, bordered = frame.ledger.length > 0;
  showMatrices($("stored"), [
    ["H before", before?.H, before?.ids, false],
    ["H after", after?.H, after?.ids, bordered],
    ["H⁻¹ before", before?.inverse, before?.ids, false],
    ["H⁻¹ after", after?.inverse, after?.ids, bordered],
  ]);
}

function drawChecks() {
  const rows = frame.checks.map((check) => [
    h("td", { class: "wrap" }, h("strong", {}, check.name), h("span", { class: "note" }, ` against ${check.against}`)),
    verdict(check.holds),
    ...[check.inverse, check.u, check.C, check.H].map(scientific),
  ]);
  $("svdd-checks").replaceChildren(rows.length ? table(["<Identity", "", "H⁻¹", "u", "C", "H"], rows) : h("p", { class: "note" }, "Nothing to verify."));
}

function drawPlot() {
  const [xName, yName] = scene.features;
  // A file's columns each have their own unit, so one scale for both would mean nothing.
  const axes = scene.planar ? { xName, yName, equal: !scene.ownUnits } : { ...arrivalAxis(frame), yName: "Squared distance d² to the centre" };
  chart.frame({ x: frame.xRange, y: frame.yRange, ...axes });
  const sphere = row ?? frame.sphere, newest = row ? frame.stored.length - 1 : -1, few = frame.stored.length <= 10;
  const markers = frame.stored.map((id, i) => {
    const weight = i === newest ? row.weight : frame.after.weights[i];
    const size = 2.2 + (few ? 5 : frame.stored.length > CROWD ? 1.6 : 3) * Math.sqrt(weight);
    const title = `${dated(pointName(id), frame, id)}, weight ${brief(weight, 3)}`;
    return { id, x: frame.x[i], y: sphere.distances?.[i] ?? frame.y[i], kind: i === newest ? "new" : "stored", shape: i === newest ? "star" : "circle", size, title, weight };
  });
  const tags = markers
    .filter((_, i) => few || i === newest)
    .map(({ id, x, y, weight }) => chart.tag([x, y], pointName(id) + (weight < DISCOUNTED ? `, weight ${brief(weight, 3)}` : "")));
  const suggestion = scene.suggestion && !frame.x.some((x, i) => Math.hypot(x - scene.suggestion[0], frame.y[i] - scene.suggestion[1]) < 1e-3);
  if (suggestion) tags.push(chart.tag(scene.suggestion, "ready to add", true));
  const ghost = suggestion && chart.ring("ghost", scene.suggestion, 8);
  const rings = markers.map(({ x, y, weight }, i) => (weight < DISCOUNTED ? chart.ring("discounted", [x, y], 9) : i === newest && !few && chart.ring("halo", [x, y], 12)));
  chart.show(markers);
  chart.draw(sphere ? [outline("sphere", sphere), plainOutline(), ...rings, ghost] : [ghost], tags);
  showChosen(chart);
  $("undrawn").textContent = UNDRAWN[sphere?.undrawn] ?? "";
}

function plainOutline() {
  const { distances } = frame.plain;
  return distances ? chart.path("plain", distances.map((d2, i) => [frame.x[i], d2])) : outline("plain", frame.plain);
}

function outline(kind, { boundary, radius2 }) {
  return chart.path(kind, boundary ? boundary.flatMap((line) => [...line, null]) : chart.range.map((x) => [x, radius2]));
}
