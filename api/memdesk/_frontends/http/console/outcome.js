// Finds out whether a change was made. A reply can be lost, and the API's errors are written for programs, so
// after a failed call the store is read to see what happened.

/** An error that is written for people. `parts` are texts and elements. */
export class Problem extends Error {
  constructor(...parts) {
    super("The change was not made.");
    this.parts = parts;
  }
}

/** The store did not answer, so the same call may yet succeed. */
export class NoReply extends Problem {}

/** Whether a call that failed may have taken effect all the same. */
export const mayHaveActed = (error) => !error.status || error.status >= 500;

export const NOT_KNOWN = "No reply came, so it is not known yet whether this was saved.";

/** An error without the ids and field names that the API puts in it. */
export function errorInWords(error) {
  if (error.parts) return error.parts;
  if (error.status >= 500) return "The store does not answer. Try again in a moment.";
  if (error.status === 404) return "That is no longer there.";
  if (error.status === 409) return "That has changed since it was shown, so nothing was done.";
  if (error.status === 422) return error.message.replace(/^[\w.]+: (.*?)\.?$/s, "What you typed $1.");
  return error.message;
}

/**
 * Returns the result of `send`. If that fails, `look` is called to read the store. It must return the result
 * if the change was made, throw a Problem if something else changed, and otherwise return nothing.
 */
export async function sendOrVerify(send, look) {
  try {
    return await send();
  } catch (error) {
    const lost = mayHaveActed(error);
    if (!lost && ![404, 409].includes(error.status)) throw error;
    const found = await look().catch((second) => {
      if (second instanceof Problem) throw second;
      throw lost ? new NoReply(`${NOT_KNOWN} It is safe to try again.`) : error;
    });
    if (found) return found;
    throw lost ? new NoReply("No reply came, and the store does not show it as done. Try again.") : error;
  }
}
