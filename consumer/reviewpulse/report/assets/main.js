// Decodes the embedded data, and renders the page again whenever a control changes.

async function decodeData(base64) {
  const binary = atob(base64), bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

// Adds the derived values that no filter changes.
function prepareData(data) {
  const { columns, names } = data, domains = new Set(columns.domain.map((domain) => names.domain[domain]));
  columns.mentions = columns.mentions.map((mentions, row) => mentions.map(([aspect, topic, label, start, end, confidence, isRequest]) =>
    ({ row, aspect, topic, label, start, end, isRequest, rank: computeMentionRank(columns, row, label, confidence) })));
  data.mentionIndex = indexMentions(columns.mentions);
  const [singular, plural] = domains.size > 1 ? ["Branch or film", "Branches and films"] : domains.has("movie") ? ["Film", "Films"] : ["Branch", "Branches"];
  const days = getInlierDays(columns.day);
  data.itemNoun = { singular, plural };
  data.dayRange = getDayRange(days);
  data.comparison = listComparisonPeriods(days, data.dayRange);
  data.dimensions = listDimensions(data);
  return data;
}

const data = prepareData(await decodeData(getElement("data").textContent));
const SECTION_RENDERERS = {
  findings: renderFindings,
  complaints: (view) => renderTopicRanking(view, "complaints", "complaint"),
  requests: (view) => renderTopicRanking(view, "requests", "request"),
  changes: renderChanges,
  outliers: renderOutliers,
  breakdown: renderBreakdown,
  trend: renderTrend,
  aspects: renderAspects,
  items: renderItems,
  examples: renderExamples,
  terms: renderTerms,
  about: renderRefusals,
};
// The controls that affect only one section.
const SECTION_BY_CONTROL = { ranking: "items", "item-search": "items", order: "examples", breakdown: "breakdown" };
// The first entry, which is the view that the page opened with, is never evicted.
const populationCache = new Map(), MAX_CACHED_POPULATIONS = 4;
const expandedTableIds = new Set();
let view;

// Preserves the expanded tables and the keyboard focus. If the focused element is removed, its section gets the focus.
function replaceContent(container, content) {
  const focusedElement = container.contains(document.activeElement) && document.activeElement;
  for (const { id, open } of container.querySelectorAll("details")) expandedTableIds[open ? "add" : "delete"](id);
  container.replaceChildren();
  populateElement(container, {}, [content]);
  for (const details of container.querySelectorAll("details")) details.open = expandedTableIds.has(details.id);
  if (!focusedElement) return;
  const fallback = container.hasChildNodes() ? container.closest("[tabindex]") : getControl("search");
  (getElement(focusedElement.id) ?? fallback).focus({ preventScroll: true });
}

function updateSection(id) {
  if (view.rows.length && !getElement(id).hidden) replaceContent(getElement(id).lastElementChild, SECTION_RENDERERS[id](view));
}

function setFilters(values) {
  writeAddress(values);
  updatePage();
  if (document.activeElement.matches("button")) document.activeElement.scrollIntoView({ block: "nearest" });
}
const setMentionFilters = (values) => setFilters({ topic: "", aspect: "", polarity: "", ...values });

function showQuotes(values) {
  setMentionFilters(values);
  getElement("examples").focus({ preventScroll: true });
  getElement("examples").scrollIntoView();
}

// Returns the population and its findings. The last few are cached, since most clicks change only the mention filters.
function getPopulation(searchPatterns) {
  const key = JSON.stringify(["search", "from", "to", "before", "after", ...data.dimensions.map(({ parameter }) => parameter)].map(getParameter));
  if (!populationCache.has(key)) {
    if (populationCache.size === MAX_CACHED_POPULATIONS) populationCache.delete([...populationCache.keys()][1]);
    const populationRows = selectPopulation(data, searchPatterns);
    populationCache.set(key, { populationRows, findings: computeFindings(data, populationRows) });
  }
  return populationCache.get(key);
}

function createView() {
  const searchPatterns = compileQuery(getParameter("search")), mentionFilter = createMentionFilter(data);
  const { populationRows, findings } = getPopulation(searchPatterns), [minDay, maxDay] = getDayBounds(), pageCounts = new Map();
  const getLimit = (listName, pageSize) => pageSize * (pageCounts.get(listName) ?? 1);
  return {
    data, populationRows, findings, mentionFilter, searchPatterns, setFilters, setMentionFilters, showQuotes, getLimit,
    rows: mentionFilter ? populationRows.filter((row) => data.columns.mentions[row].some(mentionFilter)) : populationRows,
    dayRange: [Math.max(minDay, data.dayRange[0]), Math.min(maxDay, data.dayRange[1])],
    expandList(listName, sectionId) {
      pageCounts.set(listName, getLimit(listName, 3));
      updateSection(sectionId);
    },
  };
}

function renderView() {
  const { rows } = view, hadFocus = getElement("results").contains(document.activeElement);
  const noun = data.names.question.some(Boolean) ? "answer" : "review";
  getElement("status").textContent = `Showing ${formatCount(rows.length)} of ${formatQuantity(data.columns.id.length, noun)}`;
  replaceContent(getElement("active-filters"), renderActiveFilters(view));
  getElement("results").hidden = !rows.length;
  getElement("no-results").hidden = rows.length > 0;
  if (rows.length) replaceContent(getElement("summary"), renderSummary(view));
  else if (hadFocus) getElement("active-filters").focus();
  Object.keys(SECTION_RENDERERS).forEach(updateSection);
}

function updatePage() {
  updateControls();
  view = createView();
  renderView();
}

function populateSections({ comparison, dimensions, itemNoun, columns, names }) {
  for (const id of ["warnings", "notes"]) populateElement(getElement(id), {}, data[id].map((message) => createHtml("li", {}, message)));
  for (const section of document.querySelectorAll("section")) section.tabIndex = -1;
  getElement("items-heading").textContent = `${itemNoun.plural} compared`;
  getElement("outliers-heading").textContent = `${itemNoun.plural} that stand out`;
  getControl("before").parentNode.hidden = !comparison;
  for (const [index, name] of comparison ? ["before", "after"].entries() : []) {
    populateElement(getControl(name), { "data-default": comparison.defaultPair[index].key }, comparison.periods.map((period) => new Option(period.name, period.key)));
  }
  const breakdowns = dimensions.filter(({ parameter, usedIndices }) => usedIndices.size > 1 && !["item", "label"].includes(parameter));
  populateElement(getControl("breakdown"), {}, breakdowns.map(({ title, parameter }) => new Option(title, parameter)));
  getElement("breakdown").hidden = !breakdowns.length;
  getElement("requests").hidden = !columns.mentions.some((mentions) => mentions.some(POLARITY_PREDICATES.request));
  getControl("item-search").parentNode.hidden = names.item.length < 2;
}

function setPrinting(value) {
  if (isPrinting === value) return;
  isPrinting = value;
  renderView();
}

function restoreView() {
  readAddress();
  updatePage();
}

populateFilters(data);
populateSections(data);
document.querySelector("main").oninput = ({ target: { name, value, tagName } }) => {
  writeAddress({ [name]: value }, tagName === "INPUT" ? name : null);
  if (!SECTION_BY_CONTROL[name]) return updatePage();
  updateControls();
  updateSection(SECTION_BY_CONTROL[name]);
};
getElement("filters").onsubmit = (event) => event.preventDefault();
getElement("toggle-filters").onclick = ({ target }) => target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
new ResizeObserver(() => document.documentElement.style.setProperty("--filters-height", `${getElement("filters").offsetHeight}px`))
  .observe(getElement("filters"));
window.onresize = () => updateSection("trend");
window.onpopstate = restoreView;
window.onbeforeprint = () => setPrinting(true);
window.onafterprint = () => setPrinting(false);
matchMedia("print").onchange = ({ matches }) => setPrinting(matches);
document.querySelector("main").hidden = false;
restoreView();
