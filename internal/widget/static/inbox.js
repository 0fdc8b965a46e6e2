// <tidings-inbox>: a bell with its badge, and the panel that it opens.

import {InboxClient} from './client.js';
import {h, icon} from './dom.js';
import {InboxError} from './api.js';
import {Panel} from './panel.js';
import {styles} from './styles.js';
import {wordsFor} from './words.js';

/** @import {Item, TokenSource} from './api.js' */

const margin = 8;

export class TidingsInbox extends HTMLElement {
  static observedAttributes = ['token', 'token-url', 'url', 'lang', 'inline', 'global-view', 'host-origin'];

  /** @type {InboxClient | undefined} */
  client;
  #root = this.attachShadow({mode: 'open'});
  /** @type {TokenSource | undefined} */
  #getToken;
  /** @type {Record<string, string>} */
  #categories = {};
  #restartWaits = false;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [styles];
    // A page may set these before this module has loaded.
    for (const name of ['getToken', 'categories']) {
      const early = Object.getOwnPropertyDescriptor(this, name);
      if (early && Reflect.deleteProperty(this, name)) Reflect.set(this, name, early.value);
    }
  }

  /** Is asked for a token at first, and whenever the last one is refused. @param {TokenSource | undefined} source */
  set getToken(source) {
    this.#getToken = source;
    this.#restartSoon();
  }

  get getToken() {
    return this.#getToken;
  }

  /** Names to show for categories. @param {Record<string, string>} names */
  set categories(names) {
    this.#categories = names;
    this.#restartSoon();
  }

  get categories() {
    return this.#categories;
  }

  connectedCallback() {
    this.#restartSoon();
  }

  disconnectedCallback() {
    this.#restartSoon();
  }

  attributeChangedCallback() {
    this.#restartSoon();
  }

  #restartSoon() {
    if (this.#restartWaits) return;
    this.#restartWaits = true;
    queueMicrotask(() => {
      this.#restartWaits = false;
      this.client?.stop();
      this.#root.replaceChildren();
      if (this.isConnected) this.#start();
    });
  }

  #start() {
    const client = (this.client = new InboxClient({
      url: this.getAttribute('url') ?? undefined,
      globalView: this.hasAttribute('global-view'),
      hostOrigin: this.getAttribute('host-origin') ?? undefined,
      getToken: this.#tokenSource(),
    }));
    const words = wordsFor(this.closest('[lang]')?.getAttribute('lang') ?? navigator.language);
    const isInline = this.hasAttribute('inline');
    /** @type {Panel} */
    const panel = new Panel(
      {client, words, labelOf: (category) => this.#labelOf(category), link: (url, text, item) => this.#link(url, text, item)},
      isInline ? undefined : () => panel.element.hidePopover(),
    );
    const badge = h('span', {class: 'badge', part: 'badge', 'aria-hidden': 'true'});
    const bell = h('button', {type: 'button', class: 'bell', part: 'bell', 'aria-haspopup': 'dialog'}, icon('bell'), badge);
    const announcer = h('div', {class: 'unseen', role: 'status'});
    this.#root.append(...(isInline ? [] : [bell]), panel.element, announcer);
    if (!isInline) popUnder(bell, panel);

    let told = -1;
    const draw = () => {
      if (client !== this.client) return;
      const {unreadCount, connection} = client.state;
      badge.textContent = unreadCount > 99 ? '99+' : String(unreadCount || '');
      bell.setAttribute('aria-label', words.unreadOf(unreadCount));
      panel.draw();
      if (connection === 'live' && unreadCount !== told) this.#tell('tidings-unread', {unreadCount: (told = unreadCount)});
    };
    client.addEventListener('change', draw);
    client.addEventListener('message', () => announcer.replaceChildren(h('p', {}, words.arrived)));
    draw();
    client.start();
  }

  /** @returns {TokenSource} */
  #tokenSource() {
    let given = this.getAttribute('token');
    const url = this.getAttribute('token-url');
    return async () => {
      const first = given;
      given = null;
      if (first) return first;
      if (this.#getToken) return this.#getToken();
      if (!url) return this.getAttribute('token') ?? '';
      const response = await fetch(url, {cache: 'no-store'});
      if (!response.ok) throw new InboxError(response.status, `${url} gave no token`);
      return (await response.json()).token;
    };
  }

  /** @param {string} category */
  #labelOf(category) {
    if (Object.hasOwn(this.#categories, category)) return this.#categories[category];
    return category.replace(/[-_]/g, ' ').replace(/^./u, (letter) => letter.toUpperCase());
  }

  /** Links to web addresses only. In a frame, they open in the host's window. @param {string | null | undefined} text @param {string} label @param {Item} [item] */
  #link(text, label, item) {
    const host = this.getAttribute('host-origin');
    const base = host ?? location.href;
    const url = text && URL.canParse(text, base) ? new URL(text, base) : undefined;
    if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return undefined;
    /** @param {Event} event */
    const click = (event) => this.#tell('tidings-action', {url: url.href, item}) || event.preventDefault();
    return h('a', {href: url.href, class: item && 'primary', target: host ? '_top' : undefined, click}, label);
  }

  /** Returns false if a listener prevented the default. @param {string} name @param {unknown} detail */
  #tell(name, detail) {
    return this.dispatchEvent(new CustomEvent(name, {detail, bubbles: true, composed: true, cancelable: true}));
  }
}

/** A popover is above the page whatever its stacking, and closes on Escape or a click outside. @param {HTMLButtonElement} bell @param {Panel} panel */
function popUnder(bell, panel) {
  const {element} = panel;
  element.popover = 'auto';
  element.setAttribute('role', 'dialog');
  bell.popoverTargetElement = element;
  let hadFocus = false;
  element.addEventListener('beforetoggle', () => {
    hadFocus = element.matches(':focus-within');
    const {bottom, right} = bell.getBoundingClientRect();
    element.style.setProperty('--top', `${bottom + margin}px`);
    element.style.setProperty('--right', `${document.documentElement.clientWidth - right}px`);
  });
  element.addEventListener('toggle', () => {
    if (element.matches(':popover-open')) {
      panel.back();
      panel.draw();
      element.focus();
    } else if (hadFocus && (element.matches(':focus-within') || document.activeElement === document.body)) {
      bell.focus(); // which the browser does not do within a shadow root
    }
  });
}

if (!customElements.get('tidings-inbox')) customElements.define('tidings-inbox', TidingsInbox);
