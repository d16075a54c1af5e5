// Renders tables, and downloads them as CSV.
// A column is { heading, getValue, render }. It is exported if it has `getValue`, and displayed unless `render` is null.

const FORMULA_PREFIX = /^(?:[\t\r\n]|[\s\p{C}]*[=+\-@＝＋－＠])/u;

function formatCsvCell(value) {
  if (typeof value === "number") return value;
  return `"${FORMULA_PREFIX.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function downloadCsv(name, columns, records) {
  const exportedColumns = columns.filter((column) => column.getValue);
  const formatLine = (getValue) => `${exportedColumns.map((column) => formatCsvCell(getValue(column))).join(",")}\r\n`;
  const lines = records.map((record) => formatLine((column) => column.getValue(record)));
  // Excel detects UTF-8 only by its byte order mark.
  const url = URL.createObjectURL(new Blob([`\ufeff${formatLine((column) => column.heading)}${lines.join("")}`], { type: "text/csv" }));
  createHtml("a", { href: url, download: `${name}.csv` }).click();
  URL.revokeObjectURL(url);
}

// With `view`, only the first records are displayed until the list is expanded, and the row of unclassified complaints.
// The CSV file always has all records.
function createTable(name, columns, records, view) {
  const displayedColumns = columns.filter(({ render }) => render !== null), limit = view?.getLimit(name, 8) ?? Infinity;
  const isNumeric = displayedColumns.map(({ getValue, render, isNumeric }) => isNumeric ?? (!render && typeof getValue(records[0]) === "number"));
  const getClass = (index) => (isNumeric[index] ? "number" : "");
  const createCell = (record, { heading, getValue, render }, index) => {
    const value = (render ?? getValue)(record);
    return createHtml(index ? "td" : "th", index ? { class: getClass(index), "data-heading": heading.textContent ?? heading } : { scope: "row" },
      typeof value === "number" ? formatCount(value) : value);
  };
  return [
    createHtml("div", { class: "table" }, createHtml("table", {},
      createHtml("thead", {}, createHtml("tr", {},
        displayedColumns.map(({ heading }, index) => createHtml("th", { scope: "col", class: getClass(index) }, heading)))),
      createHtml("tbody", {}, records.filter((record, index) => index < limit || record.isUnclassified).map((record) =>
        createHtml("tr", {}, displayedColumns.map((column, index) => createCell(record, column, index))))))),
    records.length > limit && (createAction(`more-${name}`, () => view.expandList(name, name), `Show more of the ${formatCount(records.length)}`)
      || createNote(`The first ${limit} of ${formatCount(records.length)}.`)),
    createAction(`download-${name}`, () => downloadCsv(name, columns, records), "Download CSV"),
  ];
}

const createCollapsedTable = (name, columns, records) => (isPrinting ? createTable(name, columns, records)
  : createHtml("details", { id: `table-${name}` }, createHtml("summary", { id: `toggle-${name}` }, "Show as a table"), createTable(name, columns, records)));

const createDefinition = (definition) => definition && createHtml("small", {}, definition);
