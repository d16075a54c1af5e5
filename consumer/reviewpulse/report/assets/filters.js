// Populates the filter form, and selects the rows that match it.

const DISPLAY_NAMES = { en: "English", zh: "Chinese", movie: "Films", library: "Libraries" };
const POLARITY_NAMES = { complaint: "A complaint", request: "A request", praise: "Praise" };
const MISSING_VALUE = "(not given)";

// A dimension is a categorical column. `values` are the parameter values, and `column` holds indices into them.
function listDimensions({ columns, names, attributes, itemNoun }) {
  const createDimension = (parameter, title, column, rawValues, formatValue = (value) => value) => {
    const values = rawValues.map((value) => value || MISSING_VALUE);
    return { parameter, title, column, values, displayNames: values.map(formatValue), usedIndices: new Set(column) };
  };
  const createBuiltIn = (field, title, formatValue) => createDimension(field, title, columns[field], names[field], formatValue);
  return [
    createBuiltIn("item", itemNoun.singular),
    createBuiltIn("label", "Feeling", capitalize),
    createBuiltIn("question", "Question"),
    ...attributes.map(({ name, values, column }) => createDimension(`column.${name}`, name, column, values)),
    createBuiltIn("domain", "Kind", (value) => DISPLAY_NAMES[value]),
    createBuiltIn("language", "Language", (value) => DISPLAY_NAMES[value]),
  ];
}

function populateFilters({ names, dimensions, topics, itemNoun, dayRange }) {
  const populateSelect = (name, options, minOptionCount) => {
    populateElement(getControl(name), {}, [new Option("All", ""), options]);
    getControl(name).parentNode.hidden = options.length < minOptionCount;
  };
  for (const { parameter, title, values, displayNames, usedIndices } of dimensions) {
    if (!getControl(parameter)) getElement("more-filters").append(createHtml("label", {}, title, createHtml("select", { name: parameter })));
    populateSelect(parameter, values.flatMap((value, index) => (usedIndices.has(index) ? new Option(displayNames[index], value) : [])), 2);
  }
  populateSelect("aspect", names.aspect.map((name) => new Option(name, name)), 1);
  populateSelect("topic", topics.map(({ name }, index) => new Option(name, names.topic[index])).sort((a, b) => a.text.localeCompare(b.text)), 1);
  populateSelect("polarity", Object.entries(POLARITY_NAMES).map(([value, name]) => new Option(name, value)), 1);
  getElement("item-name").textContent = itemNoun.singular;
  getControl("from").parentNode.hidden = getControl("to").parentNode.hidden = dayRange[0] === undefined;
}

// Returns a predicate on one mention, or null if no topic, aspect or polarity is selected.
function createMentionFilter({ names }) {
  const predicates = ["topic", "aspect"].filter(getParameter).map((field) => {
    const index = names[field].indexOf(getParameter(field));
    return (mention) => index >= 0 && mention[field] === index;
  });
  if (Object.hasOwn(POLARITY_PREDICATES, getParameter("polarity"))) predicates.push(POLARITY_PREDICATES[getParameter("polarity")]);
  return predicates.length ? predicates.reduce((first, second) => (mention) => first(mention) && second(mention)) : null;
}

const getDayBounds = () => [["from", -Infinity], ["to", Infinity]].map(([name, defaultDay]) => {
  const day = parseIsoDate(getParameter(name));
  return Number.isNaN(day) ? defaultDay : day;
});
const filterByDay = ({ day }, rows, minDay, maxDay) => rows.filter((row) => day[row] !== null && minDay <= day[row] && day[row] <= maxDay);

// Returns the population: the rows that match every filter except those on mentions. Shares are relative to it.
function selectPopulation({ columns, dimensions }, searchPatterns) {
  let rows = columns.id.map((_, row) => row);
  for (const { parameter, column, values } of dimensions) {
    if (!getParameter(parameter)) continue;
    const index = values.indexOf(getParameter(parameter));
    rows = rows.filter((row) => column[row] === index);
  }
  if (getDayBounds().some(Number.isFinite)) rows = filterByDay(columns, rows, ...getDayBounds());
  return searchPatterns.length ? rows.filter((row) => matchesQuery(searchPatterns, columns.text[row])) : rows;
}

// Lists the active filters, including those whose control is collapsed or not printed.
function renderActiveFilters({ setFilters }) {
  const controls = [...getElement("filters").elements].filter(({ name }) => name && getParameter(name));
  return controls.length && [
    controls.map((control, index) => createButton(`remove-filter-${index}`, () => setFilters({ [control.name]: "" }), { class: "chip" },
      `${control.parentNode.firstChild.textContent}: `, createName(control.selectedOptions?.[0]?.text ?? getParameter(control.name)))),
    createAction("clear", () => setFilters(Object.fromEntries(controls.map(({ name }) => [name, ""]))), "Clear all"),
  ];
}
