// Tables, and the ledger whose rows a user chooses.
import { h } from "dom";

/** A table. A heading that starts with "<" is a column of text; a cell may be a ready <td>. */
export function table(headings, rows, footer) {
  const kind = (column) => (headings[column].startsWith("<") ? "text" : null);
  const line = (cells) =>
    h("tr", {}, cells.map((cell, column) => (cell?.tagName === "TD" ? cell : h("td", { class: kind(column) }, cell))));
  const head = headings.map((text, column) => h("th", { class: kind(column), scope: "col" }, text.replace(/^</, "")));
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(line)), footer ? h("tfoot", {}, line(footer)) : null);
}

export function figures(node, pairs) {
  node.replaceChildren(...pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

export const verdict = (holds) => h("span", { class: holds ? "good" : "bad" }, holds ? "✓ holds" : "✗ differs");

/** Put a table in `node` whose rows are chosen by mouse or keyboard. Returns the function that chooses. */
export function ledger(node, content, onSelect, first = Infinity) {
  const rows = [...content.tBodies[0].rows];
  const focused = node.contains(document.activeElement);
  let current = 0;
  function select(index, focus = false) {
    if (!rows.length) return;
    current = Math.max(0, Math.min(index, rows.length - 1));
    rows.forEach((row, i) => {
      row.setAttribute("aria-selected", i === current);
      row.tabIndex = i === current ? 0 : -1;
    });
    onSelect(current);
    if (focus) rows[current].focus({ preventScroll: true });
    requestAnimationFrame(reveal);
  }
  function reveal() {
    if (!content.isConnected) return;
    const top = rows[current].offsetTop, bottom = top + rows[current].offsetHeight;
    node.scrollTop = Math.min(Math.max(node.scrollTop, bottom - node.clientHeight), top - rows[0].offsetTop);
  }
  rows.forEach((row, i) => row.addEventListener("click", () => select(i, true)));
  content.setAttribute("role", "grid");
  content.addEventListener("keydown", (event) => {
    const to = { ArrowUp: current - 1, ArrowDown: current + 1, Home: 0, End: rows.length }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    select(to, true);
  });
  node.replaceChildren(content);
  select(first, focused);
  return select;
}
