export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Runs `prepare` now, and again whenever a form's answer has replaced the page. */
export function onEveryPage(prepare) {
  prepare();
  document.addEventListener("replaced", prepare);
}
