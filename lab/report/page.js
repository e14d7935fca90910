// Shows the charts and tables that the page holds, and compares any two configurations.
// Names enter the page only as text nodes, or inside SVG that Tenon has escaped.
// Every control is a native menu or button, so nothing here handles keys.
'use strict';

const report = JSON.parse(document.getElementById('report').textContent);
const page = JSON.parse(document.getElementById('page').textContent);
const ROWS_SHOWN = 21;
const LETTERS_ON_PAPER = 105;

const distinct = (values) => [...new Set(values)];
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
const div = (className, ...children) => element('div', {className}, ...children);
const note = (text) => element('p', {className: 'note'}, text);
const button = (text, ariaLabel, onclick) => element('button', {ariaLabel, onclick}, text);

/** `choices` are pairs of a value and its text. A menu outlives what it changes, to keep the focus. */
function menu(title, choices, change) {
  const select = element('select', {name: title, onchange: change});
  offer(select, choices);
  return [element('label', {}, title, select), select];
}

function offer(select, choices) {
  select.replaceChildren(...choices.map(([value, text]) => element('option', {value}, text)));
}

// Exporting. These write what `--export` does (table.cpp), for the tables that are made here too.

const isNumber = (cell) => /^[+-]?[\d,.]+%?$/.test(cell);
const isText = ({headings, endsInText}, column) =>
    column === 0 || (endsInText && column === headings.length - 1);
const printable = (text) => text.replace(
    /[\x00-\x1f\x7f]/g, (code) => `\\x${code.charCodeAt(0).toString(16).padStart(2, '0')}`);

function csvOf({headings, rows}) {
  const field = (cell, column) => {
    if (column > 0 && cell === '-') return '';
    if (column > 0 && isNumber(cell)) return cell.replace(/[,+]/g, '');
    const text = /^ *[=+\-@\t\r\n]/.test(cell) ? `'${cell}` : cell;
    return /[,;"\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const line = (row) => headings.map((_, column) => field(row[column] ?? '', column)).join(',');
  return [headings, ...rows].map((row) => `${line(row)}\r\n`).join('');
}

function latexOf(table) {
  const {title, headings, rows} = table;
  const NAMES = {
    '\\': 'backslash', '~': 'asciitilde', '^': 'asciicircum', '<': 'less', '>': 'greater', '|': 'bar'
  };
  const text = (cell) => printable(cell).replace(/[\\~^<>|#$%&_{}[*]|--/g, (mark) => {
    if (mark in NAMES) return `\\text${NAMES[mark]}{}`;
    if (mark === '--') return '-{-}';
    return '[*'.includes(mark) ? `{${mark}}` : `\\${mark}`;
  });
  const field = (cell, column, row) => {
    if (column === 0) return text(cell);
    if (row.length < headings.length) return `\\multicolumn{${headings.length - 1}}{l}{${text(cell)}}`;
    return isNumber(cell) ? text(cell).replace('-', () => '$-$') : text(cell);
  };
  const line = (row) => `${row.map(field).join(' & ')} \\\\`;
  const columns = headings.map((_, column) => (isText(table, column) ? 'l' : 'r')).join('');
  return [
    `% ${printable(title)}`, `\\begin{tabular}{${columns}}`, '\\hline', line(headings), '\\hline',
    ...rows.map(line), '\\hline', '\\end{tabular}', ''
  ].join('\n');
}

function exporter(exhibit, format, extension, type, write) {
  return button(format, `Save as ${format}: ${exhibit.title}`, () => {
    const href = URL.createObjectURL(new Blob([write(exhibit)], {type}));
    element('a', {href, download: `${exhibit.name}.${extension}`}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}

// Charts and tables.

function chartCard(chart) {
  const svg = new DOMParser().parseFromString(chart.svg, 'image/svg+xml').documentElement;
  svg.onclick = ({target}) => {
    const label = target.closest('[data-key]')?.dataset.key;
    if (label !== undefined) details.show(chart.target, chart.program, label);
  };
  return div('card', svg, div('buttons', exporter(chart, 'SVG', 'svg', 'image/svg+xml', ({svg: text}) => text)));
}

function tableOf(table, columns, className) {
  const best = new Set(table.best?.map(String));
  const alignmentOf = (column) => (isText(table, column) ? 'text' : '');
  const cellsOf = (row, number) => {
    if (row.length < table.headings.length) {
      return [
        element('td', {className: 'text'}, row[0]),
        element('td', {className: 'text failed', colSpan: columns.length - 1}, row[1])
      ];
    }
    return columns.map((column) => element(
        'td', {className: best.has(`${number},${column}`) ? 'best' : alignmentOf(column)}, row[column]));
  };
  const headings = columns.map(
      (column) => element('th', {scope: 'col', className: alignmentOf(column)}, table.headings[column]));
  const rows = table.rows.map((row, number) => element(
      'tr', {className: number < ROWS_SHOWN ? '' : 'extra'}, ...cellsOf(row, number)));
  return element('table', {className}, element('thead', {}, element('tr', {}, ...headings)),
                 element('tbody', {}, ...rows));
}

/** Groups of columns that each fit across a sheet, with the first column in all of them. */
function bandsOf(table) {
  const whole = table.rows.filter((row) => row.length === table.headings.length);
  const widths = table.headings.map((heading, column) => {
    const cells = [...heading.split(' '), ...whole.map((row) => row[column])];
    const letters = cells.reduce((most, cell) => Math.max(most, cell.length), 0);
    return 2 + (isText(table, column) ? Math.min(letters, 24) : letters);
  });
  const bands = [];
  let room = 0;
  widths.forEach((width, column) => {
    if (column === 0) return;
    if (width > room) {
      bands.push([0]);
      room = LETTERS_ON_PAPER - widths[0];
    }
    bands.at(-1).push(column);
    room -= width;
  });
  return bands;
}

function tableCard(table, isFolded = false) {
  const bands = bandsOf(table);
  const buttons = div(
      'buttons', exporter(table, 'CSV', 'csv', 'text/csv', csvOf),
      exporter(table, 'LaTeX', 'tex', 'application/x-tex', latexOf));
  const card = div(
      'card', element('h3', {}, table.title),
      tableOf(table, [...table.headings.keys()], bands.length > 1 ? 'screen' : ''),
      ...(bands.length > 1 ? bands.map((columns) => tableOf(table, columns, 'paper')) : []),
      ...(table.notes ?? []).map(note), buttons);
  if (isFolded && table.rows.length > ROWS_SHOWN) {
    card.classList.add('folded');
    const unfold = button(`All ${table.rows.length - 1} rows`, null, () => {
      unfold.ariaExpanded = !card.classList.toggle('folded');
    });
    unfold.ariaExpanded = false;
    buttons.prepend(unfold);
  }
  return card;
}

const cardOf = (exhibit) => (exhibit.svg ? chartCard(exhibit) : tableCard(exhibit));

// One section for each target.

class TargetSection {
  constructor(target) {
    this.exhibits = page.exhibits.filter((each) => each.target === target);
    const views = distinct(this.exhibits.map((each) => each.view)).filter(Boolean);
    const [label, select] = menu('Against', views.map((view) => [view, view]), () => this.draw());
    this.view = select;
    this.body = div('');
    this.node = element(
        'section', {}, element('h2', {}, target), div('menus', views.length > 1 ? label : ''), this.body);
  }

  draw() {
    const shown = this.exhibits.filter(
        (each) => [measure.value, ''].includes(each.measure) && [this.view.value, ''].includes(each.view));
    const charts = shown.filter((each) => each.program && each.svg).map(cardOf);
    const overall = shown.filter((each) => !each.program).map(cardOf);
    const parts = charts.length === 1 ? [...charts, ...overall] : [...overall, div('cards', ...charts)];
    this.body.replaceChildren(...parts, note('Green marks the least in a column, and what is within the noise of it.'));
  }
}

// One program in detail.

/** As differenceTable() in tables.cpp. A cost is a name, instructions, traffic, then each cause. */
function differenceOf(kind, from, to, before, after) {
  const [INSTRUCTIONS, TRAFFIC, CAUSES] = [1, 2, 3];
  const nothing = (name) => report.cost_columns.map((_, column) => (column ? 0 : name));
  const totalOf = (costs) => costs.reduce(
      (total, cost) => total.map((amount, column) => (column ? amount + cost[column] : amount)), nothing('all'));
  const [older, newer] = [before, after].map((costs) => new Map(costs.map((cost) => [cost[0], cost])));
  const gap = ([one, other], column) => other[column] - one[column];
  const causes = page.causes.map((title, number) => ({title, column: CAUSES + number}));
  const changes = distinct([...older.keys(), ...newer.keys()]).sort()
      .map((name) => [older, newer].map((costs) => costs.get(name) ?? nothing(name)))
      .filter((pair) => causes.some(({column}) => gap(pair, column)))
      .sort((one, other) => Math.abs(gap(other, TRAFFIC)) - Math.abs(gap(one, TRAFFIC)));
  const moved = causes.filter(({column}) => changes.some((pair) => gap(pair, column)));
  const columns = [TRAFFIC, ...moved.map(({column}) => column), INSTRUCTIONS];
  return {
    name: `${to.target} ${to.program} by ${kind}`.replace(/\W+/g, '-'),
    title: `Frame traffic of ${to.program} on ${to.target} by ${kind}, ` +
        `from ${from.configuration} to ${to.configuration}`,
    headings: [kind, 'before', 'after', 'change', ...moved.map(({title}) => title), 'instructions'],
    rows: [[totalOf(before), totalOf(after)], ...changes].map((pair) => [
      pair[0][0], ...pair.map((cost) => cost[TRAFFIC].toLocaleString('en')),
      ...columns.map((column) => gap(pair, column).toLocaleString('en', {signDisplay: 'exceptZero'}))
    ]),
  };
}

/** A report of Tenon 0.1 holds only the functions that differ most from the platform build's. */
function greatestChangesOf(result) {
  return {
    name: 'changed-functions',
    title: `Functions that changed most from platform to ${result.configuration}`,
    headings: ['function', 'before', 'after'],
    rows: result.changed_functions.map((each) => [
      each.demangled ?? each.name, each.baseline_frame_traffic.toLocaleString('en'), each.frame_traffic.toLocaleString('en')
    ]),
  };
}

class Details {
  constructor() {
    this.valid = report.results.filter((result) => result.status === 'ok');
    this.baselines = this.valid.filter((result) => result.baseline);
    const programs = this.baselines.map((each, number) => [number, `${each.program} on ${each.target}`]);
    const menus = [
      menu('Program', programs, () => this.drawProgram(this.to.value)),
      menu('From', [], () => this.drawDifference()), menu('To', [], () => this.drawDifference())
    ];
    [this.program, this.from, this.to] = menus.map(([, select]) => select);
    [this.counts, this.difference] = [div(''), div('')];
    if (programs.length === 0) return;
    byId('details').append(
        element('h2', {}, 'One program in detail'), div('menus', menus[0][0]), this.counts,
        element('h2', {}, 'Two configurations compared'), div('menus', menus[1][0], menus[2][0]), this.difference);
    const best = report.summary[0].within_noise[measure.value][0];
    this.drawProgram(best === this.baselines[0].configuration ? null : best);
  }

  /** For a bar that was clicked. One of a mean keeps the program. */
  show(target, program, label) {
    const wanted = program || this.baselines[this.program.value].program;
    const placeOf = (isWanted) => this.baselines.findIndex((each) => each.target === target && isWanted(each));
    this.program.value = Math.max(placeOf((each) => each.program === wanted), placeOf(() => true));
    this.drawProgram(this.valid.find((each) => printable(each.configuration) === label)?.configuration);
    this.to.focus();
  }

  drawProgram(label) {
    const {target, program} = this.baselines[this.program.value];
    const isOfIt = (each) => each.target === target && each.program === program;
    this.results = this.valid.filter(isOfIt);
    const labels = this.results.map((result) => result.configuration);
    for (const [select, wanted, usual] of [[this.from, this.from.value, labels[0]], [this.to, label, labels.at(-1)]]) {
      offer(select, labels.map((each) => [each, each]));
      select.value = labels.includes(wanted) ? wanted : usual;
    }
    this.counts.replaceChildren(...page.exhibits.filter((each) => isOfIt(each) && !each.svg).map(cardOf));
    this.drawDifference();
  }

  drawDifference() {
    const [from, to] = [this.from, this.to].map((select) => this.results[select.selectedIndex]);
    const tables = to.functions ? [differenceOf('function', from, to, from.functions, to.functions)] :
                                  [greatestChangesOf(to)];
    if (to.lines) tables.push(differenceOf('line', from, to, from.lines, to.lines));
    this.difference.replaceChildren(
        ...tables.map((table) => tableCard(table, true)),
        to.lines ? '' : note('With -g, a report also compares source lines.'));
  }
}

function draw() {
  byId('headlines').replaceChildren(
      ...page.headlines.filter((each) => each.measure === measure.value).map(
          ({target, best, margin, upsets}) => div(
              'headline', element('p', {}, element('strong', {}, `On ${target}. ${best}.`)),
              element('p', {}, `${margin} ${upsets}`))));
  sections.forEach((section) => section.draw());
}

function alertsOf(alerts) {
  const warnings = alerts.filter(({tone}) => tone === 'warning').map(({text}) => element('p', {}, text));
  const summary = element('summary', {}, `Warnings: ${warnings.length}`);
  return [
    ...alerts.filter(({tone}) => tone !== 'warning').map(({tone, text}) => element('p', {className: `alert ${tone}`}, text)),
    warnings.length ? element('details', {className: 'alert mild', open: warnings.length < 3}, summary, ...warnings) : '',
  ];
}

const [measureLabel, measure] = menu('Show', page.measures, draw);
const sections = report.summary.map(({target}) => new TargetSection(target));
const details = new Details();
byId('command').textContent = page.command;
byId('versions').textContent = [`Tenon ${report.version}`, ...Object.values(report.tools)].join(' · ');
byId('controls').append(measureLabel);
byId('alerts').append(...alertsOf(page.alerts));
byId('targets').append(...sections.map((section) => section.node));
addEventListener('beforeprint', () => document.querySelector('details')?.setAttribute('open', ''));
draw();
