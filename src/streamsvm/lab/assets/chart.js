// Axes, paths and markers in SVG.
import { h, svg } from "dom";
import { brief } from "numbers";

const MARGIN = { left: 52, right: 8, top: 8, bottom: 38 };
const LETTER = 6.4; // the width of a digit on an axis

export const CROWD = 80; // more markers than this neither glide nor reach far

const SHAPES = {
  diamond: "M0-1.35 1.35 0 0 1.35-1.35 0Z",
  triangle: "M0-1.3 1.25.95-1.25.95Z",
  star: "M0-1.7.47-.6 1.6-.5.75.27 1 1.4 0 .8-1 1.4-.75.27-1.6-.5-.47-.6Z",
};

const update = (node, name, value) => node.getAttribute(name) === value || node.setAttribute(name, value);

function outline(shape, size) {
  const path = SHAPES[shape];
  if (!path) return `M${-size} 0a${size} ${size} 0 1 0 ${2 * size} 0a${size} ${size} 0 1 0 ${-2 * size} 0Z`;
  return path.replace(/-?\d*\.?\d+/g, (number) => ` ${(number * size).toFixed(2)}`);
}

/** A marker at the size of text. `kind` is its class; its shape may also be "circle" or "line". */
export function key(kind, shape = "circle") {
  const line = shape === "line", drawing = svg("path", { class: kind, d: line ? "M-8 0H8" : outline(shape, 4.4) });
  return svg("svg", { class: "key", width: line ? 16 : 12, height: 12, viewBox: line ? "-8 -6 16 12" : "-6 -6 12 12" }, drawing);
}

export function legend(node, entries) {
  node.replaceChildren(...entries.map(([kind, text, shape]) => h("span", {}, key(kind, shape), text)));
}

export function roundTicks([low, high], count) {
  const rough = (high - low) / Math.max(count, 2), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.85 * rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => [(first + i) * step, brief((first + i) * step, 10)]);
}

export const wholeTicks = (range, count) => roundTicks(range, count).filter(([at]) => Number.isInteger(at));

/** A value to a tenth of a pixel, when a pixel is `unit` wide. */
const toPixel = (value, unit) => Number(value.toFixed(Math.min(Math.max(1 - Math.floor(Math.log10(unit)), 0), 100)));

/** A name cut to about the room that it has. */
function shortened(name, pixels) {
  const letters = [...name], room = Math.floor(pixels / 7);
  return letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : name;
}

export class Chart {
  /** `redraw` is called when the size changes. */
  constructor(node, redraw) {
    this.node = node;
    this.marks = new Map();
    this.clip = svg("rect");
    this.markers = [];
    [this.axes, this.under, this.points, this.over, this.choice, this.hover] = [0, 1, 2, 3, 4, 5].map(() => svg("g"));
    const inside = svg("g", { "clip-path": `url(#${node.id}-clip)` }, this.under, this.points, this.over);
    this.root = svg("svg", { role: "img" }, svg("clipPath", { id: `${node.id}-clip` }, this.clip), this.axes, inside, this.choice, this.hover);
    this.root.onpointermove = this.root.onpointerdown = (event) => this.point(this.markerAt(event));
    // A finger leaves as soon as it is lifted, and only then can its owner read what it covered.
    this.root.onpointerleave = ({ pointerType }) => pointerType === "touch" || this.point(null);
    node.append(this.root);
    new ResizeObserver(() => {
      if (!node.clientWidth || this.size?.join() === `${node.clientWidth},${node.clientHeight}`) return;
      this.size = [node.clientWidth, node.clientHeight];
      this.show([]);
      redraw();
    }).observe(node);
  }

  /** Set the ranges and draw the axes. With `equal`, one range widens until both have one scale. */
  frame({ x, y, xName, yName, equal = false, xTicks = roundTicks, yTicks = roundTicks }) {
    // Asking the node for its size would lay the page out in the middle of a redraw.
    const [across, down] = this.size ?? [this.node.clientWidth, this.node.clientHeight];
    const { top } = MARGIN, height = Math.max(down - top - MARGIN.bottom, 1);
    const left = Math.max(MARGIN.left, ...yTicks(y, height / 60).map(([, label]) => Math.ceil(24 + LETTER * label.length)));
    const width = Math.max(across - left - MARGIN.right, 1);
    if (equal) {
      const unit = Math.max((x[1] - x[0]) / width, (y[1] - y[0]) / height);
      const around = ([low, high], pixels) => [(low + high - unit * pixels) / 2, (low + high + unit * pixels) / 2];
      [x, y] = [around(x, width), around(y, height)];
    }
    this.box = { x: left, y: top, width, height };
    this.range = x;
    this.px = (value) => left + ((value - x[0]) / (x[1] - x[0])) * width;
    this.py = (value) => top + ((y[1] - value) / (y[1] - y[0])) * height;
    this.valueAt = (event) => {
      const corner = this.root.getBoundingClientRect();
      const u = (event.clientX - corner.left - left) / width, v = (event.clientY - corner.top - top) / height;
      if (u < 0 || u > 1 || v < 0 || v > 1) return null;
      return [toPixel(x[0] + u * (x[1] - x[0]), (x[1] - x[0]) / width), toPixel(y[1] - v * (y[1] - y[0]), (y[1] - y[0]) / height)];
    };
    for (const [name, value] of Object.entries(this.box)) this.clip.setAttribute(name, value);
    const text = (attributes, words) => svg("text", { "text-anchor": "middle", ...attributes }, words);
    this.root.setAttribute("aria-label", `${yName} against ${xName}`);
    const longest = Math.max(0, ...xTicks(x, width / 80).map(([, label]) => LETTER * label.length));
    const whole = ([at, label]) => Math.min(this.px(at), across - this.px(at)) >= (LETTER * label.length) / 2;
    this.axes.replaceChildren(
      ...xTicks(x, width / Math.max(80, 1.3 * longest)).filter(whole).flatMap(([at, label]) => [
        svg("path", { class: "grid", d: `M${this.px(at)} ${top}v${height}` }),
        text({ x: this.px(at), y: top + height + 15 }, label),
      ]),
      ...yTicks(y, height / 60).flatMap(([at, label]) => [
        svg("path", { class: "grid", d: `M${left} ${this.py(at)}h${width}` }),
        text({ x: left - 6, y: this.py(at) + 4, "text-anchor": "end" }, label),
      ]),
      svg("rect", { class: "frame", ...this.box }),
      text({ class: "name", x: left + width / 2, y: top + height + 34 }, shortened(xName, width)),
      text({ class: "name", transform: `translate(11 ${top + height / 2}) rotate(-90)` }, shortened(yName, height)),
    );
  }

  /** The path through points; null lifts the pen. */
  trace(points) {
    return points
      .map((point, i) => (point ? `${points[i - 1] ? "L" : "M"}${this.px(point[0]).toFixed(1)} ${this.py(point[1]).toFixed(1)}` : ""))
      .join("");
  }

  path(kind, points) {
    return svg("path", { class: kind, d: this.trace(points) });
  }

  /** An arrow from a marker towards a place: or none if the way there is under `least` pixels. */
  arrow(kind, from, to, { least = 5, shortest = 14 } = {}) {
    const [x, y] = [this.px(from[0]), this.py(from[1])], [dx, dy] = [this.px(to[0]) - x, this.py(to[1]) - y];
    const way = Math.hypot(dx, dy);
    if (way < least) return null;
    const transform = `translate(${x} ${y}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
    return svg("path", { class: kind, transform, d: `M7 0H${Math.max(way, shortest)}m-4.5-3.5 4.5 3.5-4.5 3.5` });
  }

  ring(kind, [x, y], r) {
    return svg("circle", { class: kind, cx: this.px(x), cy: this.py(y), r });
  }

  /** Words beside a place, on its right if they fit and `leftwards` is not set, and inside the plot. */
  tag([x, y], words, leftwards = false) {
    const { box } = this, width = 6 * words.length, right = this.px(x) + 13;
    const left = !leftwards && right + width < box.x + box.width ? right : Math.max(right - 26 - width, box.x + 4);
    const anchor = left === right || left === box.x + 4 ? { x: left } : { x: right - 26, "text-anchor": "end" };
    return svg("text", { class: "tag", y: this.py(y) + (this.py(y) < box.y + 26 ? 20 : -11), ...anchor }, words);
  }

  /** The marker nearest to the pointer, if one is within reach. A small one is as easy to hit as any. */
  markerAt(event) {
    const corner = this.root.getBoundingClientRect();
    let found = null, reach = this.markers.length > CROWD ? 6 : 12;
    for (const marker of this.markers) {
      const away = Math.hypot(event.clientX - corner.left - this.px(marker.x), event.clientY - corner.top - this.py(marker.y));
      if (away <= reach) [found, reach] = [marker, away];
    }
    return found;
  }

  point(marker) {
    const at = marker && [marker.x, marker.y];
    this.node.classList.toggle("pointing", Boolean(marker));
    this.hover.replaceChildren(...(marker ? [this.ring("pointed", at, 10), this.tag(at, marker.title)] : []));
  }

  /** Ring the marker with this id, if there is one, and return it. */
  choose(id) {
    const marker = this.markers.find((each) => each.id === id);
    this.choice.replaceChildren(...(marker ? [this.ring("chosen", [marker.x, marker.y], 10)] : []));
    return marker;
  }

  /** Show markers {id, x, y, kind, shape, size, title}. One that was there before glides to its place. */
  show(markers) {
    const stale = new Set(this.marks.keys());
    this.markers = markers;
    this.point(null);
    this.node.classList.toggle("crowded", markers.length > CROWD);
    for (const { id, x, y, kind, shape, size } of markers) {
      if (!stale.delete(id)) this.marks.set(id, this.points.appendChild(svg("path", { "data-id": id })));
      const mark = this.marks.get(id);
      update(mark, "class", `mark ${kind}`);
      update(mark, "d", outline(shape, size));
      update(mark, "style", `transform: translate(${this.px(x).toFixed(1)}px, ${this.py(y).toFixed(1)}px)`);
    }
    for (const id of stale) {
      this.marks.get(id).remove();
      this.marks.delete(id);
    }
  }

  draw(under, over) {
    this.under.replaceChildren(...under.filter(Boolean));
    this.over.replaceChildren(...over.filter(Boolean));
  }
}
