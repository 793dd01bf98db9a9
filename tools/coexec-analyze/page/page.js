"use strict";
// Text from the input reaches the page only through textContent and fillText.

const builds = JSON.parse(document.getElementById("data").textContent);
const COLOURS = { matrix: "#2563c9", vector: "#2e9e5b", trans: "#8a4fc7", lds: "#e08a1e", memory: "#17a2b0", scalar: "#8a94a3" };
const STALLED = "#f2b8b5", BEHIND_MATRIX = "#dbe6f8";
const KEY = [["matrix", COLOURS.matrix], ["vector", COLOURS.vector], ["transcendental", COLOURS.trans], ["LDS", COLOURS.lds],
  ["global memory", COLOURS.memory], ["scalar", COLOURS.scalar], ["stalled", STALLED], ["waiting for the busy matrix unit", BEHIND_MATRIX]];
const LABELS = 64, LANE = 20, AXIS = 18;

// All builds share one time axis, so that their lengths compare.
const view = { start: 0, span: 1 };
let panels = [];

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

// A kernel with no loop is shown from entry to exit.
const loopsOf = (kernel) => (kernel.loops.length || !kernel.whole ? kernel.loops : [kernel.whole]);

// Instances of a template have long names that are mostly alike, so the menu shows where each differs from the others.
function shortTitles(titles) {
  const LONGEST = 80, families = new Map(), short = new Map();
  for (const title of new Set(titles)) {
    const words = title.replace(/^void /, "").replace(/(\w+|\(anonymous namespace\))::/g, "").split(/(?<=[<(]|, )|(?=[>)])/);
    if (!families.has(words[0])) families.set(words[0], []);
    families.get(words[0]).push({ title, words });
  }
  for (const family of families.values()) {
    const isShared = (word, at) => family.every(({ words }) => words.at(at) === word);
    const areAligned = family.every(({ words }) => words.length === family[0].words.length);
    for (const { title, words } of family) {
      let text = words.join("");
      if (text.length > LONGEST && family.length > 1) {
        const first = words.findIndex((word, at) => !isShared(word, at));
        const last = words.findLastIndex((word, at) => !isShared(word, at - words.length));
        const differs = (word, at) => at >= first && at <= last && !(areAligned && isShared(word, at));
        text = words.map((word, at) => (at === 0 || differs(word, at) ? word : "…")).join("").replace(/…+/g, "…");
      }
      short.set(title, text.length > 2 * LONGEST ? `${text.slice(0, 2 * LONGEST)}…` : text);
    }
  }
  return short;
}

class Panel {
  constructor(build, kernel, index, worstStall) {
    this.worstStall = worstStall;
    this.loop = loopsOf(kernel)[index];
    Object.assign(this, kernel.timelines[index]);
    const sources = new Map(Object.entries(this.sources));
    this.code = this.code.map(([offset, text, place, unit]) => ({ offset, text, place, unit, source: sources.get(place) ?? "" }));
    this.end = this.slices.reduce((end, slice) => Math.max(end, slice[2]), 1);
    this.chosen = -1;
    const lanes = document.getElementById("lanes");
    const hasMatrixWork = this.loop.matrix_cycles > 0;
    const efficiency = hasMatrixWork ? `matrix unit ${(100 * this.loop.matrix_efficiency).toFixed(0)}% busy` : "no matrix work";
    const [cached, hbm] = ["cached", "hbm"].map((name) => (this.loop.clocks_by_memory[name] / kernel.clocks_per_cycle).toFixed(0));
    add(add(lanes, "h2", `${build.path}: ${this.loop.cycles.toFixed(0)} cycles, ${efficiency}`), "span",
      `${kernel.gpu}, ${kernel.vector_registers} registers, ${kernel.waves} wave${kernel.waves > 1 ? "s" : ""} per SIMD; ` +
      `${cached} cycles from the cache, ${hbm} from HBM; ` +
      `${this.loop.bound.cycles.toFixed(0)} cycles at best, bound by ${this.loop.bound.unit}`, "quiet");
    if (kernel.whole && kernel.whole !== this.loop) {
      add(lanes, "p", `The whole kernel takes ${kernel.whole.cycles.toFixed(0)} cycles for each wave` +
        (this.loop.trips ? `, with ${this.loop.trips} ${this.loop.trips_known ? "" : "assumed "}trips of this loop.` : "."), "quiet");
    }
    if (kernel.trace) this.addMeasurement(lanes, kernel);
    this.canvas = add(lanes, "canvas");
    this.listen();
    const section = add(document.getElementById("details"), "section");
    add(section, "h2", `${build.path}: ${hasMatrixWork ? "why the matrix unit idles" : "where the cycles go"}`);
    this.addCauses(section, kernel);
    this.addListing(section);
  }

  addMeasurement(parent, kernel) {
    const measured = this.loop.measured;
    let text = "The trace does not show this loop running.";
    if (measured) {
      const clocks = [...new Set(measured.clocks_range)].map((bound) => bound.toFixed(1)).join(" to ");
      text = `Clocks per iteration: ${clocks} measured, ${this.loop.clocks.toFixed(1)} modelled.`;
      if (!measured.same_path) text += " The model takes another path or other trips, so the two do not compare.";
    }
    add(add(parent, "p", text, "measurement"), "span", ` From ${kernel.trace.path}: ${kernel.trace.notes.join("; ")}.`, "quiet");
  }

  addStalls(row, { measured_stall_clocks: measured, modelled_stall_clocks: modelled, measured_runs: runs }) {
    // Marks a difference that is 1% of a wave's time in the iteration.
    const { clocks_range: [, clocks], waves } = this.loop.measured;
    const differs = modelled !== null && runs * Math.abs(measured - modelled) >= clocks * waves / 100;
    add(row, "td", measured?.toFixed(1), `number measured${differs ? " differs" : ""}`);
    add(row, "td", modelled?.toFixed(1), "number");
  }

  addCauses(section, kernel) {
    const body = add(add(section, "table"), "tbody");
    for (const stall of this.loop.stalls) {
      const row = add(body, "tr");
      add(row, "td", stall.label);
      add(row, "td", stall.cycles.toFixed(1), "number");
      add(add(row, "td", "", "share"), "div").style.width = `${100 * stall.cycles / this.worstStall}%`;
      const worst = stall.places[0].instruction.offset;
      row.onclick = () => this.choose(this.code.findIndex((line) => line.offset === worst));
    }
    const advice = add(section, "ol");
    for (const item of this.loop.advice) add(advice, "li", `${item.text} Up to ${item.cycles.toFixed(0)} cycles.`);
    for (const caveat of new Set([...kernel.caveats, ...this.loop.caveats])) add(section, "p", `Note: ${caveat}.`, "quiet");
    for (const hazard of kernel.hazards) {
      add(section, "p", `Hazard: ${hazard.instruction.text} needs ${hazard.missing_wait_states} more wait states.`, "warning");
    }
  }

  addListing(section) {
    const idle = new Map();
    for (const place of this.loop.stalls.flatMap((stall) => stall.places)) {
      idle.set(place.instruction.offset, (idle.get(place.instruction.offset) ?? 0) + place.cycles);
    }
    this.listing = add(section, "div", "", "listing");
    const table = add(this.listing, "table"), stalls = this.loop.measured?.instructions;
    const headings = stalls ? ["measured stall, clocks", "modelled stall, clocks", "modelled idle cycles"] : ["idle"];
    const head = add(add(table, "thead"), "tr");
    for (const text of headings) add(head, "th", text);
    const body = add(table, "tbody");
    this.rows = this.code.map((line, step) => {
      if (line.source && line.place !== this.code[step - 1]?.place) {
        const cell = add(add(body, "tr"), "td", "", "source");
        cell.colSpan = headings.length + 2;
        add(cell, "span", `${line.place}: `, "quiet");
        add(cell, "code", line.source);
      }
      const row = add(body, "tr");
      if (stalls) this.addStalls(row, stalls[step]);
      add(row, "td", idle.get(line.offset)?.toFixed(1), "number");
      add(row, "td", line.source ? "" : line.place.split(" (in ")[0], "quiet").title = line.place;
      add(row, "td", line.text, "text").style.color = COLOURS[line.unit];
      row.onclick = () => this.choose(step);
      return row;
    });
  }

  choose(step, keepView = false) {
    this.rows[this.chosen]?.classList.remove("chosen");
    this.chosen = step;
    this.rows[step].classList.add("chosen");
    const top = this.rows[step].offsetTop - this.listing.scrollTop;
    if (top < 0 || top > this.listing.clientHeight - 20) this.listing.scrollTop += top - this.listing.clientHeight / 2;
    const first = this.slices.find((slice) => slice[3] === step);
    if (first && !keepView) view.start = first[1] - view.span / 2;
    redraw();
  }

  get pixelsPerCycle() { return (this.canvas.clientWidth - LABELS) / view.span; }
  cycleAt(event) { return view.start + (event.offsetX - LABELS) / this.pixelsPerCycle; }

  sliceAt(event) {
    const lane = Math.floor((event.offsetY - AXIS) / LANE), cycle = this.cycleAt(event);
    return this.slices.find(([own, begin, end]) => own === lane && begin <= cycle && cycle < end);
  }

  listen() {
    const tip = document.getElementById("tip");
    let dragged = 0;
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      zoom(event.deltaY > 0 ? 1.25 : 0.8, this.cycleAt(event));
    };
    this.canvas.onpointerdown = () => { dragged = 0; };
    this.canvas.onpointerleave = () => { tip.hidden = true; };
    this.canvas.onpointermove = (event) => {
      if (event.buttons) {
        dragged += Math.abs(event.movementX);
        view.start -= event.movementX / this.pixelsPerCycle;
        redraw();
      }
      const slice = this.sliceAt(event);
      tip.hidden = !slice;
      if (!slice) return;
      const [, begin, end, step, stall] = slice, line = this.code[step];
      tip.textContent = `${line.text}\n${line.place}, cycles ${begin} to ${end}${stall && `: ${stall}`}${line.source && `\n${line.source}`}`;
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8)}px`;
      tip.style.top = `${event.clientY + 14}px`;
    };
    this.canvas.onclick = (event) => {
      const slice = this.sliceAt(event);
      if (slice && dragged < 4) this.choose(slice[3], true);
    };
  }

  draw() {
    const width = this.canvas.clientWidth, height = AXIS + LANE * this.lanes.length;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    const pen = this.canvas.getContext("2d"), scale = this.pixelsPerCycle;
    const x = (cycle) => LABELS + (cycle - view.start) * scale;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const tick = Math.max(1, 10 ** Math.ceil(Math.log10(50 / scale)));
    for (let cycle = Math.ceil(view.start / tick) * tick; x(cycle) < width; cycle += tick) {
      pen.fillStyle = "#e3e8ee";
      pen.fillRect(x(cycle), 4, 1, height);
      pen.fillStyle = "#5d6877";
      pen.fillText(cycle, x(cycle) + 3, 12);
    }
    for (const [lane, begin, end, step, stall] of this.slices) {
      if (x(end) < LABELS || x(begin) > width) continue;
      const length = (end - begin) * scale, top = AXIS + lane * LANE + 2, line = this.code[step];
      pen.fillStyle = stall ? (stall === "matrix unit busy" ? BEHIND_MATRIX : STALLED) : COLOURS[line.unit];
      pen.fillRect(x(begin), top, length > 4 ? length - 1 : length + 0.2, LANE - 4);
      if (step === this.chosen) pen.strokeRect(x(begin), top - 1, length, LANE - 2);
      const label = stall || line.text.split(" ")[0];
      if (length > 30 && pen.measureText(label).width + 6 < length) {
        pen.fillStyle = stall ? "#1d2530" : "#fff";
        pen.fillText(label, x(begin) + 3, top + 12);
      }
    }
    pen.clearRect(0, 0, LABELS, height);
    pen.fillStyle = "#1d2530";
    this.lanes.forEach((name, lane) => pen.fillText(name, 0, AXIS + lane * LANE + 14));
  }
}

const longest = () => Math.max(1, ...panels.map((panel) => panel.end));

function redraw() {
  view.start = Math.max(0, Math.min(view.start, longest() - view.span));
  document.body.dataset.span = Math.round(view.span);
  for (const panel of panels) panel.draw();
}

function zoom(factor, fixed = view.start + view.span / 2) {
  const span = Math.max(8, Math.min(longest(), view.span * factor));
  view.start = fixed - (fixed - view.start) * span / view.span;
  view.span = span;
  redraw();
}

function show({ kernel, index }) {
  for (const id of ["lanes", "details"]) document.getElementById(id).replaceChildren();
  document.getElementById("name").textContent = titles.get(kernel.title) === kernel.title ? "" : kernel.title;
  const oneEach = builds.every((build) => build.count === 1);
  // Static kernels of different sources may share a name, and pair in order.
  const namesakes = (build) =>
    build.kernels.filter((other) => oneEach || (other.name === kernel.name && other.gpu === kernel.gpu));
  const shown = builds.flatMap((build) => {
    const own = namesakes(build)[namesakes(builds[0]).indexOf(kernel)];
    return own && loopsOf(own)[index] ? [[build, own]] : [];
  });
  const worstStall = Math.max(...shown.map(([, own]) => loopsOf(own)[index].stalls[0]?.cycles ?? 0));
  panels = shown.map(([build, own]) => new Panel(build, own, index, worstStall));
  zoom(Infinity);
}

const choices = builds[0].kernels.flatMap((kernel) => loopsOf(kernel).map((_, index) => ({ kernel, index })));
const menu = document.getElementById("loop");
const titles = shortTitles(builds[0].kernels.map((kernel) => kernel.title));
for (const { kernel, index } of choices) add(menu, "option", `${titles.get(kernel.title)} on ${kernel.target}, ${kernel.loops.length ? `loop ${index + 1}` : "entry to exit"}`);
for (const [label, colour] of KEY) {
  const entry = add(document.getElementById("key"), "span");
  add(entry, "i").style.background = colour;
  entry.append(label);
}
if (builds[0].kernels.length < builds[0].count) {
  const textContent = `The page has room for ${builds[0].kernels.length} of the ${builds[0].count} kernels. Choose others with --kernel.`;
  Object.assign(document.getElementById("left-out"), { textContent, hidden: false });
}
menu.onchange = () => show(choices[menu.selectedIndex]);
document.getElementById("zoom-in").onclick = () => zoom(0.5);
document.getElementById("zoom-out").onclick = () => zoom(2);
document.getElementById("fit").onclick = () => zoom(Infinity);
if (builds[0].kernels[0].trace) document.getElementById("basis").textContent = "Modelled, unless called measured.";
onresize = redraw;
if (choices.length) show(choices[0]);
else add(document.getElementById("lanes"), "p", "The input has no code to time.");
