// Ticks and words for seconds since 1970, in UTC.

const [MINUTE, HOUR, DAY, MONTH] = [60, 3600, 86400, 2629800];
const SECONDS = [1, 2, 5, 15, 30].flatMap((n) => [n, n * MINUTE]).concat([1, 2, 3, 6, 12, 24, 48, 96, 168, 336].map((n) => n * HOUR));
const MONTHS = [1, 2, 3, 6, ...[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000].map((n) => 12 * n)];

const date = (time) => new Date(Math.round(1000 * time));
const words = (time, parts) => date(time).toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });
const multiples = (low, high, step) =>
  Array.from({ length: Math.floor(high / step) - Math.ceil(low / step) + 1 }, (_, i) => (Math.ceil(low / step) + i) * step);

export const moment = (time) => date(time).toISOString().replace("T", " ").replace(/( 00:00:00\.000|:00\.000|\.000)?Z/, "");

export function dateTicks([low, high], count) {
  const rough = (high - low) / Math.max(count, 2), step = Math.min(...SECONDS.filter((seconds) => seconds >= rough));
  if (step < Infinity) {
    const clock = (time) => date(time).toISOString().slice(11, step < MINUTE ? 19 : 16);
    return multiples(low, high, step).map((time) => [time, time % DAY ? clock(time) : words(time, { day: "numeric", month: "short" })]);
  }
  const months = MONTHS.find((n) => n * MONTH >= rough), monthOf = (time) => 12 * date(time).getUTCFullYear() + date(time).getUTCMonth();
  return multiples(monthOf(low), monthOf(high), months)
    .map((month) => [new Date(0).setUTCFullYear(0, month) / 1000, month % 12 ? { month: "short" } : { year: "numeric" }])
    .filter(([time]) => time >= low)
    .map(([time, parts]) => [time, words(time, parts)]);
}
