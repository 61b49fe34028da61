// What the server's pages and answers say: who is signed in, where to sign in, and why something failed.

export const viewerOf = (page) => page.querySelector("meta[name=viewer]");
export const viewer = viewerOf(document);

export const address = () => location.pathname + location.search;
export const signInAddress = () => `${viewer?.dataset.signIn}?${new URLSearchParams({ next: address() })}`;

/** The sentence in a refusal of our own; null for a proxy's page. */
export function reasonIn(text) {
  try {
    const { detail } = JSON.parse(text);
    return `${detail[0].toUpperCase()}${detail.slice(1).replace(/\.$/, "")}.`;
  } catch {
    return null;
  }
}

/** The sentence for a `fetch` that threw. */
export const whyUnanswered = (error) => (error.name === "TimeoutError" ? "The server does not answer." : "The server cannot be reached.");
