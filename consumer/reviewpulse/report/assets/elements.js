// Formatters and DOM builders. Strings are inserted only as text nodes, so a review cannot inject markup.

const getElement = (id) => document.getElementById(id);
const formatCount = new Intl.NumberFormat("en").format;
const formatQuantity = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatPercent = (proportion) => `${Math.round(100 * proportion)}%`;
const formatShare = (count, total) => `${(100 * count / total).toFixed(1)}%`;
const toCssPercent = (proportion) => `${100 * proportion}%`;
const formatInterval = ({ lowerBound, upperBound }) => `${Math.round(100 * lowerBound)}–${formatPercent(upperBound)}`;
const capitalize = (word) => word[0].toUpperCase() + word.slice(1);

// While the page is rendered for printing, buttons are plain text and collapsed tables are expanded.
let isPrinting = false;

function populateElement(element, { style, onclick, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  Object.assign(element.style, style); // The Content-Security-Policy blocks the style attribute.
  if (onclick) element.onclick = onclick;
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}
const createHtml = (tag, attributes = {}, ...children) => populateElement(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const createNote = (...children) => createHtml("p", { class: "note" }, children);
const createName = (name) => createHtml("bdi", {}, name);
const createButton = (id, onclick, attributes, ...children) =>
  (isPrinting ? createHtml("span", attributes, children) : createHtml("button", { id, onclick, type: "button", ...attributes }, children));
const createLink = (id, onclick, name) => createButton(id, onclick, { class: "link" }, createName(name));
const createAction = (id, onclick, text) => !isPrinting && createButton(id, onclick, { class: "action" }, text);
