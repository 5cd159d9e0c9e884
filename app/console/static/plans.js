// Signing off and correcting rows of the grid.
"use strict";

// A form with data-once is sent once, and only when what it stands under is up to date and has been there to be read.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("once" in form.dataset)) return;
  const unready = form.closest('[aria-busy="true"]') || form.closest("#buttons")?.getAnimations().length;
  if (unready || form.dataset.once) event.preventDefault();
  else form.dataset.once = "sent";
});

addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector("[data-once]") && location.reload());

// Choosing a provision shows it in the plan, and suggests what it says. This runs before the form is previewed.
document.getElementById("correction")?.addEventListener("input", ({ target, currentTarget: form }) => {
  const { indication, limited, authorization } = form.elements;
  if (target === indication) indication.dataset.byHand = indication.value;
  if (!target.dataset.shows) return;
  swap(target.dataset.shows, ["document"]);
  if (target.name === "limit") limited.value = "yes";
  else if (target.name === "authorized_by") authorization.value ||= "required";
  else if (!indication.dataset.byHand) indication.value = target.dataset.kind === "exclusion" ? "excluded" : "covered";
});
