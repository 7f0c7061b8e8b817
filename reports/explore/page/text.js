// element makes one whose children are nodes or plain text, and never markup.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const byId = id => document.getElementById(id);

export const number = v =>
  v.toLocaleString('en', v >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

export const percent = share => number(Math.round(share * 1e4) / 100) + '%';

export function duration(seconds) {
  if (seconds > 0 && seconds < 1) return number(1000 * seconds) + ' ms';
  if (seconds < 120) return number(seconds) + ' s';
  return seconds < 7200 ? number(seconds / 60) + ' min' : number(seconds / 3600) + ' h';
}

// clock is a time from the start of a load, as 1:05:09.
export function clock(seconds) {
  const [h, m, s] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(Math.floor);
  return `${h}:${String(m).padStart(2, '0')}:${String(s).padStart(2, '0')}`;
}
