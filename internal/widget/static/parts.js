// What the panel's screens share.

import {h, iconButton} from './dom.js';
import {pathOf} from './api.js';

/** @import {Item} from './api.js' */
/** @import {InboxClient} from './client.js' */
/** @import {Words} from './words.js' */
/**
 * What a screen may use of its panel.
 * @typedef {object} Context
 * @property {InboxClient} client
 * @property {Words} words
 * @property {(category: string) => string} labelOf
 * @property {(work: () => Promise<unknown>) => Promise<void>} attempt Runs work, and tells the reader if it fails.
 * @property {(link: HTMLAnchorElement, item?: Item) => boolean} adopt Makes a link the host's, and says whether it leads to a web address.
 * @property {(screen: Screen) => void} show
 * @property {() => void} draw
 */
/** @typedef {{title: string, content: HTMLElement, draw(): void, tools(): (HTMLElement | false)[], toolState(): unknown}} Screen */

/** @param {Context} context @param {Item} item @param {(changed: Item) => void} [changed] */
export function itemTools({client, words, attempt}, item, changed = () => {}) {
  /** @param {Parameters<InboxClient['act']>[1]} action */
  const doing = (action) => () => attempt(async () => changed(await client.act(item, action)));
  const isArchived = item.status === 'Archived';
  return [
    iconButton('save', words.save, {'aria-pressed': String(item.savedOn !== null), 'data-key': `save${pathOf(item)}`, click: doing(item.savedOn ? 'Unsave' : 'Save')}),
    iconButton(isArchived ? 'unarchive' : 'archive', isArchived ? words.unarchive : words.archive, {
      'data-key': `archive${pathOf(item)}`,
      click: doing(isArchived ? 'Unarchive' : 'Archive'),
    }),
  ];
}

/** @param {Context} context @param {Item} item */
export function originOf({labelOf}, {messageCategoryId, labels, businessUnit}) {
  const isNamed = labels.businessUnit !== businessUnit;
  return [labelOf(messageCategoryId), labels.site ?? (isNamed && labels.businessUnit)].filter(Boolean).join(' · ');
}

/** Returns nothing for a URL that is absent or no web address. @param {Context} context @param {string | null | undefined} url @param {string} text @param {Item} [item] */
export function linkTo({adopt}, url, text, item) {
  const link = h('a', {href: url ?? '', class: item && 'primary'}, text);
  return Boolean(url) && adopt(link, item) && link;
}

/** @param {Words} words @param {number} rows */
export const skeleton = (words, rows) =>
  h('div', {class: 'skeleton', role: 'status', 'aria-label': words.loading}, ...Array.from({length: rows}, () => h('div')));
