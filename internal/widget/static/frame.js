// The iframe form. It gets its token from the host by message, so that none is in a URL.

import {TidingsInbox} from './inbox.js';

const query = new URLSearchParams(location.search);
const host = query.get('origin') || location.origin; // the server has checked it

/** @returns {Promise<string>} */
function askHost() {
  return new Promise((resolve) => {
    // The host may not be listening yet.
    const ask = () => parent.postMessage({type: 'tidings:token-request'}, host);
    const asking = setInterval(ask, 2000);
    addEventListener('message', function hear({source, origin, data}) {
      if (source !== parent || origin !== host || data?.type !== 'tidings:token') return;
      clearInterval(asking);
      removeEventListener('message', hear);
      resolve(data.token);
    });
    ask();
  });
}

document.documentElement.lang = query.get('lang') ?? navigator.language;
const inbox = new TidingsInbox();
inbox.getToken = askHost;
inbox.toggleAttribute('inline');
inbox.toggleAttribute('global-view', query.has('globalView'));
inbox.setAttribute('theme', query.get('theme') ?? '');
inbox.setAttribute('host-origin', host);
document.body.append(inbox);
