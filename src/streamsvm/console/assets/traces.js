// A view's arrays as Plotly's traces, and its numbers as text. Plotly is never given a user's text.

export function unpacked(text) {
  const bytes = atob(text), buffer = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) buffer[i] = bytes.charCodeAt(i);
  return new Float64Array(buffer.buffer);
}

export function withExtremes(packed) {
  const low = unpacked(packed.low);
  return { ...packed, low, high: packed.high ? unpacked(packed.high) : low };
}

// Dates go as text: Plotly would shift a number to the browser's zone.
export const dateText = (seconds) => new Date(Math.round(1000 * seconds)).toISOString().replace("T", " ").replace(/(\.000)?Z$/, "");
export const dateSeconds = (text) => Date.parse(`${text.replace(" ", "T")}${"0000-01-01T00:00".slice(text.length)}Z`) / 1000;

const TYPED = 13; // a number with no more digits was hardly computed

/** Write a number as its file did or, if it was computed, finely enough for values of this spread. */
export function numberText(value, spread = 0) {
  const typed = Number(value.toPrecision(TYPED)) === value, above = (unit) => Math.ceil(Math.log10(Math.abs(value) / unit));
  const digits = typed ? TYPED : Math.min(Math.max(4, above(0.1), spread ? above(spread) + 4 : 0), 15);
  const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);
  return size && (size < 1e-6 || size >= 1e16) ? rounded.toExponential() : rounded.toLocaleString("en", { maximumSignificantDigits: 15 });
}

const COLOURS = {
  model: "accent", interval: "accent", measured: "ink", limit: "ink", baseline: "negative", alarm: "error", fault: "support", renewed: "good",
};
export const colourName = (style) => `--${COLOURS[style]}`;
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** Return the runs of buckets, from `first` to `last`, that have a value and no gap between them. */
function runs(layer, breaks, first, last) {
  const found = [];
  for (let i = first; i <= last; i++) {
    if (Number.isNaN(layer.low[i])) continue;
    if (found.at(-1)?.at(-1) === i - 1 && !breaks.has(i)) found.at(-1).push(i);
    else found.push([i]);
  }
  return found;
}

/** Return the traces of a layer. `xs` holds each bucket's place as Plotly takes it. */
export function traces(layer, xs, breaks, [first, last], floor, thin) {
  const ink = colour(colourName(layer.style)), all = runs(layer, breaks, first, last);
  const lifted = (value) => (floor ? Math.max(value, floor) : value);
  const low = (i) => [xs[i], lifted(layer.low[i])], high = (i) => [xs[i], lifted(layer.high[i])];
  const falling = (i) => layer.high[i - 1] > layer.high[i + 1];
  const both = (i) => (layer.low[i] === layer.high[i] ? [low(i)] : falling(i) ? [high(i), low(i)] : [low(i), high(i)]);
  function trace(parts, points, look) {
    const drawn = parts.flatMap((run) => [...points(run), [null, null]]);
    return { type: "scatter", mode: "lines", x: drawn.map(([x]) => x), y: drawn.map(([, y]) => y), ...look };
  }
  const area = (opacity) => ({ fill: "toself", fillcolor: ink, opacity, line: { color: ink, width: 1 } });
  if (layer.shape === "stretch") {
    const corners = (run) => [[xs[run[0]], 0], [xs[run[0]], 1], [xs[run.at(-1)], 1], [xs[run.at(-1)], 0]];
    return [trace(all, corners, { ...area(0.12), line: { color: ink, width: 3 }, yaxis: "y2" })];
  }
  if (layer.shape === "band") return [trace(all, (run) => [...run.map(low), ...run.toReversed().map(high)], area(0.22))];
  // An alarm is drawn over the score, whose colour would show through a thin line.
  const line = { color: ink, width: thin && layer.style !== "alarm" ? 0.9 : 1.5, dash: layer.style === "limit" ? "5px,3px" : "solid" };
  const points = (run) => run.flatMap(both);
  return [
    trace(all.filter((run) => run.length > 1), points, { line }),
    trace(all.filter((run) => run.length === 1), points, { mode: "markers", marker: { color: ink, size: thin ? 3.5 : 5 } }),
  ];
}
