// Work in progress: a part of the page that is fetched again for as long as it says that it is busy.

import { all } from "./dom.js";

const PAUSE = 1500;
const PATIENCE = 15_000;

const viewerOf = (page) => page.querySelector("meta[name=viewer]");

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
    return viewerOf(document) && !viewerOf(page) ? { signedOut: true } : { page };
  } catch (error) {
    return { problem: error.name === "TimeoutError" ? "The server does not answer." : "The server cannot be reached." };
  }
}

/** The sentence in a refusal of our own; null for a proxy's page. */
export function reasonIn(text) {
  try {
    const { detail } = JSON.parse(text);
    return `${detail[0].toUpperCase()}${detail.slice(1)}.`;
  } catch {
    return null;
  }
}

/** A link that signs in and then shows this page. */
export function signInLink(words) {
  const next = new URLSearchParams({ next: location.pathname + location.search });
  const href = `${viewerOf(document)?.dataset.signIn}?${next}`;
  return Object.assign(document.createElement("a"), { href, textContent: words });
}

function isInUse(form) {
  const isChanged = (field) => field.matches("input:not([type=hidden]), textarea") && (field.value !== field.defaultValue || field.checked !== field.defaultChecked);
  return form.ariaBusy || form.querySelector(":is(input, select, textarea):focus, .problem") || [...form.elements].some(isChanged);
}

/** Makes `old` like `fresh`, without moving or replacing a form in use or what has the focus. */
function patch(old, fresh, held) {
  if (old.isEqualNode(fresh) || (old.matches("form") && held.includes(old))) return;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && name !== "tabindex") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const alike = (child, parent) => [...parent.children].filter((each) => each.tagName === child.tagName && each.id === child.id);
  const twins = new Map();
  const orphans = [];
  for (const child of old.children) {
    if (!held.some((each) => child.contains(each))) continue;
    const twin = alike(child, fresh)[alike(child, old).indexOf(child)];
    if (twin) twins.set(twin, child);
    else if (held.some((each) => each.matches("form") && child.contains(each))) orphans.push(child);
  }
  const kept = [...twins.values(), ...orphans];
  const hadFocus = old.contains(document.activeElement);
  for (const child of [...old.childNodes]) if (!kept.includes(child)) child.remove();
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    if (!twins.has(child)) old.insertBefore(child, next);
    else next = twins.get(child).nextSibling;
  }
  for (const [twin, child] of twins) patch(child, twin, held);
  if (hadFocus && !old.contains(document.activeElement)) {
    old.tabIndex = -1;
    old.focus({ preventScroll: true });
  }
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
  patch(part, page.querySelector("[data-live]"), [...all("form", part).filter(isInUse), document.activeElement]);
}
setInterval(follow, PAUSE);
