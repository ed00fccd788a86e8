// Charts on one axis, with one zoom and one cursor. Plotly draws; the read-out and the keys are ours.

import { h, keyed, renew, say } from "dom";
import { colour, colourName, dateSeconds, dateText, numberText, traces, unpacked, withExtremes } from "traces";

const REACH = 5; // pixels from which a spike draws the cursor
const LEAST_SHOWN = 4; // buckets
const HELP = "Drag to zoom, double-click for all. Keys: ← → step, with Shift jump, Home, End, + − zoom, Esc all.";
const dark = matchMedia("(prefers-color-scheme: dark)");

const swatch = (layer) => h("i", { class: `swatch ${layer.shape} ${layer.style}`, style: `--colour: var(${colourName(layer.style)})` });
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const median = (values) => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];

function firstFrom(values, least) {
  const place = values.findIndex((value) => value >= least);
  return place < 0 ? values.length - 1 : place;
}

export class Timeline {
  range = null; // of the axis, while zoomed
  cursor = null; // a bucket
  charts = [];

  /** The run's own timeline, unlike an event's, is `main`: taller, and with buttons. */
  constructor(node, main) {
    this.list = h("div", { class: main ? "plots main" : "plots" });
    this.note = h("p", { class: "note" });
    this.whole = h("button", { click: () => this.zoom(null) }, "Show all");
    const zoomer = (text, name, factor) => h("button", { click: () => this.scale(factor), "aria-label": name }, text);
    node.append(this.list);
    if (main) node.append(h("footer", {}, this.note, h("div", {}, zoomer("+", "Zoom in", 0.5), zoomer("−", "Zoom out", 2), this.whole)));
    dark.addEventListener("change", this.redraw);
  }

  redraw = () => this.axis && this.draw();

  /** Let go of the listeners on the window, which would keep the charts in memory. */
  drop() {
    dark.removeEventListener("change", this.redraw);
    for (const chart of this.charts) chart.drop();
  }

  show(axis, plots, width = 1) {
    const row = this.cursor === null ? null : this.axis.rows.low[this.cursor];
    if (axis.label !== this.axis?.label) this.range = null;
    this.axis = { ...axis, x: unpacked(axis.x), times: unpacked(axis.times), rows: withExtremes(axis.rows), breaks: new Set(axis.breaks) };
    // Buckets merge as a run grows, so the cursor goes by its row.
    if (row !== null) this.cursor = firstFrom(this.axis.rows.high, row);
    this.dated = axis.dates && axis.label === "Time";
    this.xs = this.dated ? Array.from(this.axis.x, dateText) : this.axis.x;
    say(this.note, width > 1 ? `${HELP} Each point spans ${width.toLocaleString("en")} rows, from their least value to their greatest.` : HELP);
    this.charts = keyed(this.list, plots, (plot) => plot.title, () => this.chart());
    this.draw();
  }

  chart() {
    const head = h("header"), surface = h("div"), rule = h("div", { class: "rule", hidden: "" });
    const readout = h("div", { class: "readout", "aria-live": "polite", hidden: "" });
    const area = h("div", { class: "plot", tabindex: 0, role: "group" }, surface, rule, readout);
    const chart = { node: h("section", {}, head, area), area, surface, rule, readout, drop: () => Plotly.purge(surface) };
    chart.update = (plot) => {
      chart.plot = { ...plot, layers: plot.layers.map(withExtremes) };
      area.setAttribute("aria-label", `${plot.title}. ${HELP}`);
      const legend = h("div", { class: "legend" }, plot.layers.map((layer) => h("span", {}, swatch(layer), layer.label)));
      renew(head, [h("h3", {}, plot.title), h("p", { class: "note" }, plot.note), legend]);
    };
    for (const kind of ["pointermove", "pointerdown"]) area.addEventListener(kind, (event) => this.point(chart, this.under(chart, event.clientX)));
    area.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.point(chart, null));
    area.addEventListener("blur", () => this.point(chart, null));
    area.addEventListener("keydown", (event) => this.press(chart, event));
    // Plotly covers the page while a button is down, so the browser's own double click is lost.
    area.addEventListener("mousedown", (event) => event.detail > 1 && this.zoom(null), { capture: true });
    return chart;
  }

  get ends() { return this.range ?? [this.axis.x[0], this.axis.x.at(-1)]; }

  /** The first and the last bucket in sight, or just outside. */
  get shown() {
    const [start, end] = this.ends, { x } = this.axis;
    return this.range ? [Math.max(firstFrom(x, start) - 1, 0), firstFrom(x, end)] : [0, x.length - 1];
  }

  draw() {
    const [first, last] = this.shown, [start, end] = this.ends, { label, zone, breaks } = this.axis;
    const margin = this.range ? 0 : (end - start) / 200 || 1;
    const range = [start - margin, end + margin];
    const look = { gridcolor: colour("--grid"), zeroline: false, automargin: true, ticklabelstandoff: 4, exponentformat: "e", minexponent: 12, separatethousands: true };
    this.drawnRange = range;
    this.whole.disabled = !this.range;
    for (const chart of this.charts) {
      const { layers, floor, zero } = chart.plot, fresh = !chart.surface.on;
      const name = chart === this.charts.at(-1) || !this.list.matches(".main") ? (zone && this.dated ? `Time (${zone})` : this.dated ? "" : label) : "";
      const thin = last - first > chart.area.clientWidth;
      Plotly.react(chart.surface, layers.flatMap((layer) => traces(layer, this.xs, breaks, [first, last], floor, thin)), {
        xaxis: { ...look, type: this.dated ? "date" : "linear", range: this.dated ? range.map(dateText) : [...range], title: { text: name, standoff: 4 } },
        yaxis: { ...look, type: floor ? "log" : "linear", rangemode: zero ? "tozero" : "normal", fixedrange: true, nticks: floor ? 4 : 7, minorloglabels: "complete" },
        yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
        margin: { l: 60, r: 14, t: 6, b: 36 },
        font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("--soft") },
        paper_bgcolor: "transparent", plot_bgcolor: "transparent", showlegend: false, hovermode: false,
        dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      }, { displayModeBar: false, doubleClick: false, showTips: false, showAxisRangeEntryBoxes: false, responsive: true });
      if (fresh) chart.surface.on("plotly_relayout", (change) => this.dragged(chart, change));
    }
    if (this.cursor !== null) this.point(this.pointed, this.cursor);
  }

  dragged(chart, change) {
    if (!Object.keys(change).some((name) => name.startsWith("xaxis.range"))) return;
    this.zoom(chart.surface.layout.xaxis.range.map(this.dated ? dateSeconds : Number));
  }

  zoom(range) {
    const { x } = this.axis, [least, most] = [x[0], x.at(-1)];
    const step = median(x.slice(1).map((value, i) => value - x[i]).filter(Boolean)) ?? 0;
    const span = range && Math.max(range[1] - range[0], LEAST_SHOWN * step);
    const start = range && clamp((range[0] + range[1] - span) / 2, least, most - span);
    this.range = range && span < most - least ? [start, start + span] : null;
    this.draw();
  }

  scale(factor) {
    const [start, end] = this.ends, about = this.cursor === null ? (start + end) / 2 : this.axis.x[this.cursor];
    this.zoom([about - factor * (about - start), about + factor * (end - about)]);
  }

  showRows(firstRow, lastRow) {
    const { x, rows } = this.axis, [first, last] = [firstRow, lastRow].map((row) => firstFrom(rows.high, row));
    const around = Math.max(Math.ceil((last - first) / 2), 30);
    this.zoom([x[Math.max(first - around, 0)], x[Math.min(last + around, x.length - 1)]]);
    this.charts[0].area.focus();
    this.point(this.charts[0], first);
  }

  /** The box of a chart's plotting area, and the place in it of a value of the axis. */
  frame(chart) {
    const box = chart.surface.querySelector(".nsewdrag").getBoundingClientRect(), [start, end] = this.drawnRange;
    return { box, across: (x) => box.left + (box.width * (x - start)) / (end - start) };
  }

  /** Return the bucket that a pointer means: a spike near it, or else the nearest with a value. */
  under(chart, clientX) {
    const [first, last] = this.shown, { across } = this.frame(chart), { layers, floor } = chart.plot;
    const all = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    const away = (i) => Math.abs(across(this.axis.x[i]) - clientX);
    const best = (places, merit) => places.reduce((a, b) => (merit(b) > merit(a) ? b : a));
    const { low, high } = layers.find((layer) => layer.sought) ?? layers.at(-1);
    const near = all.filter((i) => away(i) <= REACH && !Number.isNaN(low[i]));
    if (!near.length) return best(all, (i) => -away(i));
    const middle = median(near.map((i) => high[i]));
    const height = (i) => Math.max(high[i] - middle, floor ? 0 : middle - low[i]);
    const peak = best(near, height);
    return height(peak) > 3 * median(near.map(height)) && near.length > 2 ? peak : best(near, (i) => -away(i));
  }

  press(chart, event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [first, last] = this.shown, { x } = this.axis, jump = Math.max(Math.round((last - first) / 10), 2);
    const at = this.cursor ?? firstFrom(x, this.ends[0]), step = this.cursor === null ? 0 : event.shiftKey ? jump : 1;
    const to = { ArrowLeft: at - step, ArrowRight: at + step, PageUp: at - jump, PageDown: at + jump, Home: 0, End: x.length }[event.key];
    const factor = { "+": 0.5, "=": 0.5, "-": 2, Escape: Infinity }[event.key];
    if (to === undefined && !factor) return;
    event.preventDefault();
    if (factor) return factor === Infinity ? this.zoom(null) : this.scale(factor);
    const place = clamp(to, 0, x.length - 1), [start, end] = this.ends;
    if (x[place] < start || x[place] > end) this.zoom([x[place] - (end - start) / 2, x[place] + (end - start) / 2]);
    this.point(chart, place);
  }

  point(pointed, place) {
    Object.assign(this, { pointed, cursor: place });
    for (const chart of this.charts) {
      const { box, across } = this.frame(chart), outer = chart.area.getBoundingClientRect();
      const at = place === null ? NaN : across(this.axis.x[place]), left = at - outer.left;
      chart.rule.hidden = !(at >= box.left - 1 && at <= box.right + 1);
      chart.readout.hidden = chart.rule.hidden || chart !== pointed;
      Object.assign(chart.rule.style, { left: `${left}px`, top: `${box.top - outer.top}px`, height: `${box.height}px` });
      if (chart.readout.hidden) continue;
      renew(chart.readout, [h("h4", {}, this.heading(place)), ...chart.plot.layers.flatMap((layer) => values(layer, place, chart.plot.floor))]);
      const width = chart.readout.offsetWidth;
      chart.readout.style.left = `${clamp(left > outer.width / 2 ? left - width - 12 : left + 12, 0, outer.width - width)}px`;
    }
  }

  heading(place) {
    const { times, rows, dates, zone } = this.axis, [first, last] = [rows.low[place], rows.high[place]];
    const time = Number.isNaN(times[place]) ? "" : dates ? `${dateText(times[place])} ${zone}`.trim() : `Time ${numberText(times[place])}`;
    const which = Number.isNaN(first) ? "" : first === last ? `Row ${numberText(first)}` : `Rows ${numberText(first)} to ${numberText(last)}`;
    return [time, which].filter(Boolean).join("\n");
  }
}

function values(layer, place, logarithmic) {
  if (Number.isNaN(layer.low[place])) return [];
  const around = layer.low.subarray(Math.max(place - 20, 0), place + 20).filter(Number.isFinite).sort();
  const spread = around[Math.floor(0.75 * around.length)] - around[Math.floor(0.25 * around.length)];
  const ends = new Set([layer.low[place], layer.high[place]].map((value) => numberText(value, logarithmic ? 0 : spread)));
  return [h("p", {}, swatch(layer), layer.label, layer.shape === "stretch" ? null : h("b", {}, [...ends].join(" to ")))];
}
