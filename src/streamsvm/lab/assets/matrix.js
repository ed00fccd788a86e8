// A matrix as a table of numbers or, when it is large, as a heat map.
import { h } from "dom";
import { brief, fixed } from "numbers";

const POSITIVE = [59, 120, 246], NEGATIVE = [234, 120, 20];
const SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉";

export const subscript = (label) => label.replace(/\d/g, (digit) => SUBSCRIPTS[digit]).replace("+", "₊");

/** With `bordered`, the last row and column are told apart from the block before them. */
export function matrixFigure(title, matrix, names, bordered) {
  const body = !matrix ? h("p", { class: "note" }, "No points.") : matrix.cells ? numbers(matrix, names, bordered) : heatMap(matrix, bordered);
  return h("figure", {}, h("h3", {}, title), h("div", { class: "scroll" }, body));
}

/** The width in pixels that a figure of this matrix needs. */
export const widthOf = (matrix) => (matrix?.cells ? Math.max(40 + matrix.n * (matrix.n > 4 ? 66 : 88), 240) : 240);

function numbers({ n, cells }, names, bordered) {
  const edge = bordered ? n - 1 : n;
  const kind = (i, j) => (i === edge && j === edge ? "border corner" : i === edge || j === edge ? "border" : "frozen");
  const rows = cells.map((row, i) =>
    h("tr", {}, h("th", {}, names[i]), row.map((value, j) => h("td", { class: kind(i, j) }, fixed(value, n > 4 ? 4 : 6)))),
  );
  return h("table", { class: "matrix", style: `--n: ${n}` }, h("tr", {}, h("th"), names.map((name) => h("th", {}, name))), rows);
}

function heatMap({ n, side, heat, scale, corner }, bordered) {
  const shades = atob(heat), image = new ImageData(side, side);
  for (let i = 0; i < shades.length; i++) {
    const shade = (shades.charCodeAt(i) << 24) >> 24;
    image.data.set(shade < 0 ? NEGATIVE : POSITIVE, 4 * i);
    image.data[4 * i + 3] = 2 * Math.abs(shade);
  }
  // One pixel a cell, which the styles enlarge. The border is cut off, to be drawn apart and wider.
  const bands = bordered ? [[0, side - 1], [side - 1, 1]] : [[0, side]];
  const parts = bands.flatMap(([y, height]) =>
    bands.map(([x, width]) => {
      const canvas = h("canvas", { width, height });
      canvas.getContext("2d").putImageData(image, -x, -y);
      return canvas;
    }),
  );
  const map = h("div", { class: bordered ? "heat bordered" : "heat", role: "img", "aria-label": `Heat map, ${n} by ${n}` }, parts);
  const limit = brief(scale, 2), ramp = h("span", { class: "scale" }, `−${limit}`, h("i"), limit);
  return h("div", { class: "heat-map" }, map, h("p", { class: "note" }, h("span", {}, `${n} × ${n}, corner ${brief(corner, 4)}`), ramp));
}
