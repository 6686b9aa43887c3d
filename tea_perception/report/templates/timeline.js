const SERIES = ["picks", "rejected", "targets", "withheld"];
const colourOf = (series) => (series === "picks" ? "picked" : series);

function drawTimeline() {
  const line = data.timeline;
  const chart = byId("timeline");
  const bins = line.used.map((_, bin) => bin);
  const [left, right, top, bottom] = [40, Math.max(chart.clientWidth - 20, 140), 10, chart.clientHeight - 40];
  const binWidth = (right - left) / bins.length;
  const x = (bin) => left + (bin + 0.5) * binWidth;
  const most = Math.max(4, ...SERIES.flatMap((series) => line[series]));
  const step = roundStep(most / 4);
  const ceiling = Math.ceil(most / step) * step;
  const y = (count) => bottom - ((bottom - top) * count) / ceiling;
  const usable = bins.filter((bin) => line.used[bin]);
  const marks = [];

  for (let count = 0; count <= ceiling; count += step) {
    marks.push(
      svg("line", { x1: left, x2: right, y1: y(count), y2: y(count), stroke: "var(--line)" }),
      svg("text", { x: left - 8, y: y(count) + 4, "text-anchor": "end" }, count));
  }
  for (const bin of bins.filter((each) => line.skipped[each])) {
    marks.push(svg("rect", {
      x: left + bin * binWidth, y: top, width: binWidth, height: bottom - top, fill: "var(--skipped)",
      opacity: 0.1 + (0.25 * line.skipped[bin]) / (line.skipped[bin] + line.used[bin]),
    }));
  }
  for (const series of SERIES) {
    // A bin with no usable frame breaks the line; "h0" shows a lone point as a dot.
    const d = usable.map((bin) => `${line.used[bin - 1] ? "L" : "M"}${x(bin)} ${y(line[series][bin])}h0`);
    marks.push(svg("path", {
      d: d.join(""), fill: "none", stroke: `var(--${colourOf(series)})`,
      "stroke-width": usable.length > 1 ? 2 : 9, "stroke-linecap": "round", "stroke-linejoin": "round",
    }));
  }
  const [first, last] = [usable[0], usable.at(-1)].map((bin) => line.time_s[bin]);
  const tick = roundStep(Math.max(0.01, (last - first) * Math.max(90 / (right - left), 2 / usable.length)));
  for (let n = Math.ceil(first / tick); n * tick <= last; n++) {
    const bin = nearest(usable, (each) => Math.abs(line.time_s[each] - n * tick));
    // A gap in the recording has no frames, and so gets no ticks.
    if (Math.abs(line.time_s[bin] - n * tick) > tick / 5) continue;
    const time = Number((n * tick).toFixed(2));
    marks.push(svg("text", { x: x(bin), y: bottom + 34, "text-anchor": "middle" }, `${time} s`));
  }
  const sampleX = (sample) => x((sample.index + 0.5) / line.span - 0.5);
  for (const sample of data.samples) {
    marks.push(svg("path", { d: `M${sampleX(sample)} ${bottom + 5}l6 11h-12z`, fill: "var(--ink)" }));
  }
  const cursor = svg("line", { y1: top, y2: bottom, stroke: "var(--quiet)", visibility: "hidden" });
  chart.replaceChildren(...marks, cursor);

  const pointerX = (event) => event.clientX - chart.getBoundingClientRect().left;
  chart.onpointermove = (event) => {
    const bin = nearest(bins, (each) => Math.abs(x(each) - pointerX(event)));
    filled(cursor, { x1: x(bin), x2: x(bin), visibility: "visible" }, []);
    const lines = !line.used[bin] ? [] : [
      seconds(line.time_s[bin]) + (line.span > 1 ? `, mean of ${line.used[bin]} frames` : ""),
      ...SERIES.map((series) => `${series}: ${line[series][bin]}`),
      `${line.milliseconds[bin]} ms a frame`,
    ];
    showTip(event, line.skipped[bin] ? [...lines, `skipped frames: ${line.skipped[bin]}`] : lines);
  };
  chart.onpointerleave = (event) => {
    cursor.setAttribute("visibility", "hidden");
    showTip(event, null);
  };
  chart.onclick = (event) => {
    showSample(nearest(data.samples, (sample) => Math.abs(sampleX(sample) - pointerX(event))));
    byId("frames").scrollIntoView({ behavior: "smooth" });
  };
}

byId("timeline-key").append(...SERIES.map((series) => key(colourOf(series), series)));
if (data.timeline.skipped.some(Boolean)) byId("timeline-key").append(key("skipped", "skipped frames"));
addEventListener("resize", drawTimeline);
drawTimeline();
