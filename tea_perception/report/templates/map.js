const mapCanvas = byId("map");
const mapShoots = data.map.shoots
  .map(([id, x, y, z, time, offered, label]) => ({ id, at: [x, y, z], time, offered, label }))
  .sort((a, b) => a.offered - b.offered);
const mapPoints = [...mapShoots.map((shoot) => shoot.at), ...data.map.path];
const extentOf = (values) => (values.length ? [Math.min(...values), Math.max(...values)] : [0, 0]);
const lengthAlong = (axis) => extentOf(mapPoints.map((at) => at[axis])).reduce((low, high) => high - low);
// Each screen direction is an axis and a sign. A row along Y is turned to lie across the page.
const [ACROSS, DOWN] = !data.map.z_is_up ? [[0, 1], [1, 1]]
  : lengthAlong(1) > 2 * lengthAlong(0) ? [[1, 1], [0, 1]] : [[0, 1], [1, -1]];
const flat = (at) => [ACROSS, DOWN].map(([axis, sign]) => sign * at[axis]);
const mapView = { centre: [0, 0], pixelsPerMetre: 1 };
const mapSize = () => [mapCanvas.clientWidth, mapCanvas.clientHeight];
const onScreen = (point, size) =>
  point.map((value, side) => (value - mapView.centre[side]) * mapView.pixelsPerMetre + size[side] / 2);

function fitMap() {
  const extents = [0, 1].map((side) => extentOf(mapPoints.map((at) => flat(at)[side])));
  mapView.centre = extents.map(([low, high]) => (low + high) / 2);
  mapView.pixelsPerMetre = Math.min(...extents.map(([low, high], side) =>
    Math.max(mapSize()[side] - 70, 1) / Math.max(high - low, 0.1)));
  drawMap();
}

function drawMap() {
  const size = mapSize();
  [mapCanvas.width, mapCanvas.height] = size.map((length) => length * devicePixelRatio);
  const pen = mapCanvas.getContext("2d");
  const style = getComputedStyle(mapCanvas);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";

  const step = roundStep(90 / mapView.pixelsPerMetre);
  [ACROSS, DOWN].forEach(([axis, sign], side) => {
    const half = size[side] / 2 / mapView.pixelsPerMetre;
    for (let n = Math.ceil((mapView.centre[side] - half) / step); n * step < mapView.centre[side] + half; n++) {
      const at = Math.round(onScreen([n * step, n * step], size)[side]);
      pen.fillStyle = colour("line");
      pen.fillRect(...(side ? [0, at, size[0], 1] : [at, 0, 1, size[1]]));
      pen.fillStyle = colour("quiet");
      const text = `${"xy"[axis]} ${Number((sign * n * step).toFixed(3))} m`;
      if (side ? at > 16 && at < size[1] - 24 : at > 0) pen.fillText(text, ...(side ? [4, at - 4] : [at + 4, size[1] - 6]));
    }
  });

  pen.strokeStyle = pen.fillStyle = colour("ink");
  pen.beginPath();
  for (const at of data.map.path) pen.lineTo(...onScreen(flat(at), size));
  pen.stroke();
  if (data.map.path.length) {
    const [x, y] = onScreen(flat(data.map.path.at(-1)), size);
    pen.fillRect(x - 4, y - 4, 8, 8);
  }
  const radius = Math.min(5, Math.max(1.5, 0.01 * mapView.pixelsPerMetre));
  const colours = [colour("withheld"), colour("targets")];
  for (const shoot of mapShoots) {
    pen.strokeStyle = pen.fillStyle = colours[shoot.offered];
    pen.beginPath();
    pen.arc(...onScreen(flat(shoot.at), size), radius, 0, 2 * Math.PI);
    if (shoot.offered) pen.fill();
    else pen.stroke();
  }
}

function zoomMap(factor) {
  mapView.pixelsPerMetre = Math.min(Math.max(mapView.pixelsPerMetre * factor, 1e-3), 5e4);
  drawMap();
}

mapCanvas.onpointermove = (event) => {
  if (event.buttons) {
    mapView.centre = [event.movementX, event.movementY]
      .map((moved, side) => mapView.centre[side] - moved / mapView.pixelsPerMetre);
    return drawMap();
  }
  const size = mapSize();
  const distance = ({ at }) => {
    const [x, y] = onScreen(flat(at), size);
    return Math.hypot(x - event.offsetX, y - event.offsetY);
  };
  const shoot = nearest(mapShoots, distance);
  showTip(event, shoot && distance(shoot) < 12 && [
    `#${shoot.id}: ${shoot.offered ? "offered" : "never offered"}, ${shoot.label}`,
    `${shoot.at.map((x) => x.toFixed(3)).join(", ")} m`,
    `first seen at ${seconds(shoot.time)}`,
  ]);
};
mapCanvas.onpointerleave = (event) => showTip(event, null);
byId("zoom-in").onclick = () => zoomMap(2);
byId("zoom-out").onclick = () => zoomMap(0.5);
byId("zoom-fit").onclick = fitMap;

byId("map-title").textContent = data.map.z_is_up ? "The row from above" : "Shoots as the camera faces them";
byId("map-key").append(key("targets", "offered"), key("withheld", "never offered"));
if (data.map.path.length) byId("map-key").append(key("ink", "camera"));
byId("map-note").textContent = [
  `${mapShoots.length} tracked shoots in ${data.map.frame_id}.`,
  data.map.one_in > 1 ? `The row is long, so one shoot in ${data.map.one_in} is shown.` : "",
  data.map.z_is_up ? "" : "For a map from above, replay with --target-frame and a frame fixed to the ground, such as odom.",
  "Drag to move.",
].join(" ");
addEventListener("resize", drawMap);
matchMedia("(prefers-color-scheme: dark)").onchange = drawMap;
fitMap();
