// The Inbox API, under a token that is renewed when the server refuses it.

/**
 * @typedef {object} Item
 * @property {string} partitionKey
 * @property {string} rowKey
 * @property {string} etag
 * @property {string} businessUnit
 * @property {string} title
 * @property {string} messagePreview
 * @property {string} messageCategoryId
 * @property {string | null} actionUrl
 * @property {{businessUnit?: string, site?: string, recipient?: string}} labels
 * @property {'Unread' | 'Read' | 'Archived'} status
 * @property {string | null} savedOn
 * @property {string} createdOn
 * @property {boolean} hasBody
 * @property {boolean} allowReply
 * @property {string} [reply]
 * @property {{filename: string, size: number}[]} [attachments]
 */
/** @typedef {{id: string, text: string, level: string, actionUrl?: string, dismissible?: boolean}} Banner */
/** @typedef {{category: string, channel: string, enabled: boolean}} Preference */
/** @typedef {{businessUnit: string, name: string, items: Preference[]}} UnitPreferences */
/** @typedef {() => string | Promise<string>} TokenSource */
/** @typedef {{method?: string, query?: Record<string, unknown>, body?: unknown, headers?: Record<string, string>, signal?: AbortSignal}} Call */

const patience = 20_000;

export class InboxError extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {unknown} error @param {...number} statuses */
export const hasStatus = (error, ...statuses) => error instanceof InboxError && statuses.includes(error.status);

/** @param {Item} item */
export const pathOf = (item) => `/${encodeURIComponent(item.partitionKey)}/${encodeURIComponent(item.rowKey)}`;

export class Api {
  #root;
  #getToken;
  /** @type {Promise<string> | undefined} */
  #token;

  /** @param {string} url @param {TokenSource} getToken */
  constructor(url, getToken) {
    this.#root = `${url.replace(/\/+$/, '')}/api/UserMessageInbox`;
    this.#getToken = getToken;
  }

  /** @param {string} path @param {Call} [call] */
  async send(path, call = {}) {
    let response = await this.#attempt(path, call);
    if (response.status === 401) response = await this.#attempt(path, call);
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    throw new InboxError(response.status, problem.detail ?? response.statusText);
  }

  /** @param {string} path @param {Call} [call] */
  async json(path, call) {
    return (await this.send(path, call)).json();
  }

  /** @param {string} path @param {Call} call */
  async #attempt(path, {method, query = {}, body, headers, signal}) {
    // Calls that are refused together ask for one new token.
    const token = (this.#token ??= new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error('no token came')), patience);
      Promise.resolve().then(this.#getToken).then(resolve, reject);
    }));
    const forget = () => {
      if (this.#token === token) this.#token = undefined;
    };
    token.catch(forget);
    const given = Object.entries(query).filter(([, value]) => value);
    const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
    const response = await fetch(`${this.#root}${path}${given.length ? '?' : ''}${search}`, {
      method,
      headers: {...headers, Authorization: `Bearer ${await token}`},
      body: body === undefined ? undefined : JSON.stringify(body),
      signal: signal ?? AbortSignal.timeout(patience),
    });
    if (response.status === 401) forget();
    return response;
  }
}
