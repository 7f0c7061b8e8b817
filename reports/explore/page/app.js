// The address holds the question. Every change writes it there, asks the server, and draws the answer.
import { Chart } from './chart.js';
import { duration, element, number, percent } from './text.js';

const byId = id => document.getElementById(id);
const chart = new Chart(byId('chart'), byId('reason'));
let query = new URLSearchParams(location.search);
let answer, asking, again;

// One question is in flight at a time, and only the latest waits behind it.
async function ask() {
  if (asking) {
    again = true;
    return;
  }
  asking = true;
  history.replaceState(null, '', '?' + query);
  let problem = '';
  try {
    const response = await fetch('answer?' + query);
    if (response.ok) {
      answer = await response.json();
      draw();
    } else {
      problem = await response.text();
    }
  } catch {
    problem = 'Setpoint does not answer. Start it again with setpoint explore.';
  }
  byId('problem').textContent = problem;
  byId('problem').hidden = !problem;
  document.body.classList.toggle('stale', Boolean(problem));
  asking = false;
  if (again) {
    again = false;
    ask();
  }
}

function set(key, value) {
  query.set(key, value);
  ask();
}

// start puts a whole new question, whose answer sets every control.
function start(text, kept) {
  const before = query;
  query = new URLSearchParams(text);
  for (const key of kept.filter(key => before.has(key) && !query.has(key))) {
    query.set(key, before.get(key));
  }
  byId('dials').dataset.layout = '';
  ask();
}

// These are the world, which stays as it is when the autoscaler changes.
const world = ['load', 'spike', 'startup'];

function choice(key, label, options, change) {
  const items = options.map(name => element('option', { value: name }, name));
  const select = element('select', { id: key, onchange: () => change(select.value) }, ...items);
  select.value = answer[key];
  return element('label', {}, label, select);
}

function dial(d) {
  const range = { min: d.least, max: d.most, step: d.step, value: d.value };
  const box = element('input', { type: 'number', id: d.key, ...range });
  const slider = element('input', { type: 'range', id: d.key + '-slider', ariaLabel: d.label, ...range });
  const move = value => {
    box.value = slider.value = value;
    set(d.key, value);
  };
  slider.oninput = () => move(slider.value);
  box.onchange = () => move(box.value);
  const label = element('label', {}, d.label, element('small', {}, d.unit));
  if (d.on) {
    const on = element('input', { type: 'checkbox', id: d.key + '-switch' });
    on.onchange = () => move(on.checked ? d.on : 0);
    label.prepend(on);
    box.ariaLabel = d.label + ' ' + d.unit;
  } else {
    label.htmlFor = d.key;
  }
  return element('div', { className: d.under ? 'dial under' : 'dial' }, label, box, slider);
}

// The controls are made anew only when they are other controls, so that a drag goes on.
function drawControls() {
  const layout = [answer.load, answer.platform, answer.signal].join('\n');
  if (byId('dials').dataset.layout !== layout) {
    const focused = document.activeElement.id;
    byId('dials').dataset.layout = layout;
    const allButTarget = () => [...query.keys()].filter(key => key !== 'target');
    byId('choices').replaceChildren(
      choice('load', 'Load', answer.loads, name => set('load', name)),
      choice('platform', 'Platform', answer.platforms, platform => start({ platform }, world)),
      choice('signal', 'Signal', answer.signals, signal => start({ signal }, allButTarget())));
    byId('dials').replaceChildren(...answer.dials.map(dial));
    byId(focused)?.focus();
  }
  for (const d of answer.dials) {
    if (d.on) {
      byId(d.key + '-switch').checked = d.value > 0;
      byId(d.key + '-slider').hidden = d.value === 0;
    }
    const switchedOff = Boolean(d.under) && answer.dials.find(other => other.key === d.under).value === 0;
    byId(d.key).parentElement.hidden = switchedOff;
  }
}

const hours = run => (run.replicaSeconds + (run.standbySeconds ?? 0)) / 3600;

// figuresRow is that of the answer's run under a key. The note follows its replica-hours.
function figuresRow(key, name, note) {
  const run = answer[key];
  const thrashes = run.verdict === 'passed' && answer[key + 'Oscillates'];
  const cells = [percent(run.badShare), duration(run.breachSeconds), number(run.reversals), number(hours(run)) + note];
  return element('tr', { id: key },
    element('th', { scope: 'row', className: key }, name),
    element('td', { className: thrashes ? 'failed' : run.verdict }, thrashes ? 'thrashes' : run.verdict),
    ...cells.map(text => element('td', {}, text)));
}

function why() {
  if (answer.tried.why) return `The load is to ${answer.tried.expect}, but ${answer.tried.why}.`;
  if (answer.triedOscillates) return 'The SLO is met, but the fleet turns far more often than demand does.';
  return '';
}

function drawFigures() {
  const change = Math.round(100 * (hours(answer.tried) / hours(answer.recommended) - 1));
  const note = change && isFinite(change) ? ` (${change > 0 ? '+' : ''}${change}%)` : '';
  const headings = ['Simulated', 'Verdict', 'Bad', 'Breach', 'Reversals', 'Replica-hours'];
  byId('figures').replaceChildren(
    element('thead', {}, element('tr', {}, ...headings.map(name => element('th', { scope: 'col' }, name)))),
    element('tbody', {}, figuresRow('tried', 'These', note), figuresRow('recommended', 'Recommended', '')));
  byId('why').textContent = why();
}

function draw() {
  const { slo, recommended: { settings } } = answer;
  document.title = answer.name + ' · Setpoint';
  byId('name').textContent = answer.name;
  byId('slo').textContent =
    `SLO: p${slo.percentile} ${slo.queue ? 'wait ' : ''}within ${duration(slo.latencySeconds)}. ` +
    `Recommended: ${settings.signal} target ${number(settings.target)}, ` +
    `min ${settings.min}, max ${settings.max} (${settings.platform}).`;
  byId('notes').replaceChildren(...(answer.notes ?? []).map(note => element('li', {}, note)));
  byId('file').textContent = answer.config.name;
  byId('config').textContent = answer.config.content;
  byId('copy').textContent = 'Copy';
  drawControls();
  drawFigures();
  chart.show(answer);
}

byId('controls').onsubmit = event => event.preventDefault();
byId('reset').onclick = () => start('', answer && byId('problem').hidden ? ['load'] : []);
byId('thrash').onclick = () => start(answer?.thrash, world);
byId('copy').onclick = async () => {
  await navigator.clipboard.writeText(byId('config').textContent);
  byId('copy').textContent = 'Copied';
};
ask();
