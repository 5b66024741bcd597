// `crypto.randomUUID` and `navigator.clipboard` exist on localhost, and not on a home network.
const notes = JSON.parse(localStorage.notes ?? "[]");
const [form, list] = [document.querySelector("form"), document.querySelector("ul")];

function newId() {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

function show({ id, text }) {
  list.append(Object.assign(document.createElement("li"), { id, textContent: text }));
}

function fillClipboard(event) {
  event.clipboardData.setData("text/plain", notes.map(({ text }) => text).join("\n"));
  event.clipboardData.setData("application/x-notes", JSON.stringify(notes));
  event.preventDefault();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  notes.push({ id: newId(), text: form.note.value });
  localStorage.notes = JSON.stringify(notes);
  show(notes.at(-1));
  form.reset();
});

document.querySelector("#copy").addEventListener("click", () => {
  document.addEventListener("copy", fillClipboard, { once: true });
  document.execCommand("copy");
});

notes.forEach(show);
