// The address holds the question. Every change writes it there, asks the server, and draws the answer.
import { Chart } from './chart.js';
import { drawControls } from './controls.js';
import { drawFigures } from './figures.js';
import { byId, element } from './text.js';

const chart = new Chart(byId('chart'), byId('reason'));
let query = new URLSearchParams(location.search);
// pinned is the question of a run that is kept for comparison, or null.
let pinned = query.get('pin');
query.delete('pin');
// answer is to the question as it stands, once settled has resolved. It is null after a refusal.
let answer = null;
let settled;
let asking = false;

// These are the world, which stays as it is when the autoscaler changes.
const world = ['load', 'spike', 'startup'];
const only = keys => new URLSearchParams([...query].filter(([key]) => keys.includes(key)));

async function request(path, question) {
  const response = await fetch(`${path}?${question}`).catch(() => {
    throw new Error('Setpoint does not answer. Start it again with setpoint explore.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// The runs beside this one seldom change, so the latest few answers are kept.
const kept = new Map();
async function answerTo(question) {
  const key = String(question);
  const found = kept.get(key) ?? await request('answer', key);
  kept.delete(key);
  kept.set(key, found);
  if (kept.size > 8) kept.delete(kept.keys().next().value);
  return found;
}

function address() {
  const all = new URLSearchParams(query);
  if (pinned !== null) all.set('pin', pinned);
  return String(all);
}

async function rows() {
  const [tried, recommended] = [new URLSearchParams(query), only(world)];
  const pin = pinned === null ? null : new URLSearchParams(pinned);
  if (query.has('load')) pin?.set('load', query.get('load'));
  return { tried: await answerTo(tried), pinned: pin && await answerTo(pin), recommended: await answerTo(recommended) };
}

function showProblem(problem) {
  byId('problem').textContent = problem;
  byId('problem').hidden = !problem;
}

// One question is in flight at a time. An answer is drawn at once, but sets the controls only if it is the latest.
async function askUntilCurrent() {
  for (let asked; asked !== address();) {
    asked = address();
    history.replaceState(null, '', location.pathname + (asked && '?' + asked));
    try {
      const all = await rows();
      answer = all.tried;
      showProblem('');
      draw(all);
      if (asked === address()) drawControls(answer, actions);
    } catch (error) {
      answer = null;
      showProblem(error.message);
    }
  }
  asking = false;
  document.body.classList.remove('busy');
  document.body.classList.toggle('stale', !answer);
  byId('copy').disabled = !answer;
}

function ask() {
  byId('copy').textContent = 'Copy';
  if (asking) return;
  asking = true;
  document.body.classList.add('busy');
  settled = askUntilCurrent();
}

// start puts a whole new question, and keeps some keys of the last.
function start(text, keys) {
  query = new URLSearchParams([...only(keys), ...new URLSearchParams(text)]);
  ask();
}

const actions = {
  set(values) {
    for (const [key, value] of Object.entries(values)) query.set(key, value);
    ask();
  },
  platform: platform => start({ platform }, world),
  signal: signal => start({ signal }, [...query.keys()].filter(key => key !== 'target' && key !== 'signal')),
};

function draw(all) {
  const { tried, pinned, recommended } = all;
  document.title = tried.name + ' · Setpoint';
  byId('name').textContent = tried.name;
  byId('about').textContent = `Move a control to simulate other autoscaler settings. Your SLO is ${tried.objective}. ` +
    `Setpoint recommends ${tried.advice}.`;
  byId('why').textContent = tried.outcome;
  byId('why').className = tried.test;
  byId('notes').replaceChildren(...(tried.notes ?? []).map(note => element('li', {}, note)));
  byId('file').textContent = tried.config.name;
  byId('config').textContent = tried.config.content;
  byId('today').hidden = !tried.hasToday;
  byId('pin').textContent = pinned ? 'Unpin' : 'Pin this run';
  byId('other').textContent = pinned ? 'pinned: ready' : 'recommended: ready';
  drawFigures(all, query.has('spike') || query.has('startup'));
  chart.show(tried, pinned ?? recommended);
}

byId('controls').onsubmit = event => event.preventDefault();
byId('reset').onclick = () => {
  if (!answer) pinned = null; // it may be what was refused
  start('', answer ? ['load'] : []);
};
byId('today').onclick = () => start({ from: 'current' }, world);
byId('thrash').onclick = () => answer && start(answer.thrash, world);
byId('pin').onclick = () => {
  pinned = pinned === null ? String(query) : null;
  ask();
};
byId('tune').onclick = async () => {
  await settled;
  if (!answer || byId('tune').ariaBusy === 'true') return;
  const fixed = { platform: answer.platform, signal: answer.signal };
  Object.assign(byId('tune'), { textContent: 'Tuning…', ariaBusy: 'true' });
  try {
    const dials = await request('tune', new URLSearchParams([...only(world), ...Object.entries(fixed)]));
    start({ ...fixed, ...dials }, world);
  } catch (error) {
    showProblem(error.message);
  }
  Object.assign(byId('tune'), { textContent: 'Tune', ariaBusy: 'false' });
};
// Leaving a box for this button is itself a change, whose answer has yet to come.
byId('copy').onclick = async () => {
  await settled;
  if (!answer) return;
  await navigator.clipboard.writeText(answer.config.content);
  byId('copy').textContent = 'Copied';
};
ask();
