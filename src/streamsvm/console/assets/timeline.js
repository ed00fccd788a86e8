// A chart of buckets over time, with a read-out under the pointer and drag to zoom.
import { dateTicks, moment } from "calendar";
import { Chart, key, roundTicks } from "chart";
import { brief, h, svg } from "dom";

const LEAST_DRAG = 6; // pixels
const count = (number) => number.toLocaleString("en");
const padded = (low, high, share) => {
  const room = share * (high - low || Math.abs(high) || 1);
  return [low - room, high + room];
};

/** Ticks for a range of logarithms: powers of ten or, where those are too few, numbers between them. */
function logTicks([low, high], count) {
  const placed = (ticks) => ticks.map((value) => [Math.log10(value), brief(value)]).filter(([at]) => low <= at && at <= high);
  if (high - low < 1) return placed(roundTicks([10 ** low, 10 ** high], count).map(([value]) => value));
  const step = Math.ceil((high - low) / Math.max(count, 2)), first = step * Math.floor(low / step);
  const powers = Array.from({ length: Math.floor((high - first) / step) + 1 }, (_, i) => 10 ** (first + i * step));
  return placed(high - low < count / 2 ? powers.flatMap((power) => [power, 2 * power, 5 * power]) : powers);
}

/** Split indices into the runs at which a layer has values. */
function runs(indices, values) {
  const found = [[]];
  for (const i of indices) {
    if (values[i] !== null) found.at(-1).push(i);
    else if (found.at(-1).length) found.push([]);
  }
  return found.filter((run) => run.length);
}

export class Timeline {
  /** `tell.zoom(span)` and `tell.point(index, this)` pass on what the user does; null undoes either. */
  constructor(node, axis, plot, tell) {
    Object.assign(this, { node, axis, plot });
    this.layers = plot.layers.map((layer) => ({ ...layer, high: layer.high ?? layer.low }));
    this.height = plot.log_from ? (value) => Math.log10(Math.max(value, plot.log_from)) : (value) => value;
    this.chart = new Chart(node, () => this.draw());
    this.readout = node.appendChild(h("div", { class: "readout", role: "status", hidden: "" }));
    this.index = null;
    this.zoom(null);
    this.listen(tell);
  }

  /** Show the buckets from span[0] to span[1], or with null all of them. */
  zoom(span) {
    this.span = span ?? [0, this.axis.x.length - 1];
    this.draw();
  }

  draw() {
    const { chart, plot, axis } = this, [first, last] = this.span;
    const shown = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    const curves = this.layers.filter(({ shape }) => shape !== "stretch");
    const values = curves.flatMap(({ low, high }) => shown.flatMap((i) => (low[i] === null ? [] : [low[i], high[i]]))).map(this.height);
    const y = values.length ? padded(values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b)), 0.05) : [0, 1];
    const dated = axis.kind === "Date", [start, end] = [axis.x[first], axis.x[last]];
    chart.frame({
      x: end > start ? padded(start, end, 0.004) : [start - 1, end + 1],
      y: plot.from_zero ? [0, y[1]] : y,
      xName: dated ? `${moment(start)} to ${moment(end)}` : axis.kind,
      yName: "", // the title names it, which leaves the margin to long numbers
      xTicks: dated ? dateTicks : undefined,
      yTicks: plot.log_from ? logTicks : undefined,
    });
    chart.root.setAttribute("aria-label", plot.title);
    this.node.classList.toggle("dense", shown.length > chart.box.width);
    const drawn = this.layers.map((layer) => (layer.shape === "stretch" ? this.shade(layer, runs(shown, layer.low), y) : this.paths(layer, runs(shown, layer.low))));
    chart.draw([...drawn.map(([joined]) => joined), ...drawn.map(([, dots]) => dots)], []);
    this.readout.hidden = true;
  }

  /** The full height of each run, out to halfway to its neighbours. */
  shade({ shape, style }, found, [bottom, top]) {
    const { x } = this.axis, edge = (i, side) => (x[i] + (x[i + side] ?? x[i])) / 2;
    const box = (left, right) => [[left, bottom], [left, top], [right, top], [right, bottom], null];
    return [this.chart.path(`${shape} ${style}`, found.flatMap((run) => box(edge(run[0], -1), edge(run.at(-1), 1)))), null];
  }

  /** A layer's path, and the dots that stand for values without a neighbour. */
  paths({ shape, style, low, high }, found) {
    const { chart } = this, { x } = this.axis;
    const along = (run, values) => run.map((i) => [x[i], this.height(values[i])]);
    const ends = (i) => (low[i] === high[i] ? [low] : low[i] < low[i - 1] ? [high, low] : [low, high]);
    const zigzag = (run) => run.flatMap((i) => ends(i).map((values) => [x[i], this.height(values[i])]));
    const outline = (run) => [...along(run, high), ...along(run, low).reverse()];
    const joined = chart.path(`${shape} ${style}`, found.flatMap((run) => [...(shape === "band" ? outline : zigzag)(run), null]));
    const alone = found.filter((run) => shape === "line" && run.length === 1).flatMap(zigzag);
    return [joined, alone.length ? chart.path(`dots ${style}`, alone.flatMap((dot) => [dot, dot, null])) : null];
  }

  /** Put the cursor on a bucket, or with null remove it. */
  point(index, withReadout) {
    const { chart, readout } = this;
    this.index = index;
    readout.hidden = index === null || !withReadout;
    if (index === null) return chart.over.replaceChildren();
    const at = chart.px(this.axis.x[index]);
    chart.over.replaceChildren(svg("path", { class: "cursor", d: `M${at} ${chart.box.y}v${chart.box.height}` }));
    const line = ({ shape, style, label, low, high }) => {
      const ends = low[index] === null ? ["–"] : shape === "stretch" ? ["yes"] : new Set([brief(low[index]), brief(high[index])]);
      return h("p", {}, key(`${shape} ${style}`, "line"), label, h("b", {}, [...ends].join(" to ")));
    };
    readout.replaceChildren(h("h3", {}, this.heading(index)), ...this.layers.map(line).reverse());
    const beside = at > this.node.clientWidth / 2 ? at - 12 - readout.offsetWidth : at + 12;
    readout.style.left = `${Math.max(0, Math.min(beside, this.node.clientWidth - readout.offsetWidth))}px`;
  }

  heading(index) {
    const { kind, x, width, rows } = this.axis, [first, last] = [index * width + 1, Math.min((index + 1) * width, rows)];
    const place = first === last ? `Row ${count(first)}` : `Rows ${count(first)} to ${count(last)}`;
    return kind === "Row" ? place : `${kind === "Date" ? moment(x[index]) : brief(x[index], 15)}\n${place}`;
  }

  /** The bucket in view that is nearest to the pointer. */
  nearest(event) {
    const at = event.clientX - this.node.getBoundingClientRect().left;
    const distance = (i) => Math.abs(this.chart.px(this.axis.x[i]) - at);
    let best = this.span[0];
    for (let i = best; i <= this.span[1]; i++) if (distance(i) <= distance(best)) best = i;
    return best;
  }

  listen(tell) {
    const { node, chart } = this, on = (name, handler) => node.addEventListener(name, handler);
    let press = null;
    const dragged = (event) => press && Math.abs(event.clientX - press.clientX) >= LEAST_DRAG;
    const chosen = (event) => [this.nearest(press), this.nearest(event)].sort((a, b) => a - b);
    on("pointerdown", (event) => {
      if (event.button) return;
      press = event;
      node.setPointerCapture(event.pointerId);
      tell.point(this.nearest(event), this);
    });
    on("pointermove", (event) => {
      tell.point(dragged(event) ? null : this.nearest(event), this);
      if (!dragged(event)) return;
      const [from, to] = chosen(event).map((i) => chart.px(this.axis.x[i]));
      chart.over.append(svg("rect", { class: "selection", ...chart.box, x: from, width: to - from }));
    });
    on("pointerup", (event) => {
      const span = dragged(event) && chosen(event);
      press = null;
      if (span && span[1] > span[0]) tell.zoom(span);
    });
    on("pointercancel", () => {
      press = null;
      tell.point(null);
    });
    // A finger leaves as soon as it lifts, and its read-out should stay.
    on("pointerleave", (event) => event.pointerType === "mouse" && tell.point(null));
    on("blur", () => tell.point(null));
    on("dblclick", () => tell.zoom(null));
    on("keydown", (event) => {
      const [first, last] = this.span, move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (move) tell.point(Math.max(first, Math.min((this.index ?? last + 1) + move, last)), this);
      if (event.key === "Escape") tell.zoom(null);
    });
  }
}
