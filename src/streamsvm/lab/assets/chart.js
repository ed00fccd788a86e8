// Axes, paths and markers in SVG.
import { brief, h, svg } from "dom";

const MARGIN = { left: 52, right: 8, top: 8, bottom: 38 };

const SHAPES = {
  support: "M0-1.35 1.35 0 0 1.35-1.35 0Z",
  error: "M0-1.3 1.25.95-1.25.95Z",
  new: "M0-1.7.47-.6 1.6-.5.75.27 1 1.4 0 .8-1 1.4-.75.27-1.6-.5-.47-.6Z",
};

function shape(kind, size) {
  const path = SHAPES[kind];
  if (!path) return `M${-size} 0a${size} ${size} 0 1 0 ${2 * size} 0a${size} ${size} 0 1 0 ${-2 * size} 0Z`;
  return path.replace(/-?\d*\.?\d+/g, (number) => ` ${(number * size).toFixed(2)}`);
}

/** A marker, or with `line` a stroke, at the size of text. */
export function key(kind, line = false) {
  const drawing = svg("path", { class: kind, d: line ? "M-8 0H8" : shape(kind, 4.4) });
  return svg("svg", { class: "key", width: line ? 16 : 12, height: 12, viewBox: line ? "-8 -6 16 12" : "-6 -6 12 12" }, drawing);
}

export function legend(node, entries) {
  node.replaceChildren(...entries.map(([kind, text, line]) => h("span", {}, key(kind, line), text)));
}

function roundTicks([low, high], count) {
  const rough = (high - low) / Math.max(count, 2), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.85 * rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => [(first + i) * step, brief((first + i) * step, 10)]);
}

export class Chart {
  /** `redraw` is called when the size changes. */
  constructor(node, redraw) {
    this.node = node;
    this.marks = new Map();
    this.clip = svg("rect");
    [this.axes, this.under, this.points, this.over] = [0, 1, 2, 3].map(() => svg("g"));
    const inside = svg("g", { "clip-path": `url(#${node.id}-clip)` }, this.under, this.points, this.over);
    this.root = svg("svg", { role: "img" }, svg("clipPath", { id: `${node.id}-clip` }, this.clip), this.axes, inside);
    node.append(this.root);
    new ResizeObserver(() => node.clientWidth && redraw()).observe(node);
  }

  /** Set the ranges and draw the axes. With `equal`, one range widens until both have one scale. */
  frame({ x, y, xName, yName, equal = false, xTicks = roundTicks, yTicks = roundTicks }) {
    const { left, top } = MARGIN;
    const width = Math.max(this.node.clientWidth - left - MARGIN.right, 1);
    const height = Math.max(this.node.clientHeight - top - MARGIN.bottom, 1);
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
      return u < 0 || u > 1 || v < 0 || v > 1 ? null : [x[0] + u * (x[1] - x[0]), y[1] - v * (y[1] - y[0])];
    };
    for (const [name, value] of Object.entries(this.box)) this.clip.setAttribute(name, value);
    const text = (attributes, words) => svg("text", { "text-anchor": "middle", ...attributes }, words);
    this.root.setAttribute("aria-label", `${yName} against ${xName}`);
    this.axes.replaceChildren(
      ...xTicks(x, width / 80).flatMap(([at, label]) => [
        svg("path", { class: "grid", d: `M${this.px(at)} ${top}v${height}` }),
        text({ x: this.px(at), y: top + height + 15 }, label),
      ]),
      ...yTicks(y, height / 60).flatMap(([at, label]) => [
        svg("path", { class: "grid", d: `M${left} ${this.py(at)}h${width}` }),
        text({ x: left - 6, y: this.py(at) + 4, "text-anchor": "end" }, label),
      ]),
      svg("rect", { class: "frame", ...this.box }),
      text({ class: "name", x: left + width / 2, y: top + height + 34 }, xName),
      text({ class: "name", transform: `translate(11 ${top + height / 2}) rotate(-90)` }, yName),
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

  /** An arrow that stops short of the marker at its end, or null if it would be too short to see. */
  arrow(kind, from, to) {
    const [x, y] = [this.px(from[0]), this.py(from[1])], [dx, dy] = [this.px(to[0]) - x, this.py(to[1]) - y];
    const length = Math.hypot(dx, dy) - 8;
    if (length < 4) return null;
    const transform = `translate(${x} ${y}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
    return svg("path", { class: kind, transform, d: `M0 0H${length}m-5-3.5 5 3.5-5 3.5` });
  }

  halo([x, y]) {
    return svg("circle", { class: "halo", cx: this.px(x), cy: this.py(y), r: 12 });
  }

  tag([x, y], words) {
    const flip = this.px(x) > this.box.x + this.box.width - 60;
    return svg("text", { class: "tag", x: this.px(x) + (flip ? -12 : 12), y: this.py(y) - 9, "text-anchor": flip ? "end" : "start" }, words);
  }

  /** Show markers {id, x, y, kind, size, title}. One that was there before glides to its place. */
  show(markers) {
    const stale = new Set(this.marks.keys());
    this.node.classList.toggle("crowded", markers.length > 80);
    for (const { id, x, y, kind, size, title } of markers) {
      if (!stale.delete(id)) this.marks.set(id, this.points.appendChild(svg("path", { "data-id": id }, svg("title"))));
      const mark = this.marks.get(id);
      mark.setAttribute("class", `mark ${kind}`);
      mark.setAttribute("d", shape(kind, size));
      mark.firstChild.textContent = title;
      mark.style.transform = `translate(${this.px(x)}px, ${this.py(y)}px)`;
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
