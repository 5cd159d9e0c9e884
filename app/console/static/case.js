// The plan document beside a case, and copying a citation from it.
"use strict";

function showHighlight() {
  const desk = document.querySelector(".desk");
  const mark = desk?.querySelector(".key") ?? desk?.querySelector(".highlight");
  if (!mark) return;
  const [inner, outer] = [mark.getBoundingClientRect(), desk.getBoundingClientRect()];
  desk.scrollTop += inner.top - outer.top - Math.max(24, (outer.height - inner.height) * 0.4);
}

async function copy(button) {
  await navigator.clipboard.writeText(button.dataset.copies);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

// The key copies the quotation that is shown in the plan.
function keyTheCopyButton() {
  const buttons = [...document.querySelectorAll("[data-copies]")];
  const chosen = buttons.find((button) => button.closest(".shown")) ?? buttons[0];
  for (const button of buttons) button.dataset.key = button === chosen ? "y" : "";
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.copies) copy(target);
  if (!target.closest("#widen")) return;
  localStorage.setItem("wide", document.body.classList.toggle("wide"));
  showHighlight();
});

document.addEventListener("swapped", ({ target }) => {
  if (target.id === "document") showHighlight();
  keyTheCopyButton();
});
document.addEventListener("load", ({ target }) => target.matches?.(".sheet img") && showHighlight(), true);

document.body.classList.toggle("wide", localStorage.getItem("wide") === "true");
showHighlight();
keyTheCopyButton();
