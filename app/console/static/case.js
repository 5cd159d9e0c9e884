// The plan document beside a case, picking a provision, and who else has the case open.
"use strict";

const INDICATION_OF = { benefit: "covered", exclusion: "excluded" };
const work = document.querySelector("[data-presence]");
const reviewForm = document.getElementById("review");
let chosenByHand = false;

function showHighlight() {
  const desk = document.querySelector(".desk");
  const mark = desk?.querySelector(".highlight");
  if (!mark) return;
  const [inner, outer] = [mark.getBoundingClientRect(), desk.getBoundingClientRect()];
  desk.scrollTop += inner.top - outer.top - Math.max(24, (outer.height - inner.height) * 0.4);
}

async function watch() {
  try {
    const { viewer, stamp } = await (await fetch(work.dataset.presence, { method: "POST" })).json();
    const changed = stamp !== work.dataset.stamp;
    const idle = !reviewForm.elements.note.value && !document.querySelector(".picker");
    if (changed && idle && "awaiting" in work.dataset) return location.replace(reviewForm.getAttribute("action"));
    document.getElementById("changed").hidden = !changed;
    document.getElementById("viewer").hidden = !viewer;
    document.querySelector("#viewer strong").textContent = viewer;
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(whenVisible, "awaiting" in work.dataset ? 1000 : 5000);
}

function whenVisible() {
  if (document.hidden) document.addEventListener("visibilitychange", whenVisible, { once: true });
  else watch();
}

document.addEventListener("change", ({ target }) => {
  if (target.name === "indication") chosenByHand = true;
  if (!target.dataset.shows) return;
  swap(target.dataset.shows, ["document"]);
  if (chosenByHand) return;
  for (const choice of reviewForm.elements.indication) choice.checked = choice.value === INDICATION_OF[target.dataset.kind];
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("#widen")) return;
  localStorage.setItem("wide", document.body.classList.toggle("wide"));
  showHighlight();
});

document.addEventListener("swapped", ({ target }) => {
  if (target.id === "document") showHighlight();
  if (target.id === "buttons") chosenByHand = false;
});
document.addEventListener("load", ({ target }) => target.matches?.(".sheet img") && showHighlight(), true);

// A second press while the first is on its way would come back as a conflict with oneself.
reviewForm?.addEventListener("submit", () => {
  const refuse = (event) => event.preventDefault();
  reviewForm.addEventListener("submit", refuse);
  setTimeout(() => reviewForm.removeEventListener("submit", refuse), 3000);
});

document.body.classList.toggle("wide", localStorage.getItem("wide") === "true");
showHighlight();
if (work) whenVisible();
