import { clock, duration, number } from './text.js';

const left = 48, right = 20, heading = 22, axis = 20;

function node(tag, attributes, text = '') {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// round is the next of 1, 2 and 5 times a power of ten.
function round(v) {
  const power = 10 ** Math.floor(Math.log10(v));
  return power * [1, 2, 5, 10].find(n => n * power >= v);
}

// timeUnit is the seconds in the unit that suits a span, and its name.
function timeUnit(span) {
  if (span > 4 * 86400) return [86400, 'd'];
  if (span > 4 * 3600) return [3600, 'h'];
  if (span > 4 * 60) return [60, 'min'];
  return [1, 's'];
}

// Chart draws an answer, and says why the fleet changed where it is pointed at.
export class Chart {
  constructor(svg, reason) {
    Object.assign(this, { svg, reason });
    svg.onpointermove = svg.onpointerdown = event => this.point(event.clientX - svg.getBoundingClientRect().left);
    svg.onkeydown = event => {
      const { at } = this;
      const moves = {
        ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - 10, PageDown: at + 10, Home: 0, End: Infinity,
      };
      const to = moves[event.key];
      if (to !== undefined) {
        event.preventDefault();
        this.select(to);
      }
    };
    addEventListener('resize', () => this.answer && this.show(this.answer, this.other));
  }

  // show draws an answer over another.
  show(answer, other) {
    const width = this.svg.clientWidth;
    const end = answer.tried.durationSeconds;
    const x = t => left + (width - left - right) * t / end;
    Object.assign(this, { answer, other, x, end, top: 0, at: -1, changes: answer.tried.decisions ?? [] });
    this.svg.replaceChildren();
    this.panels(answer, other);
    this.timeAxis(width);
    this.cursor = node('path', { class: 'cursor' });
    this.svg.append(this.cursor);
    this.svg.setAttribute('viewBox', `0 0 ${width} ${this.top + axis}`);
    this.reason.textContent = this.changes.length
      ? 'Point at a step in the replicas, or focus the chart and use the arrow keys, for the autoscaler’s reason.'
      : 'The fleet never changes.';
  }

  panels({ tried, desired, ready, slo }, other) {
    const series = (run, read) => run.timeline.map(tick => [tick.t, read(tick)]);
    const [work, delayName] = slo.queue ? ['Jobs', 'wait'] : ['Requests', 'latency'];
    const limit = slo.latencySeconds;
    const delay = tick => Math.min(tick.latencySeconds ?? 0, 3 * limit);
    this.panel(`${work} a second`, 70, number,
      { needed: series(tried, tick => tick.offered), tried: series(tried, tick => tick.served) });
    this.panel('Replicas', 170, number,
      { needed: series(tried, tick => tick.needed), desired, tried: ready, other: other.ready }, 1);
    this.panel(`p${slo.percentile} ${delayName}, cut off at 3 × its limit`, 80, duration,
      { tried: series(tried, delay), other: series(other.tried, delay), limit: [[0, limit]] });
  }

  timeAxis(width) {
    const [unit, name] = timeUnit(this.end);
    const step = round(this.end / unit / Math.max(2, Math.floor(width / 90)));
    for (let t = 0; t * unit <= this.end; t += step) {
      const place = { x: this.x(t * unit), y: this.top + 14, 'text-anchor': 'middle' };
      this.svg.append(node('text', place, `${number(t)} ${name}`));
    }
  }

  // panel draws lines of steps, each in the class that it is keyed by, under those before it.
  panel(title, height, label, lines, finest = 1e-6) {
    const highestOf = points => points.reduce((most, [, v]) => Math.max(most, v), 0);
    const highest = Math.max(finest, ...Object.values(lines).map(highestOf));
    const step = Math.max(finest, round(highest / (height / 30)));
    const top = this.top + heading;
    const bottom = top + height;
    this.top = bottom;
    const x = t => this.x(t).toFixed(1);
    const y = v => (bottom - height * v / (1.05 * highest)).toFixed(1);
    this.svg.append(node('text', { class: 'title', x: 0, y: top - 6 }, title));
    for (let v = 0; v <= 1.05 * highest; v += step) {
      this.svg.append(
        node('path', { class: 'grid', d: `M${left} ${y(v)}H${x(this.end)}` }),
        node('text', { x: left - 5, y: y(v), dy: 3, 'text-anchor': 'end' }, label(v)));
    }
    for (const [kind, points] of Object.entries(lines)) {
      const corners = points.map(([t, v]) => `H${x(t)}V${y(v)}`).join('');
      const steps = `M${left} ${y(points[0][1])}${corners}H${x(this.end)}`;
      this.svg.append(node('path', { class: kind, d: kind === 'needed' ? `${steps}V${bottom}H${left}Z` : steps }));
    }
    const shade = breach => {
      const width = Math.max(2, this.x(breach.end) - this.x(breach.start));
      return `M${x(breach.start)} ${top}h${width}V${bottom}H${x(breach.start)}Z`;
    };
    const breaches = this.answer.tried.breaches ?? [];
    this.svg.append(node('path', { class: 'breach', d: breaches.map(shade).join('') }));
  }

  point(x) {
    const distance = i => Math.abs(this.x(this.changes[i].t) - x);
    this.select(this.changes?.reduce((nearest, _, i) => distance(i) < distance(nearest) ? i : nearest, 0));
  }

  select(i) {
    if (!this.changes?.length) return;
    this.at = Math.min(Math.max(i, 0), this.changes.length - 1);
    const d = this.changes[this.at];
    this.cursor.setAttribute('d', `M${this.x(d.t)} ${heading}V${this.top}`);
    this.reason.textContent = `At ${clock(d.t)}, from ${d.from} to ${d.to}: ${d.reason}.`;
  }
}
