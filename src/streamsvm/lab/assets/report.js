// The charts of a report, which share one zoom and one cursor.
import { legend } from "chart";
import { $, pageData } from "dom";
import { Timeline } from "timeline";

const { axis, plots } = pageData();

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
