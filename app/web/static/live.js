// Work in progress: a part of the page that is fetched again for as long as it says that it is busy.

import { reasonIn, signInAddress, viewer, viewerOf, whyUnanswered } from "./server.js";

const PAUSE = 1500;
const PATIENCE = 15_000;

/** This page as the server gives it now: `{ page }`, `{ signedOut }` or `{ problem }`. */
export async function fetchPage() {
  try {
    // Asked for JSON too, the server refuses with a status and a reason, not with another page.
    const options = { headers: { Accept: "text/html, application/json" }, signal: AbortSignal.timeout(PATIENCE) };
    const response = await fetch(location.href, options);
    const text = await response.text();
    if (response.status === 401) return { signedOut: true };
    if (!response.ok) return { problem: reasonIn(text) ?? `The server answered with error ${response.status}.` };
    const page = new DOMParser().parseFromString(text, "text/html");
    if (!page.querySelector("[data-live]")) return { problem: "Another page came back in its place." };
    return viewer && !viewerOf(page) ? { signedOut: true } : { page };
  } catch (error) {
    return { problem: whyUnanswered(error) };
  }
}

export const signInLink = (words) => Object.assign(document.createElement("a"), { href: signInAddress(), textContent: words });

function isInUse(form) {
  const isChanged = (field) => field.matches("input:not([type=hidden]), textarea") && (field.value !== field.defaultValue || field.checked !== field.defaultChecked);
  return form.ariaBusy || form.querySelector(":is(input, select, textarea):focus, .problem") || [...form.elements].some(isChanged);
}

// A link or form never turns into another, such as Retry into Undo under the focus.
const keyOf = (node) => [node.nodeName, node.id, node.href, node.elements?.form?.value].join();

/** Makes `old` like `fresh`. Elements that both have stay in place, and a form in use stays as it is. */
function patch(old, fresh) {
  if (old.isEqualNode(fresh) || (old.matches("form") && isInUse(old))) return old;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && !["tabindex", "open"].includes(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const hadFocus = old.contains(document.activeElement);
  const spare = [...old.children];
  const wanted = [...fresh.childNodes].map((node) => {
    const at = spare.findIndex((each) => keyOf(each) === keyOf(node));
    return at < 0 ? node : patch(spare.splice(at, 1)[0], node);
  });
  for (const node of [...old.childNodes]) if (!wanted.includes(node)) node.remove();
  wanted.forEach((node, at) => old.childNodes[at] === node || old.insertBefore(node, old.childNodes[at] ?? null));
  if (hadFocus && !old.contains(document.activeElement)) Object.assign(old, { tabIndex: -1 }).focus({ preventScroll: true });
  return old;
}

const warning = Object.assign(document.createElement("div"), { className: "notice is-warning", role: "alert" });
let isOwed = false;
let isFetching = false;

function warn(part, ...words) {
  const line = document.createElement("p");
  line.append("What is below may be out of date. ", ...words);
  if (!warning.firstChild?.isEqualNode(line)) warning.replaceChildren(line);
  if (!warning.isConnected) part.before(warning);
}

export async function follow(force = false) {
  isOwed ||= force;
  const part = document.querySelector("[data-live]");
  if (!part || isFetching || !(isOwed || part.hasAttribute("data-busy"))) return;
  [isOwed, isFetching] = [false, true];
  const { page, signedOut, problem } = await fetchPage();
  isFetching = false;
  isOwed ||= !page || !part.isConnected;
  if (!part.isConnected) return;
  if (signedOut) return warn(part, "You are not signed in any more. ", signInLink("Sign in again"));
  if (problem) return warn(part, problem, " Trying again…");
  warning.remove();
  patch(part, page.querySelector("[data-live]"));
}
setInterval(follow, PAUSE);
