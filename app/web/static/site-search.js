// Search in a site of files. It is no module and fetches nothing, since file:// allows neither.
"use strict";

{
  const SHOWN = 200;
  const [input, found, results] = ["words", "found", "results"].map((id) => document.getElementById(id));
  const entries = SEARCH_INDEX.map((entry) => {
    const head = `${entry.name} ${entry.title}`.toLowerCase();
    return { ...entry, head, all: `${head} ${entry.note.toLowerCase()} ${entry.words}` };
  });

  const element = (tag, className, ...children) => {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  };

  const row = (entry) => {
    const link = element("a", entry.name === "Test" ? "test-name" : "title", entry.title);
    link.href = entry.file;
    return element("li", "", element("span", "id", entry.name), element("span", "grow", link), element("span", "meta", entry.note));
  };

  const show = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const isNamed = (entry) => words.some((word) => [word, `#${word}`].includes(entry.name.toLowerCase()));
    const rank = (entry) => words.filter((word) => entry.head.includes(word)).length + (entry.name !== "Test" && isNamed(entry));
    const matches = words.length ? entries.filter((entry) => words.every((word) => entry.all.includes(word))) : [];
    matches.sort((one, other) => rank(other) - rank(one));
    results.replaceChildren(...matches.slice(0, SHOWN).map(row));
    results.hidden = !matches.length;
    const count = matches.length === 1 ? "1 match" : `${matches.length.toLocaleString("en")} matches`;
    found.textContent = words.length ? count + (matches.length > SHOWN ? `, of which the best ${SHOWN} are shown` : "") : "";
  };

  input.value = new URLSearchParams(location.search).get("q") ?? "";
  input.addEventListener("input", () => {
    show();
    // So that Back returns to the results, and they can be linked to.
    history.replaceState(null, "", `?${new URLSearchParams({ q: input.value })}`);
  });
  show();
}
