// A matrix as a table of numbers or, when it is large, as a heat map.
import { brief, fixed, h } from "dom";

const SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉";

/** The method counts points from 1, and ids count from 0. */
export const subscript = (id) => String(id + 1).replace(/\d/g, (digit) => SUBSCRIPTS[digit]);
export const pointName = (id) => `x${subscript(id)}`;

/** With `bordered`, the last row and column are told apart from the block before them. */
export function matrixFigure(title, matrix, ids, bordered) {
  const body = !matrix ? h("p", { class: "note" }, "No points.") : matrix.cells ? numbers(matrix, ids, bordered) : heatMap(matrix, bordered);
  return h("figure", {}, h("h3", {}, title), h("div", { class: "scroll" }, body));
}

/** The width in pixels that a figure of this matrix needs. */
export const widthOf = (matrix) => (matrix?.cells ? Math.max(40 + matrix.n * (matrix.n > 4 ? 66 : 82), 280) : 280);

function numbers({ n, cells }, ids, bordered) {
  const edge = bordered ? n - 1 : n;
  const kind = (i, j) => (i === edge && j === edge ? "border corner" : i === edge || j === edge ? "border" : "frozen");
  const rows = cells.map((row, i) =>
    h("tr", {}, h("th", {}, pointName(ids[i])), row.map((value, j) => h("td", { class: kind(i, j) }, fixed(value, n > 4 ? 4 : 6)))),
  );
  return h("table", { class: "matrix" }, h("tr", {}, h("th"), ids.map((id) => h("th", {}, pointName(id)))), rows);
}

function heatMap({ n, side, heat, scale, corner }, bordered) {
  const canvas = h("canvas", { class: "heat", width: 336, height: 336, role: "img", "aria-label": `Heat map, ${n} by ${n}` });
  const pen = canvas.getContext("2d"), shades = atob(heat), image = new ImageData(side, side);
  for (let i = 0; i < shades.length; i++) {
    const shade = (shades.charCodeAt(i) << 24) >> 24;
    image.data.set([...(shade < 0 ? [234, 120, 20] : [59, 120, 246]), 2 * Math.abs(shade)], 4 * i);
  }
  const cells = h("canvas", { width: side, height: side });
  cells.getContext("2d").putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  // The border is set off by a gap, and drawn at least as wide as it needs to be seen.
  const edge = Math.max(336 / side, 14), block = 336 - edge - 8;
  const bands = bordered ? [[0, side - 1, 0, block], [side - 1, 1, block + 8, edge]] : [[0, side, 0, 336]];
  for (const [x, across, left, width] of bands) {
    for (const [y, down, top, height] of bands) {
      pen.drawImage(cells, x, y, across, down, left, top, width, height);
      pen.strokeStyle = "#8886";
      pen.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
    }
  }
  const facts = [`${n} × ${n}`, "Blue +, orange −", `Full at ±${brief(scale, 2)}`, `Corner ${brief(corner, 4)}`];
  return h("div", { class: "heat-row" }, canvas, h("div", { class: "note" }, facts.map((fact) => h("p", {}, fact))));
}
