// Draws the explanations that the page holds as JSON. Names enter the page only as text nodes.
"use strict";

const ROW = 18;  // As in the style sheet.
const LANE = {
  narrowest: 11,
  labelled: 22,
  widest: 26
};
const LISTINGS = {
  source: "Source",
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
const NOT_A_LINK = "\u2060";  // As in explanation.h.
const TRAFFIC = [
  {title: "callee saves", tint: "saved", pattern: /^callee/},
  {title: "caller saves", tint: "caller", pattern: /^caller/},
  {title: "spills", tint: "spilled", pattern: /^(spill|reload)/},
];

const explanations = JSON.parse(document.getElementById("explanations").textContent).map(unpack);

function unpack(explanation) {
  for (const key of Object.keys(LISTINGS)) {
    explanation[key] = explanation[key].map(
        ([text, isHeading, frequency, source, cause, value, remark, sourceLine, step]) =>
            ({text, isHeading, frequency, source, cause, value, remark, sourceLine, step}));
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
const plain = (text) => text.replaceAll(NOT_A_LINK, "");
const labelOf = ({id, variables}) => (variables ? `v${id} (${variables})` : `v${id}`);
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

const sheet = (...children) => element("div", {className: "sheet", tabIndex: 0}, ...children);

/** Whether `line`, of the listing `key`, belongs with the `chosen` one, of the listing `ownKey`. */
function belongsWith(line, key, chosen, ownKey) {
  if (line === chosen) return true;
  if (key === "source" || ownKey === "source")
    return chosen.sourceLine !== 0 && line.sourceLine === chosen.sourceLine;
  // What allocation added comes from no IR.
  return (chosen.step !== 0 && line.step === chosen.step) ||
      (chosen.source !== null && chosen.value === null && line.value === null &&
       line.source === chosen.source);
}

/** One configuration, in whichever view is chosen. */
class Pane {
  constructor(number) {
    this.node = element("section", {className: "pane", onclick: (event) => this.click(event)});
    this.filter = "";
    this.show(number);
  }

  show(number) {
    this.data = explanations[number];
    this.chosen = null;
    this.place = null;  // The listing and the index of the line that the reader is at.
    this.scrolls = {};  // By view, for those that have no listing.
    this.view = div("view");
    this.story = div("story");
    this.story.onkeydown = ({key}) => {
      if (key === "Escape") this.select(null);
    };
    this.marker = element("style", {});
    this.node.dataset.pane = this.id = Pane.count++;
    this.node.replaceChildren(this.summary(number), this.view, this.story, this.marker);
  }

  draw() {
    this.columns = {};
    this.redrawOverview = null;
    this.view.replaceChildren(...this[state.view]());
    this.redrawOverview?.();
    const {view} = state;
    const page = this.view.querySelector(".sheet");
    if (page) {
      page.scrollTop = this.scrolls[view] ?? 0;
      page.onscroll = () => this.scrolls[view] = page.scrollTop;
    } else if (this.place) {
      this.link(this.place.key, this.place.index, {isMarked: this.place.isMarked});
    }
  }

  /** Before the view changes. A line that is chosen stays so, unless it is scrolled away. */
  notePlace() {
    const isInSight = (node) => {
      const {scrollTop, clientHeight} = node.closest(".scroller");
      return node.offsetTop >= scrollTop && node.offsetTop < scrollTop + clientHeight;
    };
    if ([...this.view.querySelectorAll(".linked")].some(isInSight)) return;
    for (const [key, column] of Object.entries(this.columns ?? {})) {
      const {scrollTop, clientHeight} = column.closest(".scroller");
      const first = Math.floor((scrollTop + clientHeight / 2) / ROW);
      const index = this.data[key].findIndex((line, i) => i >= first && !line.isHeading);
      if (scrollTop > 0 && index >= 0) this.place = {key, index, isMarked: false};
    }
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
                                                     this.node.querySelector("select").focus();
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
  linked(text, pattern = /(?<![\w.%@$])([vm]\d+)\b/) {
    return text.split(pattern).map((part, index) => {
      const story = this.data.storyOf.get(Number(part.slice(1)));
      if (index % 2 === 0 || (part[0] === "v" && !story)) return plain(part);
      const link = element("a", {href: "#"}, part);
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
    return [sheet(
        element("h3", {}, "Arguments and results"), div("travels", travels),
        element("h3", {}, "The frame, from high addresses to low"),
        data.remarks.map((text) => element("p", {className: "muted"}, plain(text))),
        rows.length ?
            table(
                "frame", ["CFA", data.stackPointer, "Bytes", "", "Why it is in the frame"], rows) :
            "Nothing is on the stack.")];
  }

  // The listings.

  textOf(key, {text, isHeading, sourceLine}) {
    if (key === "source")
      return [element("span", {className: "muted"}, `${sourceLine} `.padStart(5)), text];
    if (key !== "machine" || isHeading) return text;
    // An operand has its register after it, and a symbol has not.
    return text.startsWith("phi ") ? this.linked(text) : this.linked(text, /(?<= )(v\d+)(?=:)/);
  }

  remarkOn(key, line) {
    const cause = line.cause === "move" ? "" : line.cause;
    const story = this.data.storyOf.get(line.value);
    const times = line.isHeading && line.frequency >= 0 ? `× ${this.often(line.frequency)}` : "";
    const parts = [
      ...cause ? [story ? `${cause}:` : cause] : [], ...story ? [this.linkTo(story)] : [],
      ...line.remark ? [key === "ir" ? plain(line.remark) : this.linked(line.remark)] : [],
      ...times ? [times] : []
    ];
    return parts.length ? tag(tintOf(cause), parts.flatMap((part) => [" ", part].flat())) : [];
  }

  linkTo({id, variables}) {
    return [...this.linked(`v${id}`), variables && ` (${variables})`];
  }

  /** One stop for Tab. The arrows choose a line, and only its links are stops too. */
  lines(key) {
    const {hottest} = this.data;
    const nodes = this.data[key].map((line, index) => {
      const node = div(
          line.isHeading ? "line heading" : "line", this.textOf(key, line), this.remarkOn(key, line));
      node.style.setProperty("--warmth", (Math.max(line.frequency / hottest, 0) ** 0.4).toFixed(2));
      Object.assign(node.dataset, {key, index});
      return node;
    });
    this.columns[key] = div("lines", nodes);
    for (const link of this.columns[key].querySelectorAll("a")) link.tabIndex = -1;
    return this.columns[key];
  }

  scroller(key, content) {
    const node = div("scroller", content);
    Object.assign(node, {tabIndex: 0, role: "group", ariaLabel: LISTINGS[key]});
    node.onkeydown = (event) => {
      const page = Math.floor(node.clientHeight / ROW);
      const stride = {ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity}[event.key];
      const current = node.querySelector(".current") ?? node.querySelector(".linked");
      if (event.key === "Enter" && event.target === node) current?.querySelector("a")?.click();
      if (!stride) return;
      event.preventDefault();
      node.focus();
      const from = current ? Number(current.dataset.index) : Math.ceil(node.scrollTop / ROW) - 1;
      this.link(key, Math.max(0, Math.min(from + stride, this.data[key].length - 1)), {block: "nearest"});
    };
    return node;
  }

  code() {
    const columns =
        Object.entries(LISTINGS)
            .filter(([key]) => state.listings.has(key) && this.data[key].length)
            .map(([key, title]) => div("column", element("h3", {}, title), this.scroller(key, this.lines(key))));
    return [
      div("hint",
          "Choose a line, by a click or the arrows, to find it in the other listings; or a value, " +
              "for its story. Orange marks hot code."),
      div("columns", columns)
    ];
  }

  /** `block` says where it goes if it is out of sight, as for scrollIntoView. */
  reveal(line, block) {
    const scroller = line.closest(".scroller");
    const top = line.offsetTop - (scroller.querySelector(".head")?.offsetHeight ?? 0);
    const least = line.offsetTop + ROW - scroller.clientHeight;
    scroller.scrollTop = block === "nearest" ? Math.max(least, Math.min(scroller.scrollTop, top)) : line.offsetTop - scroller.clientHeight / 2;
    scroller.scrollLeft = Math.max(0, line.offsetLeft - scroller.clientWidth / 2);
  }

  /** Shows a line, and what belongs with it, in each listing that is open. */
  link(ownKey, index, {block = "center", isMarked = true} = {}) {
    this.place = {key: ownKey, index, isMarked};
    for (const node of this.view.querySelectorAll(".linked")) {
      node.classList.remove("linked", "current");
      for (const link of node.querySelectorAll("a")) link.tabIndex = -1;
    }
    const chosen = this.data[ownKey][index];
    for (const [key, {children}] of Object.entries(this.columns)) {
      const nodes = [...children].filter((_, i) => belongsWith(this.data[key][i], key, chosen, ownKey));
      if (key === ownKey) this.reveal(children[index], block);
      else if (nodes.length) this.reveal(nodes[0], "center");
      for (const node of isMarked ? nodes : []) node.classList.add("linked");
    }
    const own = isMarked && this.columns[ownKey]?.children[index];
    if (!own) return;
    own.classList.add("current");
    for (const link of own.querySelectorAll("a")) link.tabIndex = 0;
  }

  /** Shows the line of machine code with this index, or its assembly. */
  goTo(index) {
    const {step} = this.data.machine[index];
    const isInAssembly = this.columns.assembly && step && this.data.assembly.some((line) => line.step === step);
    if (!this.columns.machine && !isInAssembly) choose("intervals");
    this.link("machine", index);
    this.node.scrollIntoView({block: "nearest"});
    if (document.activeElement === document.body) this.view.querySelector(".scroller").focus();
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
      const story = data.storyOf.get(value);
      bar.title = `${labelOf(story)} in ${data.places[place]}: ${story.definition}`;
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
    const scroller = this.scroller("machine", div("chart", head, lanes, this.lines("machine")));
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
      element("span", {className: "muted"}, plain(story.location)),
      story.sourceText && div("", element("code", {className: "muted"}, story.sourceText)),
      element("ul", {}, [...story.places ? [`In ${story.places}.`] : [], ...reasons].map((text) => element("li", {}, this.linked(text))))
    ];
  }

  reasons() {
    const {values, frame} = this.data;
    const rows =
        values.filter((story) => story.fate)
            .map(
                (story) => element(
                    "tr", {}, cell("", this.linkTo(story)),
                    cell("", tag(tintOfFate(story.fate), story.fate)),
                    cell("", this.reasonsOf(story)), cell("number", this.often(story.traffic))));
    const saves =
        frame.filter((row) => row.kind === "saved")
            .map((row) => element("tr", {}, cell("", row.name), cell("", this.linked(row.detail))));
    const search = element("input", {type: "search", placeholder: "Filter", ariaLabel: "Filter", value: this.filter});
    search.oninput = () => {
      this.filter = search.value;
      const wanted = this.filter.trim().toLowerCase();
      for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
    };
    search.oninput();
    return [sheet(
        saves.length ? [element("h3", {}, "Registers that it saves"), table("", [], saves)] : [],
        element("h3", {}, `Saved, spilled or split: ${rows.length} of ${values.length} values`),
        rows.length ? [search, table("reasons", ["Value", "Fate", "Why", "Accesses"], rows)] : [])];
  }

  /** Marks a value everywhere and tells its story; null for none. */
  select(value) {
    const {activeElement} = document;
    const wasInStory = this.story.contains(activeElement);
    if (!wasInStory) this.opener = activeElement;
    this.chosen = value;
    const within = `[data-pane="${this.id}"]`;
    this.marker.textContent = value === null ? "" : `
        ${within} a[data-value="${value}"] { background: var(--accent); color: var(--card); }
        ${within} .bar:not([data-value="${value}"]) { opacity: 0.35; }`;
    this.story.replaceChildren(...value === null ? [] : this.storyOf(this.data.storyOf.get(value)));
    this.redrawOverview?.();
    if (!wasInStory) return;
    const outside = this.opener.isConnected ? this.opener : this.view.querySelector("[tabindex]");
    (this.story.querySelector("button") ?? outside).focus();
  }

  storyOf(story) {
    const {machine, stays} = this.data;
    const moves = machine.flatMap((line, index) => (line.value === story.id ? [index] : []))
                      .sort((one, other) => machine[other].frequency - machine[one].frequency);
    const start = stays.reduce(
        (first, stay) => (stay.value === story.id ? Math.min(first, stay.start) : first),
        2 * machine.length - 1);
    let seen = 0;
    const status = element("span", {className: "muted", role: "status"});
    const next = () => {
      const place = seen++ % moves.length;
      const {cause, frequency} = machine[moves[place]];
      status.textContent = `${place + 1} of ${moves.length}: ${cause}, × ${this.often(frequency)}`;
      this.goTo(moves[place]);
    };
    const buttons =
        div("buttons", button("Start", () => this.goTo(start >> 1)),
            moves.length ? button(`Next of ${moves.length} moves, hottest first`, next) : [],
            button("Close", () => this.select(null)), status);
    const others = story.members.length > 1 ?
        `with ${story.members.length - 1} more that phis join to it` :
        "";
    return [
      buttons,
      element(
          "p", {}, element("b", {}, `${labelOf(story)} `), tag(tintOfFate(story.fate), story.fate), " ",
          element("span", {className: "muted"}, others)),
      ...this.reasonsOf(story)
    ];
  }

  click(event) {
    const {value, block} = event.target.closest("[data-value], [data-block]")?.dataset ?? {};
    const {key, index} = event.target.closest(".line")?.dataset ?? {};
    if (value || block) event.preventDefault();
    if (value) this.select(Number(value));
    if (key) this.link(key, Number(index), {block: "nearest"});
    const heading = this.data.machine.findIndex((line) => line.text === `${block}:`);
    if (heading >= 0) this.goTo(heading);
  }
}
Pane.count = 0;

const state = {
  view: Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "frame",
  listings: new Set(explanations.length > 1 || innerWidth <= 760 ? ["source", "assembly"] : Object.keys(LISTINGS)),
  panes: explanations.slice(0, 2).map((_, number) => new Pane(number)),
};

// The controls are made once, so that they keep the focus.
const tabs = Object.entries(VIEWS).map(
    ([value, title]) => element("button", {value, onclick: () => choose(value)}, title));
const options = document.getElementById("options");

function choose(view) {
  for (const pane of state.panes) pane.notePlace();
  state.view = view;
  history.replaceState(null, "", `#${view}`);
  for (const tab of tabs) tab.ariaPressed = tab.value === view;
  options.hidden = view !== "code";
  for (const pane of state.panes) pane.draw();
}

document.getElementById("views").append(...tabs);
options.append(...Object.entries(LISTINGS).filter(([key]) => explanations[0][key].length).map(
    ([key, title]) => checkbox(title, state.listings.has(key), (isShown) => {
      state.listings[isShown ? "add" : "delete"](key);
      choose("code");
    })));
document.title = `${explanations[0].function}: tenon explain`;
document.querySelector("h1").textContent = explanations[0].function;
document.querySelector("main").append(...state.panes.map((pane) => pane.node));
addEventListener("resize", () => state.panes.forEach((pane) => pane.redrawOverview?.()));
choose(state.view);
