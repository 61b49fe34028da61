// The keyboard.

import { all, focusItem } from "./dom.js";
import { undo } from "./queue.js";
import { retryAll } from "./unsaved.js";

const currentItem = () => document.activeElement.closest("[data-item]");

function move(step) {
  const items = all("[data-item]");
  focusItem(items[items.indexOf(currentItem()) + step] ?? (currentItem() ? null : items[0]));
}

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
  u: () => undo(currentItem()),
  t: retryAll,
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
