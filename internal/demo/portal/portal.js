const [reader] = document.getElementsByTagName('select');
const [inbox] = document.getElementsByTagName('tidings-inbox');
const [send] = document.getElementsByTagName('button');
const [outcome] = document.getElementsByTagName('output');

function signIn() {
  inbox.setAttribute('token-url', `${reader.value}/token`);
  inbox.setAttribute('lang', reader.selectedOptions[0].lang);
}

reader.addEventListener('change', signIn);
send.addEventListener('click', async () => {
  const response = await fetch(`${reader.value}/note`, {method: 'POST'}).catch(() => undefined);
  outcome.value = response?.ok ? 'Sent. Look at the bell.' : 'The server did not take it.';
});
signIn();
