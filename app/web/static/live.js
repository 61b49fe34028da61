// Work in progress: a part of the page that is fetched again for as long as it says that it is busy.

export async function follow(force = false) {
  const part = document.querySelector("[data-live]");
  if (!part || !(force || part.hasAttribute("data-busy"))) return;
  const text = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("[data-live]");
  if (fresh) part.replaceWith(fresh);
}
setInterval(follow, 1500);
