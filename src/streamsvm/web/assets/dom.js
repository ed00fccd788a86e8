// Elements and numbers. Text only ever enters the page as text nodes.

export const $ = (id) => document.getElementById(id);
export const pageData = () => JSON.parse($("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child !== null && child !== false));
  return node;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Set an element's text, and leave a selection in it alone if the text is the same. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Give a node these children. One that is as it was stays, with its focus and its listeners. */
export function renew(node, children) {
  children.forEach((child, i) => {
    const old = node.children[i];
    if (!old) node.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (node.children.length > children.length) node.lastElementChild.remove();
}

const parts = new WeakMap();

/** Keep one part, `{ node, update, drop? }`, in a list for each item, and return them. `make` gives a new one. */
export function keyed(list, items, keyOf, make) {
  const old = parts.get(list) ?? new Map();
  const now = new Map(items.map((item) => [keyOf(item), old.get(keyOf(item)) ?? make()]));
  for (const [key, part] of old) {
    if (now.has(key)) continue;
    part.drop?.();
    part.node.remove();
  }
  parts.set(list, now);
  return items.map((item, i) => {
    const part = now.get(keyOf(item));
    // A node that is moved loses the focus, so the others move around it.
    while (list.children[i] !== part.node && part.node.contains(document.activeElement)) list.append(list.children[i]);
    if (list.children[i] !== part.node) list.insertBefore(part.node, list.children[i] ?? null);
    part.update(item);
    return part;
  });
}

const minus = (text) => text.replaceAll("-", "−");
export const scientific = (value) => (value === 0 ? "0" : minus(value.toExponential(2)));
export const brief = (value, digits = 6) => minus(String(Number(value.toPrecision(digits))));

/** A number for a column: with so many decimals, unless that would show under three digits or over seven. */
export function fixed(value, decimals = 6) {
  if (value === null || value === undefined) return "–";
  const size = Math.abs(value);
  if (size >= 1e7 || (size > 0 && size < 10 ** (2 - decimals))) return scientific(value);
  return minus(value.toFixed(Math.min(decimals, 7 - String(Math.floor(size)).length)));
}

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
