// Renders the ranked topics, the changes between periods, and the groups that differ.
// These sections use the population, so selecting a topic does not change their figures.

const getTopicName = (data, { topic }) => data.topics[topic].name;
const formatOwnShare = ({ count, size }) => formatShare(count, size);
const formatOtherShare = ({ otherCount, otherSize }) => formatShare(otherCount, otherSize);

function summarizeGroups(data, rows, getKey) {
  return [...groupByKey(rows, getKey)].map(([key, groupRows]) => ({ key, rows: groupRows, ...summarizeGroup(data, groupRows) }));
}

// Returns the periods that are compared with their changes, and a `problem` if they cannot be compared.
function compareSelectedPeriods(data, rows) {
  if (!data.comparison) return { changes: [], problem: "It takes reviews from at least two dates to compare periods." };
  const [before, after] = ["before", "after"].map((name) => {
    const period = data.comparison.periods.find(({ key }) => key === getControl(name).value);
    return { ...period, ...summarizeGroup(data, filterByDay(data.columns, rows, period.startDay, period.endDay)) };
  });
  const emptyPeriod = [before, after].find(({ size }) => !size);
  const problem = emptyPeriod ? `None of these reviews is from ${emptyPeriod.name}.`
    : before.endDay >= after.startDay && "The first period must end before the second begins.";
  return { before, after, problem, changes: problem ? [] : findChanges(before, after) };
}

function computeFindings(data, rows) {
  const { columns, names } = data;
  const itemGroups = summarizeGroups(data, rows, (row) => (names.item[columns.item[row]] ? columns.item[row] : null));
  return {
    respondentCount: countRespondents(columns, rows),
    complaint: rankTopics(data, rows, "complaint"),
    request: rankTopics(data, rows, "request"),
    comparison: compareSelectedPeriods(data, rows),
    itemCount: itemGroups.length,
    outliers: findOutliers(itemGroups),
  };
}

function createTopicLink({ data, showQuotes }, idPrefix, entry, filters = {}) {
  return createLink(`${idPrefix}-${entry.topic}-${entry.key ?? ""}`,
    () => showQuotes({ topic: data.names.topic[entry.topic], polarity: "complaint", ...filters }), getTopicName(data, entry));
}
const createDifference = ({ difference }, higherText, lowerText) =>
  createHtml("span", { class: `difference ${difference > 0 ? "negative" : "positive"}` }, difference > 0 ? higherText : lowerText);
const describeNoChange = ({ problem }) => problem || "No topic's complaints changed by more than chance would explain.";
const describeNoOutlier = ({ data, findings }) => (findings.itemCount < 2 ? `It takes at least two ${data.itemNoun.plural.toLowerCase()} to compare them.`
  : `No ${data.itemNoun.singular.toLowerCase()} differs from the others by more than chance would explain.`);

function renderFindings(view) {
  const { data, findings: { respondentCount, complaint, request, comparison, outliers } } = view;
  const createList = (heading, entries, renderEntry, emptyText, footer) => createHtml("div", {},
    createHtml("h2", {}, heading),
    entries.length ? createHtml("ul", {}, entries.slice(0, 3).map((entry) => createHtml("li", {}, renderEntry(entry)))) : createNote(emptyText),
    footer && createNote(footer));
  const describeRemainder = ({ length }) => length > 3 && `And ${formatCount(length - 3)} more, below.`;
  const [complaints, requests] = [complaint, request].map((ranking) => ranking.filter((entry) => !entry.isUnclassified));
  return [
    createHtml("div", { class: "findings" },
      createList("Most complained about", complaints,
        (entry) => [createTopicLink(view, "top", entry), `: ${formatShare(entry.count, respondentCount)} of respondents (${formatCount(entry.count)})`],
        "No complaint names a topic.",
        requests.length && ["Most requested: ", createTopicLink(view, "top-request", requests[0], { polarity: "request" }),
          `, by ${formatShare(requests[0].count, respondentCount)}.`]),
      createList("What changed", comparison.changes,
        (change) => [createTopicLink(view, "top-change", change), ": complaints ", createDifference(change, "rose", "fell"),
          ` from ${formatOtherShare(change)} to ${formatOwnShare(change)}`],
        describeNoChange(comparison),
        !comparison.problem && [`From ${comparison.before.name} to ${comparison.after.name}. `, describeRemainder(comparison.changes)]),
      createList("Where it differs", outliers,
        (outlier) => [createName(data.names.item[outlier.key]), ": ", createDifference(outlier, "more", "fewer"), " complaints on ",
          createTopicLink(view, "top-outlier", outlier, { item: data.names.item[outlier.key] }),
          `, ${formatOwnShare(outlier)} against ${formatOtherShare(outlier)} elsewhere`],
        describeNoOutlier(view), describeRemainder(outliers))),
    createHtml("p", { id: "accuracy", class: "note" }, data.accuracy.join(" ")),
  ];
}

function renderTopicRanking(view, name, polarity) {
  const { data, findings: { respondentCount, [polarity]: ranking }, showQuotes } = view;
  if (!ranking.length) return createNote(`These reviews hold no ${polarity}.`);
  const maxCount = Math.max(...ranking.map(({ count }) => count));
  const getPhrases = (entry) => (entry.phrases ??= findRecurringPhrases(data.columns, entry.mentions, 5, 600));
  // Requests have their own table, so the complaints quote one only if there is no other.
  const getQuote = (entry) =>
    (entry.quote ??= selectQuotes(entry.mentions, data.columns.text, (mention) => mention.rank - 2 * mention.isRequest, 1)[0]);
  return [
    createNote(`The share of all ${formatQuantity(respondentCount, "respondent")} with a ${polarity} on each topic.`,
      polarity === "complaint" && view.findings.request.length && " A request counts as a complaint too."),
    createTable(name, [
      {
        heading: "Topic",
        getValue: (entry) => getTopicName(data, entry),
        render: (entry) => [createTopicLink(view, name, entry, { polarity }), createDefinition(data.topics[entry.topic].definition)],
      },
      { heading: "Respondents", getValue: ({ count }) => count },
      {
        heading: "Share",
        getValue: ({ count }) => formatShare(count, respondentCount),
        render: ({ count }) => createHtml("div", { class: "share negative" },
          formatShare(count, respondentCount), createHtml("i", { style: { width: toCssPercent(count / maxCount) } })),
      },
      {
        heading: "Recurring phrases",
        getValue: (entry) => getPhrases(entry).map((phrase) => `${phrase.phrase} (${formatPhraseCount(phrase)})`).join(", "),
        render: (entry) => renderPhrases(`${name}-${entry.topic}`, getPhrases(entry),
          (search) => showQuotes({ topic: data.names.topic[entry.topic], polarity, search })),
      },
      {
        heading: "Quote",
        getValue: (entry) => (getQuote(entry) ? getClause(data.columns.text, getQuote(entry)) : ""),
        render: (entry) => getQuote(entry) && renderShortQuote(data, getQuote(entry)),
      },
    ], ranking, view),
  ];
}

// Returns a displayed column with a share and its count, and exported columns with the count and its denominator.
const createRateColumns = (heading, countField, sizeField) => [
  {
    heading,
    isNumeric: true,
    getValue: (entry) => formatShare(entry[countField], entry[sizeField]),
    render: (entry) => [formatShare(entry[countField], entry[sizeField]), " ",
      createHtml("small", {}, `${formatCount(entry[countField])} of ${formatCount(entry[sizeField])}`)],
  },
  { heading: `${heading}: complaints`, getValue: (entry) => entry[countField], render: null },
  { heading: `${heading}: respondents`, getValue: (entry) => entry[sizeField], render: null },
];

function renderChanges(view) {
  const { data, findings: { comparison } } = view;
  if (!comparison.changes.length) return createNote(describeNoChange(comparison));
  const formatPoints = ({ difference }) => (100 * Math.abs(difference)).toFixed(1);
  return [
    createNote("The share of respondents who complain. Only changes beyond chance are listed."),
    createTable("changes", [
      { heading: "Topic", getValue: (change) => getTopicName(data, change), render: (change) => createTopicLink(view, "change", change) },
      ...createRateColumns(comparison.before.name, "otherCount", "otherSize"),
      ...createRateColumns(comparison.after.name, "count", "size"),
      {
        heading: "Change in points",
        isNumeric: true,
        getValue: (change) => Math.sign(change.difference) * formatPoints(change),
        render: (change) => createDifference(change, `▲ ${formatPoints(change)}`, `▼ ${formatPoints(change)}`),
      },
    ], comparison.changes, view),
  ];
}

function renderOutliers(view) {
  const { data, findings: { outliers } } = view, getItem = ({ key }) => data.names.item[key];
  if (!outliers.length) return createNote(describeNoOutlier(view));
  return [
    createNote("The share of respondents who complain. Only differences beyond chance are listed."),
    createTable("outliers", [
      {
        heading: data.itemNoun.singular,
        getValue: getItem,
        render: (outlier) => [createDifference(outlier, "▲\u00a0", "▼\u00a0"), createName(getItem(outlier))],
      },
      {
        heading: "Topic",
        getValue: (outlier) => getTopicName(data, outlier),
        render: (outlier) => createTopicLink(view, "outlier", outlier, { item: getItem(outlier) }),
      },
      ...createRateColumns("Here", "count", "size"),
      ...createRateColumns("Elsewhere", "otherCount", "otherSize"),
    ], outliers, view),
  ];
}

function renderBreakdown(view) {
  const { data, populationRows, setFilters } = view;
  const { parameter, title, column, values, displayNames } = data.dimensions.find((dimension) => dimension.parameter === getControl("breakdown").value);
  const groups = summarizeGroups(data, populationRows, (row) => column[row]).sort((a, b) => a.key - b.key);
  // The test requires disjoint groups, and one respondent answers several questions.
  const isTestable = parameter !== "question", outliers = isTestable ? findOutliers(groups) : [];
  const createLabelColumn = (heading, label) =>
    ({ heading, isNumeric: true, getValue: ({ rows, size }) => formatShare(countLabels(data.columns, rows)[label], size) });
  const describeComplaints = ({ complaintCounts, size }) => complaintCounts.map((count, topic) => ({ count, topic }))
    .filter(({ count, topic }) => count && data.names.topic[topic] !== data.unclassified_topic).sort((a, b) => b.count - a.count).slice(0, 3)
    .map((entry) => `${getTopicName(data, entry)} ${formatShare(entry.count, size)}`).join(", ");
  const describeOutliers = ({ key }) => outliers.filter((outlier) => outlier.key === key).map((outlier) =>
    `${outlier.difference > 0 ? "▲" : "▼"}\u00a0${getTopicName(data, outlier)} ${formatOwnShare(outlier)} against ${formatOtherShare(outlier)}`).join(", ");
  return createTable("breakdown", [
    {
      heading: title,
      getValue: ({ key }) => displayNames[key],
      render: ({ key }) => createLink(`group-${key}`, () => setFilters({ [parameter]: values[key] }), displayNames[key]),
    },
    { heading: "Respondents", getValue: ({ size }) => size },
    createLabelColumn("Negative", NEGATIVE),
    createLabelColumn("Positive", POSITIVE),
    { heading: "Top complaints", getValue: describeComplaints },
    ...(isTestable ? [{ heading: "Beyond chance, against the rest", getValue: (group) => describeOutliers(group) || "Nothing" }] : []),
  ], groups, view);
}
