// The fields for a model's parameters.
import { $, h } from "dom";

const KERNELS = ["rbf", "laplacian", "poly", "linear"];
const LABELS = { gamma: "gamma", degree: "degree", coef0: "coef0", C: "C", epsilon: "ε", nu: "ν", tol: "tol", window: "window" };

/** A typed number, with a point or a comma; other text, such as "auto", is the server's to judge. */
export function typed(text) {
  const word = text.trim().replace("−", "-"), number = Number(word.replace(/,(?!\d{3}$)/, "."));
  return word === "" ? null : Number.isFinite(number) ? number : word;
}

function applies(name, { kernel }) {
  return name === "gamma" ? kernel !== "linear" : name === "degree" || name === "coef0" ? kernel === "poly" : true;
}

/** Show the parameters, leaving alone the fields that are there, so that focus stays put. */
export function showParameters(parameters, enabled, onChange) {
  const node = $("parameters"), names = ["kernel", ...Object.keys(LABELS).filter((name) => name in parameters)];
  if (node.dataset.names !== String(names)) {
    node.dataset.names = String(names);
    node.replaceChildren(...names.map((name) => {
      const change = ({ target }) => onChange(name, typed(target.value));
      const field = name === "kernel"
        ? h("select", { name, change }, KERNELS.map((kernel) => h("option", {}, kernel)))
        : h("input", { name, change, placeholder: name === "window" ? "none" : null, autocomplete: "off" });
      return h("label", {}, LABELS[name] ?? name, field);
    }));
  }
  for (const field of node.querySelectorAll("[name]")) {
    const value = parameters[field.name] ?? "", text = value > 0 && value < 1e-3 ? value.toExponential() : String(value);
    if (field.dataset.shown !== text || field !== document.activeElement) field.value = field.dataset.shown = text;
    field.disabled = !enabled;
    field.parentNode.hidden = !applies(field.name, parameters);
  }
}
