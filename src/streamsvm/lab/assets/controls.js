// The fields that a user types in, and the message that refuses what was typed.
import { $, h } from "dom";
import { brief } from "numbers";

const KERNELS = ["rbf", "laplacian", "poly", "linear"];
const LABELS = { gamma: "gamma", degree: "degree", coef0: "coef0", C: "C", epsilon: "ε", nu: "ν", tol: "tol", window: "window" };
const WORDS = { window: { "": null, none: null }, nu: { auto: "auto" } };
const edits = new Map(); // the text of each field that has been entered, until it is accepted or dropped

const refusal = (field, message) => Object.assign(new Error(message), { field });
const parameterFields = () => $("parameters").querySelectorAll("[name]");

/** A field's number, written with a point or a comma. */
export function numberIn(field, text, largest = Infinity) {
  const name = field.parentNode.firstChild.textContent, word = text.trim().replaceAll("−", "-");
  const words = Object.keys(WORDS[field.name] ?? {}).filter(Boolean);
  const wanted = ["a number", ...words].join(" or ");
  if (!word) throw refusal(field, `${name} is empty. Type ${wanted}.`);
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(word)) {
    throw refusal(field, `${name}: ${word} can be read in two ways. Type ${word.replace(",", "")} or ${word.replace(",", ".")}.`);
  }
  const number = Number(word.replace(",", "."));
  if (!Number.isFinite(number)) throw refusal(field, `${name} must be ${wanted}; got “${word}”.`);
  if (Math.abs(number) > largest) throw refusal(field, `${name} must be within ±${brief(largest)}; got “${word}”.`);
  return number;
}

function parameterIn(field, text) {
  if (field.name === "kernel") return text;
  const words = WORDS[field.name] ?? {}, word = text.trim().toLowerCase();
  return Object.hasOwn(words, word) ? words[word] : numberIn(field, text);
}

/** Offer `accept` the entered values that differ from `parameters`. Refused ones stay entered, to be offered again. */
export async function applyEdits(parameters, accept) {
  const entered = [...edits];
  const values = entered.map(([field, text]) => [field.name, parameterIn(field, text)]);
  const changes = values.filter(([name, value]) => value !== parameters[name]);
  try {
    if (changes.length) await accept(Object.fromEntries(changes));
  } catch (error) {
    const [field] = entered.find(([{ name }]) => error.message.startsWith(`${name} `)) ?? entered[0];
    throw refusal(field, error.message);
  }
  for (const [field, text] of entered) if (edits.get(field) === text) edits.delete(field);
}

function drop(field) {
  edits.delete(field);
  field.value = field.dataset.shown;
}

/** Put back every field that holds a refused value, and say whether there was one. */
export function dropEdits() {
  const fields = [...edits.keys()];
  fields.forEach(drop);
  return fields.length > 0;
}

/** Show an error, or none. Its field gets the focus, unless that would cut into typing elsewhere. */
export function report(error) {
  const field = error?.field, active = document.activeElement;
  $("problem").hidden = !error;
  $("problem").textContent = error ? error.message + (edits.has(field) ? " Esc puts back the last value." : "") : "";
  for (const marked of document.querySelectorAll("[aria-invalid]")) marked.removeAttribute("aria-invalid");
  field?.setAttribute("aria-invalid", true);
  const typing = active.matches("#parameters input") && active.value !== (edits.get(active) ?? active.dataset.shown);
  if (!typing) field?.focus();
  if (error) $("problem").scrollIntoView({ block: "nearest" });
}

function applies(name, { kernel }) {
  return name === "gamma" ? kernel !== "linear" : name === "degree" || name === "coef0" ? kernel === "poly" : true;
}

function labelledField(name, onEdit) {
  const change = ({ target }) => (edits.set(target, target.value), onEdit());
  const keydown = ({ key, target }) => key === "Escape" && (drop(target), onEdit());
  const shared = { name, change, keydown, "aria-errormessage": "problem" };
  const field = name === "kernel"
    ? h("select", shared, KERNELS.map((kernel) => h("option", {}, kernel)))
    : h("input", { ...shared, placeholder: name === "window" ? "none" : null, autocomplete: "off" });
  return h("label", {}, LABELS[name] ?? name, field);
}

/** Show the parameters, leaving alone the fields that are there, so that focus and typing stay put. */
export function showParameters(parameters, enabled, onEdit) {
  const node = $("parameters"), names = ["kernel", ...Object.keys(LABELS).filter((name) => name in parameters)];
  if (node.dataset.names !== String(names)) {
    node.dataset.names = String(names);
    node.replaceChildren(...names.map((name) => labelledField(name, onEdit)));
  }
  for (const field of parameterFields()) {
    const value = parameters[field.name] ?? "", text = value > 0 && value < 1e-3 ? value.toExponential() : String(value);
    const inUse = edits.has(field) || (field === document.activeElement && field.dataset.shown === text);
    if (!inUse) field.value = text;
    field.dataset.shown = text;
    field.disabled = !enabled;
    field.parentNode.hidden = !applies(field.name, parameters);
  }
}
