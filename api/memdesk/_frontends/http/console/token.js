// Stores the token. A token in one tab's sessionStorage is valid only while localStorage has the same mark as
// at sign-in. Signing out removes the mark, which signs out every tab, even a suspended one.

const TOKEN = "memdesk.token";
const MARK = "memdesk.signed-in";

export function storedToken() {
  if (sessionStorage.getItem(MARK) !== localStorage.getItem(MARK)) dropFrom(sessionStorage);
  return sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);
}

export function storeToken(token, lasting) {
  dropFrom(sessionStorage);
  localStorage.removeItem(TOKEN);
  if (lasting) return localStorage.setItem(TOKEN, token);
  if (!localStorage.getItem(MARK)) localStorage.setItem(MARK, Date.now());
  sessionStorage.setItem(MARK, localStorage.getItem(MARK));
  return sessionStorage.setItem(TOKEN, token);
}

/** Removes a token that the server refused. A tab with another token stays signed in. */
export function dropToken(token) {
  for (const storage of [sessionStorage, localStorage])
    if (storage.getItem(TOKEN) === token) storage.removeItem(TOKEN);
}

export const dropEveryToken = () => [sessionStorage, localStorage].forEach(dropFrom);

function dropFrom(storage) {
  storage.removeItem(TOKEN);
  storage.removeItem(MARK);
}
