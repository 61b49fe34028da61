export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Runs `prepare` now, and again whenever a form's answer has replaced the page. */
export function onEveryPage(prepare) {
  prepare();
  document.addEventListener("replaced", prepare);
}

export function focusItem(item) {
  if (!item) return;
  (item.hasAttribute("tabindex") ? item : item.querySelector("a[href]"))?.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

let toastTimer;

/** Shows passing news. Nothing that went wrong belongs here. */
export function say(words) {
  const toast = document.querySelector(".toast");
  toast.textContent = words;
  clearTimeout(toastTimer);
  if (!words.endsWith("…")) toastTimer = setTimeout(() => (toast.textContent = ""), 4000);
}
