// The screen that shows one message.

import {h, icon, redraw} from './dom.js';
import {pathOf} from './api.js';
import {itemTools, linkTo, originOf, skeleton} from './parts.js';

/** @import {Item} from './api.js' */
/** @import {Context, Screen} from './parts.js' */

/** @param {Context} context @param {Item} opened @returns {Screen} */
export function messageScreen(context, opened) {
  const {client, words} = context;
  let item = opened;
  /** @param {Item} changed */
  const update = (changed) => {
    item = changed;
    context.draw();
  };
  if (item.status === 'Unread') void context.attempt(async () => update(await client.act(item, 'MarkRead')));

  const reply = h('div');
  const sent = new Date(item.createdOn).toLocaleString(words.locale, {dateStyle: 'medium', timeStyle: 'short'});
  let listed = client.state.items;
  return {
    title: '',
    content: h('article', {class: 'scroll message'},
      h('h3', {}, item.title),
      h('p', {class: 'origin'}, `${originOf(context, item)} · ${sent}`),
      item.hasBody && bodyOf(context, item),
      ...(item.attachments ?? []).map((_, index) => downloadOf(context, item, index)),
      linkTo(context, item.actionUrl, words.open, item),
      reply),
    toolState: () => item.etag,
    tools: () => itemTools(context, item, update),
    draw() {
      // A newer list may bring what another tab did.
      if (listed !== client.state.items) item = (listed = client.state.items)?.find((other) => pathOf(other) === pathOf(item)) ?? item;
      redraw(reply, item.reply ?? '', () => [
        item.reply
          ? h('div', {class: 'replied'}, h('strong', {}, words.replied), h('p', {}, item.reply))
          : item.allowReply && replyForm(context, async (text) => update(await client.act(item, 'Reply', text))),
      ]);
    },
  };
}

/** @param {Context} context @param {Item} item */
function bodyOf({client, words, adopt}, item) {
  const body = h('div', {class: 'body', part: 'body'});
  const load = async () => {
    body.replaceChildren(skeleton(words, 1));
    try {
      body.innerHTML = await client.body(item); // which the server has sanitised
      for (const link of body.querySelectorAll('a')) if (link.hasAttribute('href')) adopt(link, item);
    } catch {
      body.replaceChildren(h('p', {}, item.messagePreview), h('button', {type: 'button', class: 'text', click: load}, words.retry));
    }
  };
  void load();
  return body;
}

/** @param {Context} context @param {Item} item @param {number} index */
function downloadOf({client, attempt}, item, index) {
  const filename = item.attachments?.[index].filename;
  const download = async () => {
    // As bytes of no type, a file cannot be opened as a page of the host's origin.
    const url = URL.createObjectURL(new Blob([await client.attachment(item, index)], {type: 'application/octet-stream'}));
    h('a', {href: url, download: filename}).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  };
  return h('button', {type: 'button', class: 'file', click: () => attempt(download)}, icon('file'), filename);
}

/** @param {Context} context @param {(text: string) => Promise<void>} send */
function replyForm({words, attempt}, send) {
  const text = h('textarea', {rows: '3', maxlength: '4000', required: true, placeholder: words.replyHint, 'aria-label': words.replyHint});
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    if (text.value.trim()) void attempt(() => send(text.value));
  };
  return h('form', {submit}, text, h('button', {class: 'primary'}, words.reply));
}
