import { byId, element } from './text.js';

function choice(key, label, options, change) {
  const items = options.map(name => element('option', { value: name }, name));
  const select = element('select', { id: key, onchange: () => change(select.value) }, ...items);
  return element('label', {}, label, select);
}

// withBounds takes max along with a min that passes it, and the other way round.
function withBounds(key, value) {
  const [min, max] = ['min', 'max'].map(id => Number(byId(id).value));
  if (max > 0 && min > max && (key === 'min' || key === 'max')) return { min: value, max: value };
  return { [key]: value };
}

function dial(d, set) {
  const box = element('input', { type: 'number', id: d.key });
  const slider = element('input', { type: 'range', id: d.key + '-slider', ariaLabel: d.label });
  const move = value => {
    box.value = slider.value = value;
    set(withBounds(d.key, value));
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
  const cure = element('p', { id: d.key + '-cure', className: 'cure' });
  return element('div', { className: d.under ? 'dial under' : 'dial' }, label, box, slider, cure);
}

// update makes a dial show the value that was simulated.
function update(d, all, set) {
  for (const input of [byId(d.key), byId(d.key + '-slider')]) {
    Object.assign(input, { min: d.least, max: d.most, step: d.step });
    input.value = d.value;
  }
  if (d.on) {
    byId(d.key + '-switch').checked = d.value > 0;
    byId(d.key + '-slider').hidden = d.value === 0;
  }
  byId(d.key).parentElement.hidden = Boolean(d.under) && all.find(other => other.key === d.under).value === 0;
  const cure = byId(d.key + '-cure');
  cure.hidden = !d.cure;
  if (d.cure) {
    const apply = () => {
      byId(d.key).focus(); // the button is about to go
      set({ [d.key]: d.cure.value });
    };
    cure.replaceChildren(d.cure.why, ' ', element('button', { type: 'button', onclick: apply }, 'Try it'));
  }
}

// The controls are made anew only when they are other controls, so that a drag goes on.
export function drawControls(answer, actions) {
  const layout = [answer.load, answer.platform, answer.signal, ...answer.dials.map(d => d.key)].join('\n');
  if (byId('dials').dataset.layout !== layout) {
    const focused = document.activeElement.id;
    byId('dials').dataset.layout = layout;
    byId('choices').replaceChildren(
      choice('load', 'Load', answer.loads, load => actions.set({ load })),
      choice('platform', 'Platform', answer.platforms, actions.platform),
      choice('signal', 'Scale on', answer.signals, actions.signal));
    byId('dials').replaceChildren(...answer.dials.map(d => dial(d, actions.set)));
    byId(focused)?.focus();
  }
  for (const key of ['load', 'platform', 'signal']) byId(key).value = answer[key];
  for (const d of answer.dials) update(d, answer.dials, actions.set);
}
