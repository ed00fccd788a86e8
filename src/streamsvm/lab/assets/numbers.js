// Numbers as text.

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
