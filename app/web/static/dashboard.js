// Keys, decisions without a reload, and uploads. Every page can be read without this file.

import { all } from "./dom.js";
import "./filters.js";
import "./live.js";
import "./uploads.js";

const toast = document.querySelector(".toast");
let toastTimer;

function say(words, ...more) {
  toast.replaceChildren(words, ...more);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 6000);
}

async function refusal(response) {
  const detail = await response.json().then((body) => body.detail, () => null);
  return typeof detail === "string" ? detail : `The server answered ${response.status}.`;
}

// Moving through a list

const currentItem = () => document.activeElement.closest("[data-item]");

function focusItem(item) {
  if (!item) return;
  (item.hasAttribute("tabindex") ? item : item.querySelector("a[href]"))?.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

function move(step) {
  const items = all("[data-item]");
  focusItem(items[items.indexOf(currentItem()) + step] ?? (currentItem() ? null : items[0]));
}

// Decisions. They are shown at once and sent in order, so that keys can be pressed at any speed.

const decided = [];
let sending = Promise.resolve();

function show(item, words) {
  const queue = item.closest("[data-queue]").dataset.queue;
  if (item.classList.contains("decided") !== Boolean(words)) {
    for (const count of all(`[data-count="${queue}"]`)) {
      if (/^\d*$/.test(count.textContent)) count.textContent = Number(count.textContent) + (words ? -1 : 1) || "";
    }
  }
  item.classList.toggle("decided", Boolean(words));
  item.querySelector(".result b").textContent = words ?? "";
  if (decided.includes(item)) decided.splice(decided.indexOf(item), 1);
  if (words) decided.push(item);
  // What was decided has left the queue, so the next page begins that much earlier.
  for (const link of all("a[data-offset]")) {
    const url = new URL(link.href);
    url.searchParams.set("offset", link.dataset.offset - decided.length);
    link.href = url;
  }
}

function decide(form, button) {
  const item = form.closest("[data-item]");
  const before = item.querySelector(".result b").textContent;
  const words = button.dataset.done;
  const body = new URLSearchParams(new FormData(form, button));
  show(item, words);
  const waiting = all("[data-item]:not(.decided)");
  const next = waiting.find((other) => item.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING);
  focusItem(words ? (next ?? waiting[0] ?? item) : item);
  sending = sending.then(async () => {
    try {
      const options = { method: "POST", body, headers: { Accept: "application/json" }, keepalive: true };
      const response = await fetch(form.getAttribute("action"), options);
      if (!response.ok) throw new Error(await refusal(response));
      say(words ? `${words}. Press U to undo.` : "Undone.");
    } catch (error) {
      show(item, before);
      say(`Not saved. ${error.message}`);
    }
  });
}

document.addEventListener("submit", (event) => {
  if (event.target.closest("[data-queue]")) {
    event.preventDefault();
    decide(event.target, event.submitter);
  } else if (event.target.dataset.confirm && !confirm(event.target.dataset.confirm)) {
    event.preventDefault();
  }
});

// Keys

let goingSince = 0;

function search() {
  const field = document.querySelector("main [type=search]") ?? document.querySelector("[type=search]");
  if (field && !field.offsetParent) document.querySelector(".sidebar").showPopover();
  field?.select();
  field?.focus();
}

function pressInItem(key) {
  const control = currentItem()?.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (control?.offsetParent) control.click();
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  o: () => currentItem()?.querySelector("a[href]")?.click(),
  a: () => pressInItem("a"),
  r: () => pressInItem("r"),
  s: () => pressInItem("s"),
  u: () => (currentItem()?.matches(".decided") ? currentItem() : decided.at(-1))?.querySelector(".result button").click(),
  g: () => (goingSince = Date.now()),
  "]": () => document.querySelector("a[rel=next]")?.click(),
  "[": () => document.querySelector("a[rel=prev]")?.click(),
  "/": search,
  "?": () => document.querySelector("#keys").showModal(),
};

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    for (const menu of all(".switcher[open]")) menu.open = false;
    if (event.target.matches("input")) event.target.blur();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea, dialog")) return;
  const key = event.key === "Enter" && event.target.matches("[data-item]") ? "o" : event.key.toLowerCase();
  // A key that is held down may move, but must not decide a whole queue.
  if (event.repeat && !"jk".includes(key)) return;
  if (Date.now() - goingSince < 1500) {
    goingSince = 0;
    document.querySelector(`[data-go="${CSS.escape(key)}"]`)?.click();
  } else if (Object.hasOwn(KEYS, key)) {
    event.preventDefault();
    KEYS[key]();
  }
});

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-show-keys]")) KEYS["?"]();
  for (const menu of all(".switcher[open]")) menu.open = menu.contains(event.target);
});

if (!location.hash) document.querySelector("[data-queue] [data-item]")?.focus({ preventScroll: true });

for (const frame of all("iframe.mail")) {
  const fit = () => (frame.height = (frame.contentDocument?.body?.scrollHeight ?? 0) + 4);
  frame.addEventListener("load", fit);
  fit();
}
