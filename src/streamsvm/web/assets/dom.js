// Making and renewing elements. Text only ever enters the page as text nodes.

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
