// Pages are whole HTML. This fetches one and swaps in some of its parts, by id:
//   data-swap="ids"  on a link or form, does so in place of going there
//   data-typing      on a form, as it is filled in; data-remember keeps its address, or a link's, in the location bar
//   data-live        on a part, every data-polls milliseconds; one that comes with data-reloads loads the whole page
"use strict";

const served = new WeakMap(); // Each live part as the server last sent it.
const underWay = new Map();

function localTimes(root) {
  const record = document.querySelector(".record");
  const style = record ? { dateStyle: "medium", timeStyle: "long" } : { dateStyle: "medium", timeStyle: "short" };
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

function replacePart(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement.id;
  served.set(fresh, fresh.outerHTML);
  localTimes(fresh);
  old.replaceWith(fresh);
  (focused ? document.getElementById(focused) : fresh.querySelector("[autofocus]"))?.focus({ preventScroll: true });
  fresh.dispatchEvent(new Event("swapped", { bubbles: true }));
}

// A later call for the same parts overtakes an earlier one.
async function swap(address, ids, { polling = false } = {}) {
  const name = ids.join();
  underWay.get(name)?.abort();
  const control = new AbortController();
  underWay.set(name, control);
  const from = location.href;
  const busy = (state) => polling || ids.forEach((id) => document.getElementById(id)?.setAttribute("aria-busy", state));
  let response, page;
  busy(true);
  try {
    response = await fetch(address, { signal: control.signal });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    if (control.signal.aborted) return;
    document.getElementById("offline").hidden = false;
    return busy(false);
  }
  document.getElementById("offline").hidden = response.ok || !polling;
  if (polling && (!response.ok || from !== location.href)) return;
  if (!response.ok && document.getElementById("review")) {
    document.getElementById("offline").hidden = false; // Going to the error's page would leave a review half written.
    return busy(false);
  }
  if (!response.ok || response.redirected) return location.assign(response.url);
  for (const id of ids) {
    const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (polling && fresh && "reloads" in fresh.dataset) return location.reload();
    if (old && fresh && !(polling && served.get(old) === fresh.outerHTML)) replacePart(old, fresh);
  }
}

async function poll() {
  const every = document.querySelector("[data-polls]")?.dataset.polls;
  if (!every) return;
  await new Promise((resolve) => setTimeout(resolve, every));
  const ids = [...document.querySelectorAll("[data-live]")].map((part) => part.id);
  if (!document.hidden) await swap(location.href, ids, { polling: true });
  poll();
}

const sent = new WeakMap(); // Each form's latest fetch.

function send(form) {
  const fields = [...new FormData(form)].filter(([, value]) => value !== "");
  const address = `${form.getAttribute("action")}?${new URLSearchParams(fields)}`;
  if ("remember" in form.dataset) history.replaceState(null, "", address);
  sent.set(form, swap(address, form.dataset.swap.split(" ")));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-swap]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.dataset.marks) {
    for (const one of document.querySelectorAll(link.dataset.marks)) one.classList.toggle("shown", one.contains(link));
    link.closest(link.dataset.marks)?.scrollIntoView({ block: "nearest" });
  }
  if ("remember" in link.dataset) history.replaceState(null, "", link.href);
  swap(link.href, link.dataset.swap.split(" "));
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.swap) return;
  event.preventDefault();
  send(event.target);
});

document.addEventListener("input", ({ target }) => {
  if (target.closest("[data-typing]")) send(target.form);
  if (target.dataset.limit) {
    const tooLarge = target.files[0]?.size > target.dataset.limit * 1e6;
    target.setCustomValidity(tooLarge ? `This file is larger than ${target.dataset.limit} MB.` : "");
  }
});

for (const part of document.querySelectorAll("[data-live]")) served.set(part, part.outerHTML);
localTimes(document);
poll();
