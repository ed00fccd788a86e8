// The ORLS-SVDD view: one arrival, iteration by iteration.
import { Chart, legend } from "chart";
import { $, brief, figures, fixed, h, ledger, scientific, svg, table, verdict } from "dom";
import { matrixFigure, pointName, subscript, widthOf } from "matrix";

const SHORT = { k: String, base_C: brief, nu: (value) => brief(value, 4), k_nn: brief };
let scene, frame, row;

export const chart = new Chart($("svdd-plot"), () => frame && drawPlot());
export const nameOf = (id) => `point ${pointName(id)}`;
export const axisNames = ({ features }) => features;
export const stepAt = (x, y) => ({ learn: [x, y] });

export function show(newScene, newFrame) {
  [scene, frame, row] = [newScene, newFrame, null];
  const arrival = frame.ledger.length > 0;
  for (const node of document.querySelectorAll("#svdd .arrival")) node.hidden = !arrival;
  const robust = scene.planar ? "ORLS-SVDD" : "R²";
  legend($("svdd-legend"), [["sphere", robust, true], ["plain", "Plain LS-SVDD", true], ["stored", "Size is weight"]]);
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
  if (frame.sphere) facts.push(["R²", fixed(frame.sphere.radius2)]);
  const forgot = frame.action === "forget" ? `Forgetting ${pointName(frame.dropped)}` : "No arrival to show";
  $("svdd-title").textContent = arrival ? `Iterations for the arrival of ${pointName(frame.stored.at(-1))}` : forgot;
  $("svdd-remark").textContent = remarks.join(" ");
  figures($("svdd-figures"), facts);
}

function ledgerTable() {
  const all = frame.stored.length <= 3;
  const alphas = (all ? frame.stored : frame.stored.slice(-1)).map((id) => `α${subscript(id)}`);
  const rows = frame.ledger.map((it) => [
    [String(it.k), it.converged && h("span", { class: "good", title: "Converged", "aria-label": "converged" }, " ✓")],
    ...[it.u, it.C, it.h, it.s, ...(all ? it.alpha : [it.alpha_n]), it.z, it.u_next].map((value) => fixed(value)),
  ]);
  return table(["<k", "u", "C", "h", "s", ...alphas, "z", "next u"], rows);
}

function showMatrices(node, entries) {
  node.style.setProperty("--least", `${Math.max(node.id === "matrices" ? 340 : 0, ...entries.map(([, matrix]) => widthOf(matrix)))}px`);
  node.replaceChildren(...entries.map((entry) => matrixFigure(...entry)));
}

function drawMatrices() {
  const { before, stored } = frame;
  showMatrices($("matrices"), [
    ["H, whose old block is frozen", row.H, stored, true],
    ["H⁻¹, whose old block gains aaᵀ/s", row.inverse, stored, true],
    ["H as stored before the arrival", before?.H, before?.ids, false],
    ["H⁻¹ as stored before the arrival", before?.inverse, before?.ids, false],
  ]);
  $("corner").textContent = row.k
    ? `Since iteration ${row.k - 1} the corner h went from ${fixed(row.h_previous)} to ${fixed(row.h)}, a change of ${scientific(row.h_change)}. Nothing else in H changed.`
    : `The corner starts at h = ${fixed(row.h)}, for the full weight.`;
}

function drawAlphas() {
  const rows = frame.stored.map((id, i) => [`α${subscript(id)}`, fixed(frame.before?.alpha[i]), fixed(row.previous?.[i]), fixed(row.alpha[i])]);
  const sums = ["Sum", fixed(frame.before?.sum), fixed(row.previous_sum), fixed(row.sum)];
  const newestFirst = rows.length > 8 ? rows.reverse() : rows;
  $("alphas").replaceChildren(table(["<", "Before", "Previous", "Now"], newestFirst, sums));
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
  $("svdd-checks").replaceChildren(table(["<Identity", "", "H⁻¹", "u", "C", "H"], rows));
}

function drawPlot() {
  const [xName, yName] = scene.planar ? scene.features : ["Row", "d², squared distance to the centre"];
  chart.frame({ x: frame.xRange, y: frame.yRange, xName, yName, equal: scene.planar });
  const sphere = row ?? frame.sphere, newest = row ? frame.stored.length - 1 : -1, few = frame.stored.length <= 10;
  const markers = frame.stored.map((id, i) => {
    const weight = i === newest ? row.weight : frame.after.weights[i];
    const size = 2 + (few ? 5.5 : 3.5) * Math.sqrt(weight), title = `${pointName(id)}, weight ${brief(weight, 4)}`;
    return { id, x: frame.x[i], y: sphere.distances?.[i] ?? frame.y[i], kind: i === newest ? "new" : "stored", size, title };
  });
  const tags = markers
    .filter((_, i) => few || i === newest)
    .map(({ id, x, y, title }) => chart.tag([x, y], few ? pointName(id) : title));
  const suggestion = scene.suggestion && !frame.x.some((x, i) => Math.hypot(x - scene.suggestion[0], frame.y[i] - scene.suggestion[1]) < 1e-3);
  if (suggestion) tags.push(chart.tag(scene.suggestion, "ready to add"));
  const ghost = suggestion && svg("circle", { class: "ghost", cx: chart.px(scene.suggestion[0]), cy: chart.py(scene.suggestion[1]), r: 7 });
  chart.show(markers);
  chart.draw(sphere ? [outline("sphere", sphere), outline("plain", frame.plain), ghost] : [ghost], tags);
}

function outline(kind, { boundary, radius2 }) {
  return chart.path(kind, boundary ? boundary.flatMap((line) => [...line, null]) : chart.range.map((x) => [x, radius2]));
}
