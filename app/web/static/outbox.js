// Every change is kept here, and in the browser's storage, until the server has answered it.
//
// A change is sent at once, whatever became of the others, and again if that fails. The server tells a
// repeated or late request by its `view` and `step`. A change's `state` is one of:
//   sending, saved
//   failed       no answer, or the server's own fault: it is tried again
//   signed-out   it waits for a new session
//   refused, stale   the server said no: it waits for the person
// One change stands for each form: a later one takes the place of an earlier one.

import { all } from "./dom.js";
import { address, reasonIn, viewer, viewerOf, whyUnanswered } from "./server.js";

const PATIENCE = 8_000;
const TRIES = 5;
const RESUMED_WITHIN = 3_600_000;
// A browser carries on with 64 KB of requests after their page is left.
const MOST_TO_KEEP_ALIVE = 4_000;

const shelf = `triagebox ${viewer?.dataset.signIn} ${viewer?.content} `;
export let isStoring = true;
let step = 0;

export const changes = new Map();
export const isUnsaved = (change) => !["sending", "saved"].includes(change.state);
const viewOf = (change) => new URLSearchParams(change.fields).get("view");

/** Calls `listener` with a change whenever its state is new, and with the server's `page` if it sent one. */
export const onChange = (listener) => document.addEventListener("change-state", ({ detail }) => listener(...detail));
const tell = (change, page) => document.dispatchEvent(new CustomEvent("change-state", { detail: [change, page] }));

function store(change, isOver) {
  const key = shelf + change.form;
  try {
    const kept = JSON.parse(localStorage.getItem(key));
    if (isOver && kept?.id !== change.id) return;
    // Other tabs learn from this how it ended.
    localStorage.setItem(key, JSON.stringify(change));
    if (isOver) localStorage.removeItem(key);
  } catch {
    isStoring = false;
  }
}

function put(change, state, problem = "", page = null) {
  if (changes.get(change.form) !== change) return;
  Object.assign(change, { state, problem });
  if (state === "discarded") changes.delete(change.form);
  store(change, state === "saved" || state === "discarded");
  tell(change, page);
}

/** Sends a form. `about` has the name of its `form`, its `title`, and for a queue's item what to show. */
export function submit(form, button, about) {
  const fields = new URLSearchParams(new FormData(form, button));
  const earlier = changes.get(about.form);
  // It may be from before a reload, and still on its way. Only within one view is their order known.
  if (earlier?.isInQueue) fields.set("view", viewOf(earlier));
  step = Math.max(step, earlier?.step ?? 0) + 1;
  const own = { id: Math.random(), action: form.getAttribute("action"), step };
  const change = { ...about, ...own, fields: String(fields), on: address(), at: Date.now() };
  changes.set(change.form, change);
  retry(change);
}

/** Sends a change again. With a newer `view`, it overrules what made it stale. */
export function retry(change, view = null) {
  if (view) {
    const fields = new URLSearchParams(change.fields);
    fields.set("view", view);
    change.fields = String(fields);
  }
  change.round = Math.random();
  put(change, "sending");
  attempt(change, change.round, 0);
}

/** Gives a change up. Since it may have arrived all the same, the page is loaded again, unless `quietly`. */
export function discard(change, { quietly = false } = {}) {
  put(Object.assign(change, { quietly }), "discarded");
}

async function attempt(change, round, tries) {
  const isWanted = () => changes.get(change.form) === change && change.round === round && change.state !== "saved";
  if (!isWanted()) return;
  let outcome;
  try {
    outcome = await exchange(change, tries);
  } catch (error) {
    outcome = ["failed", whyUnanswered(error)];
  }
  if (!isWanted()) return;
  put(change, ...outcome);
  if (change.state === "failed" && tries + 1 < TRIES) setTimeout(attempt, 2_000 * 2 ** tries, change, round, tries + 1);
}

async function exchange(change, tries) {
  const signal = AbortSignal.timeout(PATIENCE * 2 ** tries);
  const wantsPage = !change.isInQueue && change.on === address();
  const post = () => {
    const body = new URLSearchParams(change.fields);
    body.set("csrf", viewer.dataset.csrf);
    body.set("step", change.step);
    const headers = { Accept: wantsPage ? "text/html" : "application/json" };
    const keepalive = !tries && change.fields.length < MOST_TO_KEEP_ALIVE;
    return fetch(change.action, { method: "POST", body, headers, keepalive, signal });
  };
  const sentWith = viewer.dataset.csrf;
  let response = await post();
  if (response.status === 403) {
    if (!(await renewSession(signal))) return ["signed-out"];
    if (viewer.dataset.csrf !== sentWith) response = await post();
  }
  if (response.status === 401) return ["signed-out"];
  const { status, ok } = response;
  const page = await pageOf(response);
  const isOurs = page ? viewerOf(page) : status === 204;
  // A proxy may answer with a sign-in page of its own.
  if (ok) return isOurs ? ["saved", "", wantsPage ? page : null] : ["failed", "Something other than Triagebox answered."];
  const said = page ? page.querySelector(".problem, [data-refusal], main [role=alert]")?.textContent : reasonIn(await response.text());
  const problem = said?.trim() || `The server answered ${status}.`;
  if (status >= 500 || [408, 429].includes(status)) return ["failed", problem];
  return [status === 409 && change.isInQueue ? "stale" : "refused", problem, wantsPage && isOurs ? page : null];
}

/** The page in a response, with its `address`, or null if it is no page. */
export async function pageOf(response) {
  if (!response.headers.get("content-type")?.startsWith("text/html")) return null;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return Object.assign(page, { address: response.redirected ? new URL(response.url) : null });
}

/** Takes up a session that began in another tab. False if there is none, or it is someone else's. */
async function renewSession(signal) {
  const response = await fetch(viewer.dataset.signIn, { signal });
  if (!response.ok) throw new Error(response.statusText);
  const now = viewerOf(await pageOf(response));
  if (now?.content !== viewer.content) return false;
  viewer.dataset.csrf = now.dataset.csrf;
  for (const field of all("input[name=csrf]")) field.value = now.dataset.csrf;
  return true;
}

function stored() {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(shelf)).map((key) => JSON.parse(localStorage[key]));
  } catch {
    isStoring = false;
    return [];
  }
}

/** Gives up every change that is not saved, those of other tabs too, if the person `agrees`. */
export function discardAll(agrees) {
  const left = [...changes.values(), ...stored()].filter((change) => change.state !== "saved");
  if (left.length && !agrees()) return false;
  for (const change of left) {
    changes.set(change.form, change);
    discard(change, { quietly: true });
  }
  return true;
}

/** Takes over what earlier pages left. A refused form goes again on its own page, which then shows why. */
export function resume() {
  for (const change of stored()) {
    changes.set(change.form, change);
    const isAnswered = change.state === "stale" || (change.state === "refused" && (change.isInQueue || change.on !== address()));
    if (isAnswered) tell(change);
    else if (Date.now() - change.at < RESUMED_WITHIN) retry(change);
    else put(change, "refused", "It may never have arrived, and is too old to be sent unasked.");
  }
}

const retryEach = (state) => changes.forEach((change) => change.state === state && retry(change));

addEventListener("online", () => retryEach("failed"));
addEventListener("focus", () => retryEach("signed-out"));
addEventListener("storage", ({ key, newValue }) => {
  const theirs = key?.startsWith(shelf) && newValue && JSON.parse(newValue);
  const ours = changes.get(theirs?.form);
  if (!ours) return;
  if (ours.id === theirs.id) {
    if (ours.state !== "saved" && ["saved", "discarded"].includes(theirs.state)) put(ours, theirs.state);
  } else if (theirs.state === "sending" && theirs.step > ours.step && viewOf(ours) && viewOf(theirs) === viewOf(ours)) {
    // Two tabs hold one change, and the other has gone on. Whatever came from here now would count as late.
    changes.set(theirs.form, theirs);
    retry(theirs);
  }
});
addEventListener("beforeunload", (event) => {
  if (!isStoring && [...changes.values()].some((change) => change.state !== "saved")) event.preventDefault();
});
