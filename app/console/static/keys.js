// The keyboard. An element with data-key="a" (or "g q") is clicked, or focused if it is a field or has data-focus.
// j and k move among the elements with data-row. data-enters names the list that a search field leads into.
"use strict";

const keysOn = document.getElementById("keys-on");
keysOn.checked = localStorage.getItem("keys") !== "off";
keysOn.addEventListener("change", () => localStorage.setItem("keys", keysOn.checked ? "on" : "off"));

const isField = (element) => element.matches("textarea, select, input:not([type=radio], [type=checkbox], [type=file])");
const STEPS = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };
let lastKey = "";

function enter(row) {
  row?.focus();
  if (row?.type === "radio" || row?.dataset.row === "follow") row.click();
}

function moveInList(key) {
  const rows = [...document.querySelectorAll("[data-row]")].filter((row) => row.checkVisibility());
  const at = rows.indexOf(document.activeElement);
  if (!rows.length || !(key in STEPS) || (at < 0 && key.startsWith("Arrow"))) return false;
  enter(rows[Math.max(0, at + STEPS[key])]);
  return true;
}

function scrollPane({ key, shiftKey, target }) {
  if (!key.startsWith("Arrow") || !(key in STEPS) || target.matches("input, .desk")) return false;
  const pane = document.querySelector(shiftKey ? ".desk" : ".scroll");
  pane?.scrollBy(0, 80 * STEPS[key]);
  return Boolean(pane);
}

function press(key) {
  const target = [...document.querySelectorAll("[data-key]")].find(
    (element) => element.dataset.key === key && element.checkVisibility(),
  );
  if (target && (isField(target) || target.matches("[type=file], [data-focus]"))) target.focus();
  else target?.click();
  return Boolean(target);
}

function inField(event) {
  const field = event.target;
  if (field.dataset.enters && ["ArrowDown", "Enter"].includes(event.key)) {
    Promise.resolve(sent.get(field.form)).then(() => enter(document.querySelector(field.dataset.enters)));
    return true;
  }
  if (event.key !== "Escape") return false;
  if (!(field.type === "search" && !field.value && press("Escape"))) field.blur();
  return true;
}

function handle(event) {
  if (event.ctrlKey !== event.altKey || event.metaKey || event.isComposing) return false; // AltGr is both.
  if (document.querySelector("dialog[open]")) return false;
  if (isField(event.target)) return inField(event);
  if (!keysOn.checked || (event.key === "Enter" && event.target.matches("a, button, summary"))) return false;
  const key = lastKey === "g" ? `g ${event.key}` : event.key;
  lastKey = key;
  // A key that is held down must not review one case after another.
  return (!event.shiftKey && moveInList(key)) || scrollPane(event) || (!event.repeat && press(key));
}

document.addEventListener("keydown", (event) => {
  if (handle(event)) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  if (target.closest("#print")) print();
});

document.querySelector("dialog[data-asks]")?.showModal();
