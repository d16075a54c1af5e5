// Stores the value of every control in the URL's fragment, so that reload, Back and a shared link restore the view.

let parameters = new URLSearchParams();
let lastTypedName = null;

const getParameter = (name) => parameters.get(name) ?? "";

function readAddress() {
  parameters = new URLSearchParams(location.hash.slice(1));
  for (const name of ["from", "to"]) if (!/^\d{4}-\d\d-\d\d$/.test(getParameter(name))) parameters.delete(name);
  lastTypedName = null;
}

// An empty value removes its parameter. Consecutive keystrokes in the input `typedName` share one history entry.
function writeAddress(values, typedName = null) {
  const previousFragment = parameters.toString();
  for (const [name, value] of Object.entries(values)) {
    if (value) parameters.set(name, value);
    else parameters.delete(name);
  }
  if (parameters.toString() === previousFragment) return;
  history[typedName && typedName === lastTypedName ? "replaceState" : "pushState"](null, "", `#${parameters}`);
  lastTypedName = typedName;
}

function updateControls() {
  for (const control of document.querySelectorAll("main [name]")) {
    const value = getParameter(control.name) || control.dataset.default || "";
    // Assigning to a date input would discard a partly typed date.
    if (control.value !== value) control.value = value;
    if (control.form || !control.options) continue;
    if (control.selectedIndex < 0) control.value = control.dataset.default ?? control.options[0]?.value;
    if (!control.nextElementSibling?.matches(".print-only")) control.after(createHtml("span", { class: "print-only" }));
    control.nextElementSibling.textContent = control.selectedOptions[0]?.text;
  }
}
const getControl = (name) => document.getElementsByName(name)[0];
