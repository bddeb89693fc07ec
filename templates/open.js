// The page of `retest open`. The server decides everything: this only saves clicks and bytes.
const busy = document.querySelector("#busy");
addEventListener("submit", () => (busy.textContent = "Working…"));
addEventListener("pageshow", () => (busy.textContent = ""));

const chooser = document.querySelector("[type=file]");
if (chooser) {
  const send = () => {
    const size = [...chooser.files].reduce((sum, file) => sum + file.size, 0);
    chooser.setCustomValidity(size > chooser.dataset.limit ? chooser.dataset.tooLarge : "");
    if (chooser.files.length) chooser.form.requestSubmit();
  };
  chooser.addEventListener("change", send);
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      event.preventDefault();
      chooser.parentElement.classList.toggle("over", kind === "dragover");
      if (kind !== "drop") return;
      chooser.files = event.dataTransfer.files;
      send();
    });
  }
}

function offerColumns({ target }) {
  if (!target.matches?.("[data-columns]") || target.dataset.columns) return;
  const chosen = target.value;
  const options = [...document.querySelector("#columns").content.cloneNode(true).children];
  if (options.some((option) => option.value === chosen)) target.selectedOptions[0].remove();
  target.append(...options);
  target.value = chosen;
  target.dataset.columns = "offered";
}
addEventListener("pointerdown", offerColumns);
addEventListener("focusin", offerColumns);

// A list of columns always ends in an empty one.
addEventListener("change", ({ target }) => {
  if (!target.matches(".ordered [data-columns]:last-child") || !target.value) return;
  const next = target.cloneNode(true);
  next.value = "";
  next.ariaLabel = target.ariaLabel.replace(/\d+$/, (place) => +place + 1);
  target.after(next);
});

for (const link of document.querySelectorAll(".guesses a")) {
  link.addEventListener("click", () => document.querySelector(link.hash).closest("details")?.setAttribute("open", ""));
}

const progress = document.querySelector("#progress");
async function follow() {
  try {
    const { step } = await (await fetch(progress.dataset.address)).json();
    // Once the user has cancelled or left, a reload would take the place of that.
    if (!step) return busy.textContent || location.reload();
    if (progress.textContent !== step) progress.textContent = step;
    setTimeout(follow, 250);
  } catch {
    progress.textContent = "retest has been stopped. Start it again with 'retest open'.";
  }
}
if (progress) follow();
