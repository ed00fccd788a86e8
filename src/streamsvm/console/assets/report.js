// The charts of a report, which share one zoom and one cursor.
import { legend } from "chart";
import { $, pageData } from "dom";
import { Timeline } from "timeline";

const { axis, plots } = pageData();
const LEAST_ROOM = 40; // buckets shown on either side of a chosen entry

function zoom(span) {
  $("whole").disabled = !span;
  for (const timeline of timelines) timeline.zoom(span);
}

function point(index, source) {
  for (const timeline of timelines) timeline.point(index, timeline === source);
}

const timelines = plots.map((plot, i) => {
  legend($(`legend-${i}`), plot.layers.map(({ shape, style, label }) => [`${shape} ${style}`, label, "line"]).reverse());
  return new Timeline($(`plot-${i}`), axis, plot, { zoom, point });
});
$("whole").addEventListener("click", () => zoom(null));

for (const button of document.querySelectorAll("#entries button")) {
  button.addEventListener("click", () => {
    const [first, last] = [button.dataset.first, button.dataset.last].map((row) => Math.floor((row - 1) / axis.width));
    const room = Math.max(LEAST_ROOM, Math.round((last - first) / 4));
    zoom([Math.max(first - room, 0), Math.min(last + room, axis.x.length - 1)]);
    point(first, null);
    $("plot-0").parentNode.scrollIntoView({ block: "nearest" });
  });
}
