// A map to draw on. It reports the clicked points and its view; the server makes the shape and sends what to show.
// Points are [longitude, latitude]. Names go only to the canvas and to textContent, so they stay text.

const BLUE = "#0072B2", INK = "#1B1F24";
const CLICK_PX = 5, GRIP_PX = 14, REST_MS = 300;
const EQUATOR_M = 40075016, RADIANS = Math.PI / 180;
const LEAST_SCALE = 3, MOST_SCALE = 1e6; // pixels to a degree of longitude

const mercator = ([x, y]) => [x, Math.asinh(Math.tan(y * RADIANS)) / RADIANS];
const degrees = ([x, y]) => [x, Math.atan(Math.sinh(y * RADIANS)) / RADIANS];
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const between = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

class DrawingMap {
  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector("canvas");
    this.pen = this.canvas.getContext("2d");
    this.pointers = new Map();
    const actions = {
      in: () => this.zoom(2), out: () => this.zoom(0.5), undo: () => this.undo(), clear: () => this.change([]),
    };
    for (const button of root.querySelectorAll("button")) button.onclick = actions[button.name];
    this.canvas.onpointerdown = (event) => this.press(event);
    this.canvas.onpointermove = (event) => this.move(event);
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => this.release(event);
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(2 ** clamp(-event.deltaY / (event.deltaMode ? 6 : 240), -1, 1), this.at(event));
    };
    new ResizeObserver(() => this.paintSoon()).observe(this.canvas);
  }

  // The user may have clicked again since the server last heard, so its points are taken only in a new edition.
  update(data, report) {
    if (data.edition !== this.data?.edition) [this.points, this.history] = [data.points, []];
    [this.data, this.report] = [data, report];
    this.root.style.height = `${data.height}px`;
    this.root.querySelector(".credit").textContent = data.credit;
    this.paintSoon();
  }

  get size() { return [this.canvas.clientWidth, this.canvas.clientHeight]; }

  at(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  pixel(point) {
    const [x, y] = mercator(point);
    return [this.half[0] + (x - this.centre[0]) * this.scale, this.half[1] - (y - this.centre[1]) * this.scale];
  }

  point([x, y]) {
    return degrees([this.centre[0] + (x - this.half[0]) / this.scale, this.centre[1] - (y - this.half[1]) / this.scale]);
  }

  fit([west, south, east, north]) {
    const [low, high] = [mercator([west, south]), mercator([east, north])];
    this.centre = between(low, high);
    this.scale = clamp(Math.min(...this.size.map((side, i) => side / (high[i] - low[i]))), LEAST_SCALE, MOST_SCALE);
  }

  pan(from, to) {
    const [x, y] = this.centre;
    this.centre = [clamp(x - (to[0] - from[0]) / this.scale, -180, 180), clamp(y + (to[1] - from[1]) / this.scale, -180, 180)];
    this.reportView();
    this.paintSoon();
  }

  zoom(times, about = this.half) {
    const fixed = this.point(about);
    this.scale = clamp(this.scale * times, LEAST_SCALE, MOST_SCALE);
    this.pan(this.pixel(fixed), about);
  }

  view() { return [...this.point([0, this.size[1]]), ...this.point([this.size[0], 0])]; }

  reportView() {
    clearTimeout(this.resting);
    const report = () => this.canvas.isConnected && this.report("view", { box: this.view(), size: this.size });
    this.resting = setTimeout(report, REST_MS);
  }

  press(event) {
    if (event.button || !this.scale) return;
    const at = this.at(event);
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, at);
    if (this.pointers.size > 1) { // a second finger makes a pinch, which draws nothing
      this.points = this.gesture.before;
      Object.assign(this.gesture, { grip: -1, moved: true });
    } else {
      const grip = this.points.findIndex((point) => apart(this.pixel(point), at) <= GRIP_PX);
      this.gesture = { start: at, grip, moved: false, before: this.points };
    }
  }

  move(event) {
    const [last, at, gesture] = [this.pointers.get(event.pointerId), this.at(event), this.gesture];
    if (!last || !(gesture.moved ||= apart(gesture.start, at) > CLICK_PX)) return;
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.pointers.set(event.pointerId, at);
    if (other) {
      this.pan(between(last, other), between(at, other));
      this.zoom((apart(at, other) || 1) / (apart(last, other) || 1), between(at, other));
    } else if (gesture.grip >= 0) {
      this.points = this.points.map((point, i) => (i === gesture.grip ? this.point(at) : point));
      this.paintSoon();
    } else this.pan(last, at);
  }

  release(event) {
    if (!this.pointers.delete(event.pointerId) || this.pointers.size) return;
    const [{ grip, moved, before, start }, dragged] = [this.gesture, this.points];
    this.points = before;
    if (event.type === "pointercancel") this.paintSoon();
    else if (moved && grip >= 0) this.change(dragged);
    else if (!moved && this.data.kind === "Circle") this.change([this.point(start)]);
    else if (!moved && grip < 0) this.change([...before, this.point(start)]);
  }

  change(points) {
    this.history.push(this.points);
    this.send(points);
  }

  undo() { this.send(this.history.pop() ?? this.points.slice(0, -1)); }

  send(points) {
    this.points = points;
    this.report("clicks", { edition: this.data.edition, points });
    this.paintSoon();
  }

  paintSoon() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.size.every(Boolean)) this.paint();
    });
  }

  paint() {
    const { pen, data, size } = this, density = window.devicePixelRatio;
    [this.canvas.width, this.canvas.height] = size.map((side) => Math.round(side * density));
    this.half = size.map((side) => side / 2);
    if (!this.scale) this.fit(data.view);
    if (String(size) !== String(this.knownSize ?? data.size)) this.reportView();
    this.knownSize = size;
    this.canvas.dataset.view = this.view();
    pen.scale(density, density);
    Object.assign(pen, { lineCap: "round", lineJoin: "round", font: "11px sans-serif", textBaseline: "middle" });
    const metresAPixel = (EQUATOR_M / 360 / this.scale) * Math.cos(degrees(this.centre)[1] * RADIANS);
    const width = (street) => Math.max(street.width_m / metresAPixel, street.least_px);
    for (const street of data.streets) this.stroke(street.lines, street.casing, width(street) + 1);
    for (const street of data.streets) if (width(street) > 2) this.stroke(street.lines, street.fill, width(street) - 1);
    if (this.stroke(data.outline, BLUE, 2)) {
      pen.fillStyle = `${BLUE}22`;
      pen.fill("evenodd");
    }
    for (const [x, y, crashes] of data.crashes) this.dot([x, y], clamp(2.5 * crashes ** 0.3, 0, 9), "#D55E00AA");
    this.paintNames();
    if (!data.outline.length || this.gesture?.grip >= 0 && this.pointers.size) this.stroke([this.points], BLUE, 1);
    for (const point of this.points) {
      this.dot(point, 6, BLUE);
      this.dot(point, 3.5, "white");
    }
    this.paintScale(metresAPixel);
    this.root.querySelector("[name=undo]").disabled = !this.history.length && !this.points.length;
    this.root.querySelector("[name=clear]").disabled = !this.points.length && !data.outline.length;
  }

  stroke(lines, strokeStyle, lineWidth) {
    Object.assign(this.pen, { strokeStyle, lineWidth }).beginPath();
    for (const line of lines) line.forEach((point, i) => this.pen[i ? "lineTo" : "moveTo"](...this.pixel(point)));
    this.pen.stroke();
    return lines.length;
  }

  dot(point, radius, fillStyle) {
    Object.assign(this.pen, { fillStyle }).beginPath();
    this.pen.arc(...this.pixel(point), radius, 0, 2 * Math.PI);
    this.pen.fill();
  }

  // The server has placed the names for the view that it last heard of. On a smaller scale they would collide.
  paintNames() {
    const { pen } = this;
    for (const { text, at, angle, scale } of this.data.names) {
      if (this.scale < 0.8 * scale) continue;
      pen.save();
      pen.translate(...this.pixel(at));
      pen.rotate(-angle * RADIANS);
      Object.assign(pen, { textAlign: "center", strokeStyle: "white", lineWidth: 3, fillStyle: INK });
      pen.strokeText(text, 0, 0);
      pen.fillText(text, 0, 0);
      pen.restore();
    }
  }

  paintScale(metresAPixel) {
    const unit = 10 ** Math.floor(Math.log10(120 * metresAPixel)), bottom = this.size[1] - 12;
    const metres = unit * [5, 2, 1].find((times) => times * unit <= 120 * metresAPixel);
    this.pen.fillStyle = INK;
    this.pen.fillRect(10, bottom, metres / metresAPixel, 2);
    this.pen.fillText(metres < 1000 ? `${metres} m` : `${metres / 1000} km`, 10, bottom - 9);
  }
}

// Streamlit calls this again whenever the data change, with the same element.
export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".map");
  (root.drawingMap ??= new DrawingMap(root)).update(data, setStateValue);
}
