const viewer = { sample: data.samples[0], shoot: null, depth: false, hidden: new Set() };
const outcomeOf = (shoot) => shoot.reason ?? shoot.kind;
const visibleShoots = () =>
  viewer.sample.shoots.filter((shoot) => !viewer.hidden.has(outcomeOf(shoot)));
const verdictOf = (shoot) =>
  ({ picked: "Picked", rejected: `Rejected: ${shoot.reason}`, weak: "Below min_score" })[shoot.kind];
const stepped = (items, item, step) => items.at((items.indexOf(item) + step) % items.length);

function showSample(sample) {
  viewer.sample = sample;
  viewer.shoot = visibleShoots()[0];
  byId("frame-title").textContent =
    `frame ${sample.index + 1} at ${seconds(sample.time_s)} · ${sample.size.join(" × ")}`;
  const film = byId("film");
  const current = film.children[data.samples.indexOf(sample)];
  for (const button of film.children) button.setAttribute("aria-current", button === current);
  film.scrollLeft = current.offsetLeft - film.offsetLeft - (film.clientWidth - current.offsetWidth) / 2;
  drawViewer();
}

function drawViewer() {
  const { sample, depth } = viewer;
  const [width, height] = sample.size;
  const radius = width / 300;
  const area = ({ box }) => (box ? (box[2] - box[0]) * (box[3] - box[1]) : 0);
  // Small boxes go on top, where they can be clicked.
  const shoots = visibleShoots().sort((a, b) => area(b) - area(a));
  const picks = shoots.filter((shoot) => shoot.pixel);
  byId("picture").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("picture").replaceChildren(
    svg("image", { href: depth ? sample.depth : sample.color, width, height, preserveAspectRatio: "none" }),
    ...shoots.filter((shoot) => area(shoot) > 0).map(boxOf),
    ...picks.filter((pick) => pick.axis_end).map(({ pixel, axis_end }) =>
      svg("line", { x1: pixel[0], y1: pixel[1], x2: axis_end[0], y2: axis_end[1] })),
    ...picks.map(({ pixel: [cx, cy] }) => svg("circle", { class: "cut", cx, cy, r: radius })),
    ...(viewer.hidden.has("targets") ? [] : sample.targets).map(([cx, cy]) =>
      svg("circle", { class: "target", cx, cy, r: 2.4 * radius })),
  );
  byId("show-depth").setAttribute("aria-pressed", depth);
  const range = sample.depth_range_m;
  byId("depth-scale").textContent = !depth ? ""
    : range ? `light ${range[0]} m, dark ${range[1]} m, red no depth` : "no valid depth";
  drawOutcomes();
  drawShoot();
}

function boxOf(shoot) {
  const [x, y, right, bottom] = shoot.box;
  return svg("rect", {
    x, y, width: right - x, height: bottom - y,
    class: shoot === viewer.shoot ? `${shoot.kind} chosen` : shoot.kind,
    onclick: (event) => { showTip(event, null); choose(shoot); },
    onpointermove: (event) => showTip(event, [verdictOf(shoot), `${shoot.grade}, score ${shoot.score.toFixed(2)}`]),
    onpointerleave: (event) => showTip(event, null),
  });
}

function drawOutcomes() {
  const groups = new Map();
  for (const shoot of viewer.sample.shoots) {
    groups.set(outcomeOf(shoot), [shoot.kind, 1 + (groups.get(outcomeOf(shoot))?.[1] ?? 0)]);
  }
  if (viewer.sample.targets.length) groups.set("targets", ["targets", viewer.sample.targets.length]);
  byId("outcomes").replaceChildren(...[...groups].map(([name, [colour, count]]) =>
    key(colour, `${name === "weak" ? "below min_score" : name} ${count}`, "button", {
      "aria-pressed": !viewer.hidden.has(name),
      onclick: () => {
        if (!viewer.hidden.delete(name)) viewer.hidden.add(name);
        choose(visibleShoots().includes(viewer.shoot) ? viewer.shoot : visibleShoots()[0]);
      },
    })));
}

function drawShoot() {
  const { shoot, sample } = viewer;
  byId("verdict").textContent = shoot ? verdictOf(shoot) : "No shoot to show";
  byId("verdict").style.color = shoot ? `var(--${shoot.kind})` : "";
  byId("meaning").textContent = shoot ? meaningOf(shoot) : "";
  const [sheetWidth, sheetHeight] = sample.sheet_size;
  byId("steps").replaceChildren(...(shoot?.steps ?? []).map(([name, x, y, width, height], at) =>
    html("figure", {},
      svg("svg", { viewBox: `0 0 ${width} ${height}` },
        svg("svg", { viewBox: `${x} ${y} ${width} ${height}`, width, height },
          svg("image", { href: sample.sheet, width: sheetWidth, height: sheetHeight, preserveAspectRatio: "none" }))),
      html("figcaption", { class: "quiet" }, `${at + 1}. ${name}`))));
  byId("facts").replaceChildren(...Object.entries(shoot ? factsOf(shoot) : {})
    .filter(([, value]) => value)
    .map(([name, value]) => html("tr", {}, html("th", {}, name), html("td", {}, value))));
}

function meaningOf({ kind, reason, track }) {
  if (kind === "rejected") return data.meanings.rejected[reason] ?? "";
  if (kind === "weak") return `The score is under ${data.min_score}, so the shoot went no further.`;
  if (!track) return "No target lies at this place.";
  if (!track.reason) return `Offered as target #${track.id}, number ${track.order} in the picking order.`;
  return `Target #${track.id} is withheld (${track.reason}). ${data.meanings.withheld[track.reason] ?? ""}`;
}

function factsOf(shoot) {
  return {
    Grade: shoot.grade,
    Score: shoot.score.toFixed(2),
    Box: shoot.box && `${shoot.box.map(Math.round).join(", ")} px`,
    "Cut point": shoot.pixel && `${shoot.pixel.map(Math.round).join(", ")} px`,
    Position: shoot.position && `${shoot.position.map((x) => x.toFixed(3)).join(", ")} m in ${viewer.sample.frame_id}`,
    "Sigma, this frame": shoot.sigma_m && millimetres(shoot.sigma_m),
    "Sigma, fused": shoot.track?.sigma_m && millimetres(shoot.track.sigma_m),
    Sway: shoot.track?.sway_m && millimetres(shoot.track.sway_m),
  };
}

function choose(shoot) {
  viewer.shoot = shoot;
  drawViewer();
}

const stepSample = (step) => showSample(stepped(data.samples, viewer.sample, step));
const stepShoot = (step) => choose(stepped(visibleShoots(), viewer.shoot, step));
const keys = {};
for (const [id, name, action] of [
  ["previous-frame", "ArrowLeft", () => stepSample(-1)],
  ["next-frame", "ArrowRight", () => stepSample(1)],
  ["previous-shoot", "p", () => stepShoot(-1)],
  ["next-shoot", "n", () => stepShoot(1)],
  ["show-depth", "d", () => { viewer.depth = !viewer.depth; drawViewer(); }],
]) byId(id).onclick = keys[name] = action;
onkeydown = (event) => {
  if (!event.altKey && !event.ctrlKey && !event.metaKey) (keys[event.key] ?? keys[event.key.toLowerCase()])?.();
};

byId("film").append(...data.samples.map((sample) =>
  html("button", { onclick: () => showSample(sample) },
    html("img", { src: sample.color, alt: "" }), seconds(sample.time_s))));
byId("film").hidden = data.samples.length < 2;
showSample(data.samples[0]);
