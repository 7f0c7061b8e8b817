import { byId, duration, element, number, percent } from './text.js';

const headings = ['Simulated', 'Report’s test', 'This load', 'Bad', 'SLO missed', 'Reversals', 'Average replicas'];

// row is that of an answer. Its fleet is set against another's, unless it is that one.
function row(id, name, answer, against) {
  const run = answer.tried;
  const change = Math.round(100 * (answer.meanReplicas / against.meanReplicas - 1));
  const note = change && isFinite(change) ? ` (${change > 0 ? '+' : ''}${change}%)` : '';
  const thrashes = run.verdict === 'passed' && answer.thrashes;
  const cells = [
    [answer.test, answer.test],
    thrashes ? ['thrashes', 'failed'] : [run.verdict, run.verdict],
    [percent(run.badShare)], [duration(run.breachSeconds)], [number(run.reversals)], [number(answer.meanReplicas) + note],
  ];
  return element('tr', { id },
    element('th', { scope: 'row', title: answer.settings }, name),
    ...cells.map(([text, className = ''], i) => {
      const cell = element('td', { className }, text);
      cell.dataset.label = headings[i + 1];
      return cell;
    }));
}

// pinnedName also has whatever differs in the world that it was played in.
function pinnedName(pinned, tried) {
  const differs = d => ['startup', 'spike'].includes(d.key) && d.value !== tried.dials.find(o => o.key === d.key).value;
  const world = pinned.dials.filter(differs).map(d => `${d.label} ${d.value} ${d.unit}`);
  return ['Pinned: ' + pinned.settings, ...world].join('. ');
}

// changed is set once the user has moved the spike or the start-up, for which the advice was not made.
export function drawFigures({ tried, pinned, recommended }, changed) {
  const against = pinned ?? recommended;
  const rows = [row('tried', 'These settings', tried, against)];
  if (pinned) rows.push(row('pinned', pinnedName(pinned, tried), pinned, against));
  rows.push(row('recommended', changed ? 'Recommended, under your changes' : 'Recommended', recommended, against));
  byId('figures').replaceChildren(
    element('thead', {}, element('tr', {}, ...headings.map(name => element('th', { scope: 'col' }, name)))),
    element('tbody', {}, ...rows));
}
