// Draws the explanations that the page holds as JSON. Names enter the page only as text nodes.
"use strict";

const ROW = 18;  // As in the style sheet.
const LANE = {
  narrowest: 11,
  labelled: 22,
  widest: 26
};
const LISTINGS = {
  ir: "IR",
  machine: "Machine code",
  assembly: "Assembly"
};
const VIEWS = {
  frame: "Frame",
  code: "Code",
  intervals: "Live intervals",
  reasons: "Reasons"
};
const TRAFFIC = [
  {title: "callee saves", tint: "saved", pattern: /^callee/},
  {title: "caller saves", tint: "caller", pattern: /^caller/},
  {title: "spills", tint: "spilled", pattern: /^(spill|reload)/},
];

const explanations = JSON.parse(document.getElementById("explanations").textContent).map(unpack);

function unpack(explanation) {
  for (const key of Object.keys(LISTINGS)) {
    explanation[key] = explanation[key].map(
        ([text, isHeading, frequency, source, cause, value, remark]) =>
            ({text, isHeading, frequency, source, cause, value, remark}));
  }
  const {machine, values, stays} = explanation;
  return {
    ...explanation,
    stays: stays.map(([place, start, end, value]) => ({place, start, end, value})),
    storyOf: new Map(values.flatMap((story) => story.members.map((member) => [member, story]))),
    hottest: machine.reduce((most, line) => Math.max(most, line.frequency), 1),
  };
}

// Small pieces of the page.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) node.append(child);
  return node;
}
const div = (className, ...children) => element("div", {className}, ...children);
const cell = (className, ...children) => element("td", {className}, ...children);
const tag = (tint, text) => element("span", {className: `tag ${tint}`}, text);
const button = (text, onclick) => element("button", {onclick}, text);
const signed = (number) =>
    number.toLocaleString("en", {signDisplay: "exceptZero", useGrouping: false});
const hueOf = (value) => (value * 137.5) % 360;
const tintOf = (cause) => TRAFFIC.find(({pattern}) => pattern.test(cause))?.tint ?? "";
const tintOfFate = (fate) =>
    (/saved/.test(fate)       ? "caller" :
         /spilled/.test(fate) ? "spilled" :
                                "");

function table(className, headings, rows) {
  const heading = element("tr", {}, headings.map((text) => element("th", {}, text)));
  return element("table", {className}, element("thead", {}, heading), element("tbody", {}, rows));
}

function checkbox(title, checked, change) {
  const input =
      element("input", {type: "checkbox", checked, onchange: () => change(input.checked)});
  return element("label", {}, input, ` ${title}`);
}

/** One configuration, in whichever view is chosen. */
class Pane {
  constructor(number) {
    this.node = element("section", {className: "pane", onclick: (event) => this.click(event)});
    this.show(number);
  }

  show(number) {
    this.data = explanations[number];
    this.chosen = null;
    this.view = div("view");
    this.story = div("story");
    this.marker = element("style", {});
    this.node.dataset.pane = this.id = Pane.count++;
    this.node.replaceChildren(this.summary(number), this.view, this.story, this.marker);
  }

  draw() {
    this.columns = {};
    this.redrawOverview = null;
    this.view.replaceChildren(...this[state.view]());
    this.redrawOverview?.();
  }

  /** With a profile or a run, a count; otherwise an estimate for each run of the function. */
  often(frequency) {
    const {entries} = this.data;
    if (entries) return Math.round(frequency * entries).toLocaleString("en");
    return frequency < 0.005 ? "0" : frequency.toLocaleString("en", {maximumSignificantDigits: 2});
  }

  summary(number) {
    const {data} = this;
    const titleOf = (each) => `${each.target}, ${each.configuration}`;
    const options = explanations.map(
        (each, value) => element("option", {value, selected: value === number}, titleOf(each)));
    const title = explanations.length <= 2 ? div("", titleOf(data)) :
                                             element(
                                                 "select", {
                                                   ariaLabel: "Configuration",
                                                   onchange: ({target}) => {
                                                     this.show(Number(target.value));
                                                     this.draw();
                                                   }
                                                 },
                                                 options);
    const figure = (tint, amount, text) =>
        div(`figure ${tint}`, element("b", {}, amount), element("span", {}, text));
    const sumOf = (isWanted) =>
        data.machine.filter(isWanted).reduce((sum, line) => sum + line.frequency, 0);
    const ofPrologue = data.prologueSaves * sumOf(({text}) => /^(enter|leave)-frame/.test(text));
    const traffic = TRAFFIC.map(({title: text, tint}) => {
      const amount =
          sumOf(({cause}) => tintOf(cause) === tint) + (tint === "saved" ? ofPrologue : 0);
      const node = figure(tint, (data.entries ? "" : "≈ ") + this.often(amount), text);
      node.title = `Values stored and loaded, ${
          data.entries ? "in all the runs counted" : "estimated for one run"}`;
      return node;
    });
    const size = data.assembly.filter((line) => !line.isHeading).length;
    return div(
        "summary", title,
        div("figures", figure("", data.frameBytes.toLocaleString("en"), "frame bytes"),
            figure("", size.toLocaleString("en"), "instructions"),
            data.entries ? figure("", this.often(1), "runs counted") : [], traffic));
  }

  /** Each v12 chooses that value, and each m12 leads to that block. */
  linked(text) {
    return text.split(/(?<![\w.%@$])([vm]\d+)\b/).map((part, index) => {
      const story = this.data.storyOf.get(Number(part.slice(1)));
      if (index % 2 === 0 || (part[0] === "v" && !story)) return part;
      const link = element("a", {}, part);
      link.dataset[part[0] === "v" ? "value" : "block"] = part[0] === "v" ? story.id : part;
      return link;
    });
  }

  // The frame.

  frame() {
    const {data} = this;
    const mark = (text) =>
        element("tr", {className: "mark"}, element("td", {colSpan: 3}), cell("", text));
    const marksAt = (offset) =>
        [...offset === 0 ? [mark(`CFA: ${data.stackPointer} before the call`)] : [],
         ...offset === -data.frameBytes && offset !== 0 ?
             [mark(`${data.stackPointer} in the body`)] :
             [],
    ];
    const rows = data.frame.flatMap((row, index) => {
      const box = cell("box", row.name);
      box.style.height = `${Math.min(24 + 5 * Math.log2(Math.max(row.bytes / 8, 1)), 64)}px`;
      const tint = row.kind === "spilled" && row.reason === "saved" ? "caller" : row.kind;
      const line = element(
          "tr", {className: tint}, cell("number", signed(row.offset)),
          cell("number", signed(row.offset + data.frameBytes)),
          cell("number", row.bytes || "varies"), box,
          cell("", row.reason && tag("", row.reason), " ", this.linked(row.detail)));
      const isAtTop = index === 0 && row.offset + row.bytes === 0;
      return [...isAtTop ? marksAt(0) : [], line, ...row.bytes ? marksAt(row.offset) : []];
    });
    const travels = data.travels.map(
        ([what, where]) => div("", element("span", {className: "muted"}, what), ` ${where}`));
    return [div(
        "sheet", element("h3", {}, "Arguments and results"), div("travels", travels),
        element("h3", {}, "The frame, from high addresses to low"),
        data.remarks.map((text) => element("p", {className: "muted"}, text)),
        rows.length ?
            table(
                "frame", ["CFA", data.stackPointer, "Bytes", "", "Why it is in the frame"], rows) :
            "Nothing is on the stack.")];
  }

  // The listings.

  lines(key) {
    const {hottest} = this.data;
    const nodes = this.data[key].map((line) => {
      const node =
          div(line.isHeading ? "line heading" : "line",
              key === "machine" && !line.isHeading ? this.linked(line.text) : line.text);
      const cause = line.cause === "move" ? "" : line.cause;
      const value = line.value === null ? "" : `v${line.value}`;
      const times = line.isHeading && line.frequency >= 0 ? `× ${this.often(line.frequency)}` : "";
      const remark = [
        cause && value ? `${cause}:` : cause, value, line.remark, times
      ].filter(Boolean).join(" ");
      if (remark) node.append(tag(tintOf(cause), key === "ir" ? remark : this.linked(remark)));
      node.style.setProperty("--warmth", (Math.max(line.frequency / hottest, 0) ** 0.4).toFixed(2));
      if (line.source !== null) node.dataset.source = line.source;
      return node;
    });
    return this.columns[key] = div("lines", nodes);
  }

  code() {
    const columns =
        Object.entries(LISTINGS)
            .filter(([key]) => state.listings.has(key))
            .map(
                ([key, title]) =>
                    div("column", element("h3", {}, title), div("scroller", this.lines(key))));
    return [
      div("hint",
          "Click a line to find it in the other listings, or a value for its story. Orange marks hot code."),
      div("columns", columns)
    ];
  }

  reveal(line) {
    const scroller = line.closest(".scroller");
    scroller.scrollTop = line.offsetTop - scroller.clientHeight / 3;
  }

  link(clicked) {
    for (const line of this.view.querySelectorAll(".linked")) line.classList.remove("linked");
    const {source} = clicked.dataset;
    for (const column of source ? Object.values(this.columns) : []) {
      const lines = column.querySelectorAll(`[data-source="${source}"]`);
      for (const line of lines) line.classList.add("linked");
      if (lines.length && !column.contains(clicked)) this.reveal(lines[0]);
    }
  }

  /** Shows the line of machine code with this index. */
  goTo(index) {
    if (!this.columns.machine) choose("intervals");
    const line = this.columns.machine.children[index];
    this.link(line);
    line.classList.add("linked");
    this.reveal(line);
  }

  // The intervals.

  intervals() {
    const {data} = this;
    const places = [...new Set(data.stays.map((stay) => stay.place))];
    const laneOf = new Map(places.map((place, index) => [place, index]));
    // Half of the pane is left for the code.
    const share = Math.floor(this.view.clientWidth / 2 / places.length);
    const lane = Math.max(LANE.narrowest, Math.min(share, LANE.widest));
    this.view.style.setProperty("--lane", `${lane}px`);
    const kindOf = (place) => (place >= data.registerCount ? "slot" : "");
    const bars = data.stays.map(({place, start, end, value}) => {
      const bar =
          div(`bar ${kindOf(place)}`,
              end - start > 1 && lane >= LANE.labelled ? element("span", {}, value) : "");
      bar.title = `v${value} in ${data.places[place]}: ${data.storyOf.get(value).definition}`;
      bar.dataset.value = value;
      bar.style.cssText = `left: ${laneOf.get(place) * lane}px; top: ${start * ROW / 2}px; ` +
          `height: ${(end - start) * ROW / 2 - 1}px; --hue: ${hueOf(value)}`;
      return bar;
    });
    const calls = data.calls.map(
        (line) => element("div", {className: "call", style: `top: ${(line + 0.5) * ROW}px`}));
    const lanes = div("lanes", bars, calls);
    lanes.style.width = `${places.length * lane}px`;
    const head =
        div("head",
            places.map((place) => element("span", {className: kindOf(place)}, data.places[place])));
    const scroller = div("scroller", div("chart", head, lanes, this.lines("machine")));
    return [
      div("hint",
          "A bar is a value's stay in a register or, if hatched, in a slot. Dashes are calls. " +
              "Above is the whole function."),
      this.overview(scroller, laneOf), scroller
    ];
  }

  overview(scroller, laneOf) {
    const {machine, stays, hottest} = this.data;
    const HEAT = 8;
    const pitch = Math.min(4, 96 / laneOf.size);
    const height = HEAT + 2 + Math.ceil(pitch * laneOf.size);
    const canvas =
        element("canvas", {className: "overview", role: "img", ariaLabel: "All live intervals"});
    canvas.style.height = `${height}px`;
    canvas.onpointerdown = canvas.onpointermove = ({buttons, offsetX}) => {
      if (buttons)
        scroller.scrollTop =
            offsetX / canvas.clientWidth * machine.length * ROW - scroller.clientHeight / 2;
    };
    scroller.onscroll = this.redrawOverview = () => {
      const width = canvas.clientWidth;
      Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
      const pen = canvas.getContext("2d");
      pen.scale(devicePixelRatio, devicePixelRatio);
      const step = width / machine.length;
      machine.forEach((line, index) => {
        pen.fillStyle = `rgb(238 110 43 / ${(line.frequency / hottest) ** 0.4})`;
        pen.fillRect(index * step, 0, step, HEAT);
      });
      for (const {place, start, end, value} of stays) {
        const isDimmed = this.chosen !== null && this.chosen !== value;
        pen.fillStyle = isDimmed ? "#8885" : `hsl(${hueOf(value)} 62% 58%)`;
        pen.fillRect(
            start * step / 2, HEAT + 2 + laneOf.get(place) * pitch, (end - start) * step / 2,
            pitch * 0.8);
      }
      pen.strokeStyle = getComputedStyle(canvas).color;
      pen.strokeRect(
          scroller.scrollTop / ROW * step, 0.5, scroller.clientHeight / ROW * step, height - 1);
    };
    return canvas;
  }

  // The reasons.

  reasonsOf(story) {
    const reasons =
        story.reasons.length ? story.reasons : ["It keeps one register for its whole life."];
    return [
      element("code", {}, story.definition), " ",
      element("span", {className: "muted"}, story.location),
      element("ul", {}, reasons.map((text) => element("li", {}, this.linked(text))))
    ];
  }

  reasons() {
    const {values, frame} = this.data;
    const rows =
        values.filter((story) => story.fate)
            .map(
                (story) => element(
                    "tr", {}, cell("", this.linked(`v${story.id}`)),
                    cell("", tag(tintOfFate(story.fate), story.fate)),
                    cell("", this.reasonsOf(story)), cell("number", this.often(story.traffic))));
    const saves =
        frame.filter((row) => row.kind === "saved")
            .map((row) => element("tr", {}, cell("", row.name), cell("", this.linked(row.detail))));
    const search = element("input", {type: "search", placeholder: "Filter", ariaLabel: "Filter"});
    search.oninput = () => {
      for (const row of rows) row.hidden = !row.textContent.includes(search.value);
    };
    return [div(
        "sheet",
        saves.length ? [element("h3", {}, "Registers that it saves"), table("", [], saves)] : [],
        element("h3", {}, `Saved, spilled or split: ${rows.length} of ${values.length} values`),
        rows.length ? [search, table("reasons", ["Value", "Fate", "Why", "Accesses"], rows)] : [])];
  }

  /** Marks a value everywhere and tells its story; null for none. */
  select(value) {
    this.chosen = value;
    const within = `[data-pane="${this.id}"]`;
    this.marker.textContent = value === null ? "" : `
        ${within} a[data-value="${value}"] { background: var(--accent); color: var(--card); }
        ${within} .bar:not([data-value="${value}"]) { opacity: 0.35; }`;
    this.story.replaceChildren(...value === null ? [] : this.storyOf(this.data.storyOf.get(value)));
    this.redrawOverview?.();
  }

  storyOf(story) {
    const {machine, stays} = this.data;
    const moves = machine.flatMap((line, index) => (line.value === story.id ? [index] : []))
                      .sort((one, other) => machine[other].frequency - machine[one].frequency);
    const start = stays.reduce(
        (first, stay) => (stay.value === story.id ? Math.min(first, stay.start) : first),
        2 * machine.length - 1);
    let next = 0;
    const buttons =
        div("buttons", button("Start", () => this.goTo(start >> 1)),
            moves.length ? button(
                               `Next of ${moves.length} moves, hottest first`,
                               () => this.goTo(moves[next++ % moves.length])) :
                           [],
            button("Close", () => this.select(null)));
    const others = story.members.length > 1 ?
        `with ${story.members.length - 1} more that phis join to it` :
        "";
    return [
      buttons,
      element(
          "p", {}, element("b", {}, `v${story.id} `), tag(tintOfFate(story.fate), story.fate), " ",
          element("span", {className: "muted"}, others)),
      ...this.reasonsOf(story)
    ];
  }

  click({target}) {
    const {value, block} = target.closest("[data-value], [data-block]")?.dataset ?? {};
    if (value) return this.select(Number(value));
    if (block) {
      const index = this.data.machine.findIndex((line) => line.text === `${block}:`);
      return index >= 0 && this.goTo(index);
    }
    const line = target.closest(".line");
    if (line) this.link(line);
  }
}
Pane.count = 0;

const state = {
  view: Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "frame",
  listings: new Set(explanations.length > 1 ? ["assembly"] : Object.keys(LISTINGS)),
  panes: explanations.slice(0, 2).map((_, number) => new Pane(number)),
};

function choose(view) {
  state.view = view;
  history.replaceState(null, "", `#${view}`);
  document.getElementById("views").replaceChildren(...Object.entries(VIEWS).map(
      ([key, title]) =>
          element("button", {ariaPressed: key === view, onclick: () => choose(key)}, title)));
  const listings = Object.entries(LISTINGS).map(
      ([key, title]) => checkbox(title, state.listings.has(key), (isShown) => {
        state.listings[isShown ? "add" : "delete"](key);
        choose(view);
      }));
  document.getElementById("options").replaceChildren(...view === "code" ? listings : []);
  for (const pane of state.panes) pane.draw();
}

document.title = `${explanations[0].function}: tenon explain`;
document.querySelector("h1").textContent = explanations[0].function;
document.querySelector("main").append(...state.panes.map((pane) => pane.node));
addEventListener("resize", () => state.panes.forEach((pane) => pane.redrawOverview?.()));
choose(state.view);
