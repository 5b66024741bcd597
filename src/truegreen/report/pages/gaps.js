// Moves from gap to gap by keyboard, and says what is known of the line or the arm that has the focus.
const gaps = Array.from(document.querySelectorAll("tr.gap"));
const detail = document.getElementById("detail");
const STATES = { proven: "proven", unprovable: "unprovable: it may have run, but no counter shows it", "not-taken": "not taken" };

function inWords(button) {
  const state = Object.keys(STATES).find((name) => button.classList.contains(name));
  const bits = BigInt(`0x${button.dataset.by}`);
  const proofs = globalThis.witnesses.filter((_, number) => (bits >> BigInt(number)) & 1n);
  const layers = Array.from(Map.groupBy(proofs, (proof) => proof.layer));
  const names = layers.map(([layer, found]) => `${layer}: ${found.map((proof) => proof.test).join(", ")}`);
  return `${button.dataset.name ?? "statement"}: ${STATES[state]}${names.length ? ` by ${names.join("; ")}` : ""}`;
}

document.querySelector(".source").addEventListener("focusin", ({ target }) => {
  const row = target.closest("tr");
  const buttons = target === row ? Array.from(row.querySelectorAll("button")) : [target];
  const open = buttons.filter((button) => !button.classList.contains("proven"));
  detail.textContent = `Line ${row.rowIndex + 1}. ${(open.length ? open : buttons).map(inWords).join(". ")}`;
});

document.addEventListener("keydown", (event) => {
  const step = { n: 1, j: 1, p: -1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  const here = document.activeElement.closest("tr")?.rowIndex ?? -1;
  const ahead = step > 0 ? gaps.find((row) => row.rowIndex > here) : gaps.findLast((row) => row.rowIndex < here);
  const next = ahead ?? gaps.at(step > 0 ? 0 : -1);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "center" });
});
