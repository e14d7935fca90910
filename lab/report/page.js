// Draws the report that the page holds as JSON. Names enter the page only as text nodes.
'use strict';

const report = JSON.parse(document.getElementById('report').textContent);
const isValid = (result) => result.status === 'ok';
const distinct = (values) => [...new Set(values)];

const CAUSES = [
  {title: 'Callee saves', colour: '#2f6fd0', keys: ['callee_saves', 'callee_restores']},
  {title: 'Caller saves', colour: '#ee8a2b', keys: ['caller_saves', 'caller_restores']},
  {title: 'Spills', colour: '#2ba384', keys: ['spills', 'reloads']},
  {title: 'Return address', colour: '#a3adbb', keys: ['return_address']},
  {title: 'Frame pointer', colour: '#66717f', keys: ['frame_pointer']},
  {title: 'Stack arguments', colour: '#e6c33b', keys: ['stack_arguments']},
  {title: 'Non-local access', colour: '#8d62c9', keys: ['nonlocal_access']},
  {title: 'Bridges', colour: '#d6486b', keys: ['bridges']},
].map((cause) => ({
        ...cause,
        of: (result) => sum(cause.keys.map((key) => result.totals[key] ?? 0))
      }));

const MEASURES = {
  frame_traffic: {title: 'frame traffic', parts: CAUSES},
  frame_traffic_without_bridges: {
    title: 'frame traffic without bridges',
    parts: CAUSES.filter((cause) => cause.title !== 'Bridges'),
  },
  instructions: {
    title: 'instructions',
    parts: [{title: 'Instructions', colour: '#2f6fd0', of: (result) => result.totals.instructions}],
  },
  code_bytes: {
    title: 'code',
    parts: [{title: 'Bytes of code', colour: '#2f6fd0', of: (result) => result.totals.code_bytes}],
  },
};
const AXIS_TITLES = new Map([
  ['callee-saved', 'callee-saved registers'],
  ['callee-saved-fp', 'callee-saved floating-point registers'],
  ['arg-registers', 'argument registers'],
]);
const EVERY_CONFIGURATION = '';

// The options that vary, each with its values.
const others = report.results.filter((result) => !result.baseline);
const varied =
    new Map(distinct(others.flatMap((result) => Object.keys(result.options)))
                .map((option) => [option, distinct(others.map((result) => result.options[option]))])
                .filter(([, values]) => values.length > 1));

const state = {
  measure: report.tuning?.objective ?? 'frame_traffic',
  axis: [...AXIS_TITLES.keys(), 'registers'].find((option) => varied.has(option)) ??
      EVERY_CONFIGURATION,
  held: new Map([...varied].map(([option, values]) => [option, values[0]])),
  chosen: others.find(
              (result) => isValid(result) && isBest(result, 'frame_traffic') &&
                  result.changed_functions.length) ??
      others.find(isValid) ?? report.results.find(isValid),
};
let charts = [];

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

function isBest(result, measure) {
  const summary = report.summary.find((each) => each.target === result.target);
  return summary.within_1_percent_by_program[result.program][measure].includes(
      result.configuration);
}

function resultsOf(target, program) {
  return report.results.filter((result) => result.target === target && result.program === program);
}

// Small pieces of the page.

const count = (number) => number?.toLocaleString('en') ?? '–';
const brief = (number) =>
    number.toLocaleString('en', {notation: 'compact', maximumFractionDigits: 1});
const ratio = (number) => (number === null ? '–' : number.toFixed(3));
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
const cell = (text, className = '') => element('td', {className}, text);
const note = (text) => element('p', {className: 'note'}, text);
const card = (title, ...children) =>
    element('div', {className: 'card'}, element('h3', {}, title), ...children);

function table(headings, rows) {
  const heading = element('tr', {}, ...headings.map((text) => element('th', {}, text)));
  return element('table', {}, element('thead', {}, heading), element('tbody', {}, ...rows));
}

function menu(title, choices, current, change) {
  const options =
      choices.map(([value, text]) => element('option', {value, selected: value === current}, text));
  const select = element('select', {name: title}, ...options);
  select.onchange = () => {
    change(select.value);
    draw();
    document.getElementsByName(title)[0].focus();
  };
  return element('label', {}, title, select);
}

function controls() {
  const measures = Object.entries(MEASURES).map(([key, measure]) => [key, measure.title]);
  const axes = [...varied.keys()].map((option) => [option, AXIS_TITLES.get(option) ?? option]);
  const held =
      [...varied].filter(([option]) => state.axis !== EVERY_CONFIGURATION && option !== state.axis);
  return [
    menu(
        'Show', measures, state.measure,
        (key) => {
          state.measure = key;
        }),
    menu(
        'Against', [...axes, [EVERY_CONFIGURATION, 'every configuration']], state.axis,
        (option) => {
          state.axis = option;
        }),
    ...held.map(
        ([option, values]) => menu(
            `--${option}`, values.map((value) => [value, value]), state.held.get(option),
            (value) => state.held.set(option, value))),
  ];
}

function alerts() {
  const alert = (className, text) => element('p', {className}, text);
  const failures = report.results.filter((result) => !isValid(result))
                       .map(
                           (result) => alert(
                               'alert',
                               `Failed: ${result.program} on ${result.target}, ${
                                   result.configuration}: ${result.failure}`));
  const unsteady =
      report.results.filter((result) => result.baseline && isValid(result) && !result.repeatable)
          .map((result) => {
            const gaps =
                Object.entries(result.unrepeatable_counts)
                    .map(
                        ([key, [first, second]]) => `${key} by ${count(Math.abs(first - second))}`);
            return alert(
                'alert mild',
                `Counts of ${result.program} on ${result.target} do not repeat. ` +
                    `Two runs of the baseline differ in ${gaps.join(', ')}.`);
          });
  const {index, count: shards} = report.shard;
  const partial = shards > 1 ? [alert('alert mild', `This is only shard ${index}/${shards}.`)] : [];
  const tuned = report.tuning ? [alert('alert good', report.tuning.verdict)] : [];
  return [...tuned, ...partial, ...failures, ...unsteady];
}

// The charts.

function isShown(result) {
  if (state.axis === EVERY_CONFIGURATION) return true;
  return !result.baseline &&
      [...state.held].every(
          ([option, value]) => option === state.axis || result.options[option] === value);
}

/** Whole configurations have long names, so their bars lie on their sides. */
const isSideways = () => state.axis === EVERY_CONFIGURATION;

function barLabel(result) {
  const name = isSideways() ?
      `${result.configuration.replace(/\b(convention|saves)=/g, '')} (${result.callee_saved})` :
      result.options[state.axis];
  return isValid(result) ? name : [name, 'failed'];
}

/** A dashed line across a chart, at the platform build's figure. */
function baselineMark(figure) {
  return {
    id: 'baseline',
    afterDatasetsDraw({ctx, chartArea: {left, right, top, bottom}, scales}) {
      const line = isSideways() ? `M${scales.x.getPixelForValue(figure)} ${top}V${bottom}` :
                                  `M${left} ${scales.y.getPixelForValue(figure)}H${right}`;
      ctx.save();
      ctx.strokeStyle = getComputedStyle(document.body).color;
      ctx.setLineDash([5, 4]);
      ctx.stroke(new Path2D(line));
      ctx.restore();
    },
  };
}

function partsInUse() {
  return MEASURES[state.measure].parts.filter(
      (part) => report.results.some((result) => isValid(result) && part.of(result) > 0));
}

function drawChart(canvas, results) {
  const bars = results.filter(isShown);
  const baseline = results[0].totals[state.measure];
  const title = isSideways() ? 'configuration (callee-saved registers)' :
                               AXIS_TITLES.get(state.axis) ?? state.axis;
  const names = {
    stacked: true,
    grid: {display: false},
    title: {display: true, text: title},
    ticks: {maxRotation: 0, autoSkip: !isSideways()}
  };
  const figures = {
    stacked: true,
    suggestedMax: baseline,
    ticks: {callback: brief, precision: 0, maxRotation: 0}
  };
  if (isSideways()) canvas.parentNode.style.height = `${Math.max(260, 60 + 22 * bars.length)}px`;
  const datasets =
      partsInUse().map((part) => ({
                         label: part.title,
                         backgroundColor: part.colour,
                         maxBarThickness: 90,
                         data: bars.map((result) => (isValid(result) ? part.of(result) : null)),
                       }));
  const describe = (result) =>
      (isValid(result) ? `${ratio(result.ratios[state.measure])} of the platform's` :
                         result.failure);
  return new Chart(canvas, {
    type: 'bar',
    data: {labels: bars.map(barLabel), datasets},
    plugins: [baselineMark(baseline)],
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: isSideways() ? 'y' : 'x',
      interaction: {mode: 'index', axis: isSideways() ? 'y' : 'x', intersect: false},
      datasets: {bar: {categoryPercentage: 0.92}},
      onClick: (event, [bar]) => bar && isValid(bars[bar.index]) && choose(bars[bar.index], true),
      scales: isSideways() ? {x: figures, y: names} : {x: names, y: figures},
      plugins: {
        legend: {display: false},
        tooltip: {
          callbacks: {
            title: ([item]) => bars[item.dataIndex].configuration,
            footer: ([item]) => describe(bars[item.dataIndex]),
          }
        },
      },
    },
  });
}

function legend() {
  const entries = partsInUse().map(
      (part) =>
          element('span', {}, element('i', {style: `background: ${part.colour}`}), part.title));
  return element('div', {className: 'legend'}, ...entries, element('span', {}, '╌ Platform'));
}

// One section for each target.

/** Goes beside each figure that covers fewer programs than were asked for. */
function scopeOf({programs, programs_left_out: leftOut}) {
  return leftOut.length ? ` (${programs.length} of ${programs.length + leftOut.length} programs)` :
                          '';
}

function describeBest(summary) {
  const labels = summary.within_1_percent[state.measure];
  if (labels.length === 0) return 'No configuration has a ratio for every program.';
  const near = labels.length > 1 ? `Within 1% of it: ${labels.slice(1).join(', ')}.` :
                                   'Nothing else is within 1%.';
  return `Least ${MEASURES[state.measure].title}${scopeOf(summary)}: ${labels[0]}. ${near}`;
}

function ratioTable(summary) {
  const byLabel = summary.programs.map(
      (program) => new Map(
          resultsOf(summary.target, program).map((result) => [result.configuration, result])));
  const programCell = (result) => {
    if (!result) return cell('–');
    if (!isValid(result)) return cell('failed', 'failed');
    return cell(ratio(result.ratios[state.measure]), isBest(result, state.measure) ? 'best' : '');
  };
  const rows = summary.configurations.map(({configuration, geometric_mean: means}) => {
    const isNearBest = summary.within_1_percent[state.measure].includes(configuration);
    const mean = means[state.measure];
    return element(
        'tr', {}, cell(configuration),
        ...byLabel.map((results) => programCell(results.get(configuration))),
        cell(ratio(mean) + (mean === null ? '' : scopeOf(summary)), isNearBest ? 'best' : ''));
  });
  return table(['Configuration', ...summary.programs, 'Geometric mean'], rows);
}

function targetSection(summary, plots) {
  const cards = summary.programs.map((program) => {
    const canvas = element('canvas', {role: 'img', ariaLabel: `${program} on ${summary.target}`});
    plots.push([canvas, resultsOf(summary.target, program)]);
    return card(program, element('div', {className: 'plot'}, canvas));
  });
  return element(
      'section', {}, element('h2', {}, summary.target),
      element('p', {className: 'verdict'}, describeBest(summary)), legend(),
      element('div', {className: 'cards'}, ...cards),
      card(
          `Ratios of ${MEASURES[state.measure].title}`, ratioTable(summary),
          ...summary.programs_left_out.map((program) => note(`The means leave out ${program}.`)),
          note('Green marks what is within 1% of the best in its column.')));
}

// The figures of one program, and the functions of one result.

function figuresTable(results) {
  const columns = [
    ['Callee-saved', (result) => String(result.callee_saved)],
    ['Traffic', (result) => count(result.totals.frame_traffic)],
    ['Without bridges', (result) => count(result.totals.frame_traffic_without_bridges)],
    ['Instructions', (result) => count(result.totals.instructions)],
    ['Code bytes', (result) => count(result.totals.code_bytes)],
    ['Calls under the convention', (result) => percent(result.convention_share)],
  ];
  if (results.some((result) => isValid(result) && 'window_traffic' in result.totals)) {
    columns.push(['Window traffic (a model)', (result) => count(result.totals.window_traffic)]);
  }
  if (results[0].allocation_seconds) {
    columns.push(['Allocation (ms)', (result) => (1000 * result.allocation_seconds).toFixed(2)]);
  }
  if (results[0].time) {
    const milliseconds = (seconds) => (1000 * seconds).toFixed(1);
    columns.push([
      'Time (ms)',
      ({time}) => `${milliseconds(time.median)} ± ${milliseconds(time.standard_deviation)}`
    ]);
  }
  const rows = results.filter(isValid).map(
      (result) => element(
          'tr', {
            className: result === state.chosen ? 'choosable chosen' : 'choosable',
            tabIndex: 0,
            onclick: () => choose(result),
            onkeydown: ({key}) => key === 'Enter' && choose(result)
          },
          cell(result.configuration), ...columns.map(([, of]) => cell(of(result)))));
  return table(['Configuration', ...columns.map(([title]) => title)], rows);
}

function functionsTable(result) {
  if (result.changed_functions.length === 0)
    return note('No function\'s traffic differs from the platform build\'s.');
  const change = (now, before) => cell(
      (now - before).toLocaleString('en', {signDisplay: 'exceptZero'}),
      now < before     ? 'better' :
          now > before ? 'worse' :
                         '');
  const rows = result.changed_functions.map(
      (each) => element(
          'tr', {}, element('td', {}, element('code', {}, each.name)),
          cell(count(each.baseline_frame_traffic)), cell(count(each.frame_traffic)),
          change(each.frame_traffic, each.baseline_frame_traffic),
          change(each.instructions, each.baseline_instructions)));
  return table(
      ['Function', 'Platform\'s traffic', 'Traffic', 'Change', 'Change in instructions'], rows);
}

function choose(result, scrolls = false) {
  state.chosen = result;
  const details = document.getElementById('details');
  const functions =
      card(`Functions that changed most under ${result.configuration}`, functionsTable(result));
  details.replaceChildren(
      element('h2', {}, `${result.program} on ${result.target}, in detail`),
      note('Click a bar above, or a row below, to see another.'),
      card('Exact counts', figuresTable(resultsOf(result.target, result.program))), functions);
  if (scrolls) functions.scrollIntoView({behavior: 'smooth', block: 'end'});
}

function draw() {
  charts.forEach((chart) => chart.destroy());
  const plots = [];
  document.getElementById('controls').replaceChildren(...controls());
  document.getElementById('targets').replaceChildren(
      ...report.summary.map((summary) => targetSection(summary, plots)));
  charts = plots.map(([canvas, results]) => drawChart(canvas, results));
}

const style = getComputedStyle(document.body);
Chart.defaults.color = style.getPropertyValue('--muted');
Chart.defaults.borderColor = style.getPropertyValue('--line');
Chart.defaults.font.family = style.fontFamily;
document.getElementById('command').textContent = ['tenon', ...report.options].join(' ');
document.getElementById('versions').textContent = [
  `Tenon ${report.version}`, ...Object.values(report.tools), `Chart.js ${Chart.version}`
].join(' · ');
document.getElementById('alerts').append(...alerts());
draw();
if (state.chosen) choose(state.chosen);
