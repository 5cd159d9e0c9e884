// Writing a review. What is entered is a draft, which this tab keeps until the review is saved.
"use strict";

(() => {
  const work = () => document.getElementById("work");
  const form = () => document.getElementById("review");
  if (!form()) return;

  const INDICATION_OF = { benefit: "covered", exclusion: "excluded" };
  const path = work().dataset.case;
  const draft = JSON.parse(sessionStorage.getItem(path)) ?? { fields: {}, correcting: false, byHand: false };
  const keep = () => sessionStorage.setItem(path, JSON.stringify(draft));
  const search = () => document.getElementById("finding-provisions");
  let saving = false;

  function showDraft() {
    for (const field of form().elements) {
      const value = draft.fields[field.name];
      if (value === undefined) continue;
      if (field.type === "radio") field.checked = field.value === value;
      else if (field.value !== value) field.value = value;
    }
    if (search() && draft.fields.provision) search().elements.provision.value = draft.fields.provision;
    const [wider, { indication = "", provision = "" }] = [document.getElementById("wider"), draft.fields];
    if (wider) wider.search = new URLSearchParams({ indication, provision, shown: provision });
  }

  // The search takes the focus at once, so that what is typed next cannot be taken for a shortcut.
  function setCorrecting(correcting) {
    work().classList.toggle("correcting", (draft.correcting = correcting));
    keep();
    if (!correcting) return document.querySelector(".scroll").focus();
    search().elements.find.focus();
    send(search());
  }

  function choose(provision) {
    swap(provision.dataset.shows, ["document"]);
    if (!draft.byHand) draft.fields.indication = INDICATION_OF[provision.dataset.kind] ?? "";
  }

  // A refusal comes as the case's page with the reason on it. Any other failure leaves this page as it is.
  async function save(button) {
    const body = new URLSearchParams(new FormData(form(), button));
    if (draft.fields.provision) body.set("provision", draft.fields.provision);
    const response = await fetch(form().getAttribute("action"), { method: "POST", body }).catch(() => null);
    if (response?.ok) {
      if (new URL(response.url).searchParams.has("done") && button.name !== "withdraw") sessionStorage.removeItem(path);
      return location.assign(response.url);
    }
    const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    if (page.getElementById("review")) {
      for (const id of ["work", "document"]) replacePart(document.getElementById(id), page.getElementById(id));
    } else document.getElementById("unsaved").hidden = false;
    saving = false;
  }

  async function watch() {
    try {
      const { viewer, stamp } = await (await fetch(`${path}/presence`, { method: "POST" })).json();
      const changed = stamp !== work().dataset.stamp && !saving;
      if (changed && "awaiting" in work().dataset) return location.reload();
      document.getElementById("changed").hidden = !changed;
      document.getElementById("viewer").hidden = !viewer;
      document.querySelector("#viewer strong").textContent = viewer;
      document.getElementById("offline").hidden = true;
    } catch {
      document.getElementById("offline").hidden = false;
    }
    setTimeout(whenVisible, "awaiting" in work().dataset ? 500 : 5000);
  }

  function whenVisible() {
    if (document.hidden) document.addEventListener("visibilitychange", whenVisible, { once: true });
    else watch();
  }

  document.addEventListener("input", ({ target }) => {
    if (target.form !== form()) return;
    draft.fields[target.name] = target.value;
    if (target.name === "indication") draft.byHand = true;
    if (target.name === "provision") choose(target);
    keep();
    showDraft();
  });

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-correcting]");
    if (!link) return;
    event.preventDefault();
    setCorrecting(link.dataset.correcting === "true");
  });

  document.addEventListener("submit", (event) => {
    if (event.target !== form()) return;
    event.preventDefault();
    const unread = document.getElementById("buttons")?.getAnimations().length;
    if (saving || unread || !event.submitter.checkVisibility()) return;
    saving = true;
    save(event.submitter);
  });

  document.addEventListener("swapped", showDraft);
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  showDraft();
  if (search() && (draft.correcting || work().matches(".correcting"))) setCorrecting(true);
  whenVisible();
})();
