// The screen on which a reader chooses what they get.

import {h} from './dom.js';
import {skeleton} from './parts.js';

/** @import {Preference, UnitPreferences} from './api.js' */
/** @import {Context, Screen} from './parts.js' */
/** @import {PushState} from './push.js' */

/** @param {Context} context @returns {Screen} */
export function preferencesScreen(context) {
  const {client, words} = context;
  const content = h('div', {class: 'scroll preferences'});
  const load = async () => {
    content.replaceChildren(skeleton(words, 3));
    try {
      const [units, push] = await Promise.all([client.preferences(), client.push.state().catch(() => /** @type {const} */ ('unavailable'))]);
      content.replaceChildren(...(units.length && push !== 'unavailable' ? [pushSwitch(context, push)] : []),
        ...units.map((unit) => tableOf(context, unit, units.length > 1)), h('p', {class: 'origin'}, units.length ? words.essential : words.noChoices));
    } catch {
      content.replaceChildren(h('p', {}, words.failed), h('button', {type: 'button', class: 'text', click: load}, words.retry));
    }
  };
  void load();
  return {title: words.preferences, content, draw() {}, tools: () => [], toolState: () => 0};
}

/** @param {Context} context @param {UnitPreferences} unit @param {boolean} named */
function tableOf(context, unit, named) {
  const {words, labelOf} = context;
  const channels = Object.keys(words.channels).filter((channel) => unit.items.some((p) => p.channel === channel));
  /** @param {string} category */
  const rowOf = (category) =>
    h('tr', {}, h('th', {scope: 'row'}, labelOf(category)), ...channels.map((channel) => {
      const preference = unit.items.find((p) => p.category === category && p.channel === channel);
      return h('td', {}, preference && boxOf(context, unit, preference));
    }));
  return h('table', {},
    named && h('caption', {}, unit.name),
    h('thead', {}, h('tr', {}, h('td'), ...channels.map((channel) => h('th', {scope: 'col'}, words.channels[channel])))),
    h('tbody', {}, ...[...new Set(unit.items.map((p) => p.category))].map(rowOf)));
}

/** @param {Context} context @param {UnitPreferences} unit @param {Preference} preference */
function boxOf({client, words, labelOf, attempt}, unit, preference) {
  const save = async () => {
    const enabled = box.checked;
    await client.choose(unit.businessUnit, [{...preference, enabled}]).catch((error) => {
      box.checked = !enabled;
      throw error;
    });
  };
  const label = `${labelOf(preference.category)}: ${words.channels[preference.channel]}`;
  const box = h('input', {type: 'checkbox', checked: preference.enabled, 'aria-label': label, change: () => attempt(save)});
  return box;
}

/** @param {Context} context @param {PushState} state */
function pushSwitch({client, words, attempt}, state) {
  const show = () => {
    box.checked = state === 'on';
    box.disabled = state === 'blocked';
    box.ariaBusy = 'false';
    note.textContent = state === 'blocked' ? words.pushBlocked : '';
  };
  const change = async () => {
    box.ariaBusy = 'true';
    try {
      state = await (box.checked ? client.push.subscribe() : client.push.unsubscribe());
    } finally {
      show();
    }
  };
  /** @type {HTMLInputElement} */
  const box = h('input', {type: 'checkbox', click: (event) => box.ariaBusy === 'true' && event.preventDefault(), change: () => attempt(change)});
  const note = h('p', {class: 'origin', role: 'status'});
  show();
  return h('div', {class: 'push'}, h('label', {}, words.pushHere, box), note);
}
