// Selects and renders quotes.

const EXCERPT_LENGTH = 320, SHORT_EXCERPT_LENGTH = 170;

// Offsets count code points, as Array.from does. String indices count UTF-16 code units, two for an emoji.
function highlightSpans(characters, evidence, clauses, startIndex, endIndex) {
  const containsIndex = (spans, index) => spans.some(([start, end]) => start <= index && index < end);
  const boundaries = [...new Set([startIndex, endIndex, ...evidence.flat(), ...clauses.flat()])]
    .filter((index) => startIndex <= index && index <= endIndex).sort((a, b) => a - b);
  const nodes = boundaries.slice(1).map((end, index) => {
    const start = boundaries[index], text = characters.slice(start, end).join("");
    const node = containsIndex(evidence, start) ? createHtml("mark", {}, text) : text;
    return containsIndex(clauses, start) ? createHtml("u", {}, node) : node;
  });
  return [startIndex > 0 && "…", nodes, endIndex < characters.length && "…"];
}

// Returns the bounds of about `length` characters that include `anchor`. They move outward to a nearby space.
function getExcerptBounds(characters, anchor, length, contextLength) {
  const findBoundary = (index, step) => {
    for (let next = index; Math.abs(next - index) < 20; next += step) {
      if (next <= 0 || next >= characters.length || /\s/.test(characters[step < 0 ? next - 1 : next])) return next;
    }
    return index;
  };
  const start = Math.max(0, Math.min(anchor - contextLength, characters.length - length));
  return [findBoundary(start, -1), findBoundary(Math.min(characters.length, start + length), 1)];
}

const createQuote = ({ columns, names }, row, content) =>
  createHtml("blockquote", { lang: names.language[columns.language[row]], tabindex: -1 }, content);

function renderMetadata({ columns, names }, row) {
  const values = [names.item[columns.item[row]], columns.day[row] !== null && formatDay(columns.day[row]), names.question[columns.question[row]], `#${columns.id[row]}`];
  return values.filter(Boolean).map((value, index) => [index && " · ", createName(value)]);
}

function renderShortQuote(data, { row, start, end }) {
  const characters = Array.from(data.columns.text[row]), bounds = getExcerptBounds(characters, start, SHORT_EXCERPT_LENGTH, 30);
  return createHtml("article", {},
    createQuote(data, row, highlightSpans(characters, [], [[start, end]], ...bounds)), createNote(renderMetadata(data, row)));
}

// `mention` is the one that the review is quoted for, if a topic, an aspect or a polarity is selected.
function renderReview({ data, mentionFilter, searchPatterns }, row, mention, repeatCount) {
  const { columns, names } = data, characters = Array.from(columns.text[row]), mentions = columns.mentions[row];
  const clauses = mention ? mentions.filter((other) => other.label === mention.label && mentionFilter(other)).map(({ start, end }) => [start, end]) : [];
  const matches = findMatchSpans(searchPatterns, columns.text[row]), marks = matches.length ? matches : columns.evidence[row];
  const matchInClause = matches.find(([start]) => clauses.some((clause) => clause[0] <= start && start < clause[1]));
  const anchor = (matchInClause ?? matches[0])?.[0] ?? mention?.start ?? marks[0]?.[0] ?? 0;
  const [start, end] = getExcerptBounds(characters, anchor < EXCERPT_LENGTH - 100 ? 0 : anchor, EXCERPT_LENGTH, 60);
  const excerpt = createQuote(data, row, highlightSpans(characters, marks, clauses, start, end));
  const expandExcerpt = ({ target }) => {
    const fullQuote = createQuote(data, row, highlightSpans(characters, marks, clauses, 0, characters.length));
    excerpt.replaceWith(fullQuote);
    fullQuote.focus();
    target.remove();
  };
  const tags = new Map(mentions.filter(({ aspect }) => aspect >= 0)
    .map(({ topic, label }) => [`${"−○+"[label]} ${data.topics[topic].name}`, names.label[label]]));
  return createHtml("article", {},
    excerpt,
    end - start < characters.length && createAction(`read-${row}-${mention?.label ?? ""}`, expandExcerpt, "Read it all"),
    createNote(renderMetadata(data, row),
      repeatCount && [" · ", createHtml("b", { class: "repeats" }, `and ${formatCount(repeatCount)} more with the same text`)],
      [...tags].map(([tag, label]) => [" ", createHtml("bdi", { class: `tag ${label}`, title: label }, tag)])));
}

// A mention ranks by its own confidence, which has three decimals. The review's label and confidence only break ties.
const computeMentionRank = (columns, row, label, confidence) =>
  confidence + (columns.label[row] === label ? 1 : -1) * columns.confidence[row] / 4000;

// Returns the `limit` candidates of highest rank that have distinct, non-empty texts. A candidate has a `row`.
function selectQuotes(candidates, texts, getRank, limit) {
  const best = [];
  for (const candidate of candidates) {
    const rank = getRank(candidate);
    if ((best.length === limit && rank <= best.at(-1).rank) || !texts[candidate.row]) continue;
    const text = texts[candidate.row], repeatIndex = best.findIndex((other) => other.text === text);
    if (repeatIndex >= 0 && best[repeatIndex].rank >= rank) continue;
    if (repeatIndex >= 0) best.splice(repeatIndex, 1);
    best.splice(best.findLastIndex((other) => other.rank >= rank) + 1, 0, { candidate, rank, text });
    best.length = Math.min(best.length, limit);
  }
  return best.map(({ candidate }) => candidate);
}

// Returns a Map from the text of each of `quotes` to the set of the candidates' rows that have it.
function findRepeats(quotes, candidates, texts) {
  const rowsByText = new Map(quotes.map(({ row }) => [texts[row], new Set()]));
  for (const { row } of candidates) rowsByText.get(texts[row])?.add(row);
  return rowsByText;
}

function downloadReviews({ data: { columns, topics, dimensions }, rows }) {
  const createTopicColumn = (heading, predicate) => ({
    heading,
    getValue: (row) => [...new Set(columns.mentions[row].filter(predicate).map(({ topic }) => topics[topic].name))].join("; "),
  });
  downloadCsv("reviews", [
    { heading: "Id", getValue: (row) => columns.id[row] },
    { heading: "Date", getValue: (row) => (columns.day[row] === null ? "" : toIsoDate(columns.day[row])) },
    { heading: "Text", getValue: (row) => columns.text[row] },
    ...dimensions.filter(({ values }) => values.some((value) => value !== MISSING_VALUE)).map(({ title, column, displayNames }) =>
      ({ heading: title, getValue: (row) => (displayNames[column[row]] === MISSING_VALUE ? "" : displayNames[column[row]]) })),
    createTopicColumn("Complaints", POLARITY_PREDICATES.complaint),
    createTopicColumn("Requests", POLARITY_PREDICATES.request),
    createTopicColumn("Praise", POLARITY_PREDICATES.praise),
  ], rows);
}

function renderSelection({ data, setFilters }, mentions) {
  const topic = data.topics[data.names.topic.indexOf(getParameter("topic"))], aspectName = getParameter("aspect");
  const name = topic?.name ?? aspectName, definition = topic?.definition ?? data.aspect_definitions[data.names.aspect.indexOf(aspectName)];
  const polarity = getParameter("polarity") === "praise" ? "praise" : "complaint";
  const phrases = findRecurringPhrases(data.columns, mentions.filter(POLARITY_PREDICATES[polarity]), 15, 2000);
  return [
    name && createHtml("p", {}, createHtml("b", {}, createName(name)), definition && `: ${definition}`),
    phrases.length && createHtml("p", { id: "phrases" }, `Recurring in the ${polarity === "praise" ? "praise" : "complaints"}: `,
      renderPhrases("selection", phrases, (search) => setFilters({ search }))),
  ];
}

// There is one column for each label: that of the selected mentions, or else that of the whole review.
function renderExamples(view) {
  const { data: { columns, names }, rows, mentionFilter, getLimit, expandList } = view;
  const mentions = mentionFilter && selectMentions(columns, rows, mentionFilter);
  const candidates = mentions ?? rows.map((row) => ({ row, label: columns.label[row], rank: columns.confidence[row] }));
  const candidatesByLabel = groupByKey(candidates, ({ row, label }) => (columns.text[row] ? label : null));
  const getRank = getParameter("order") === "newest" ? ({ row }) => columns.day[row] ?? -Infinity : ({ rank }) => rank;
  const quoteColumns = [...candidatesByLabel].sort(([a], [b]) => a - b).map(([label, labelCandidates]) => {
    const labelName = names.label[label], limit = getLimit(labelName, 3);
    const quotes = selectQuotes(labelCandidates, columns.text, getRank, limit + 1), repeats = findRepeats(quotes, labelCandidates, columns.text);
    return createHtml("div", { class: labelName },
      createHtml("h3", {}, mentions ? ["Complaints", "Neutral mentions", "Praise"][label] : capitalize(labelName)),
      quotes.slice(0, limit).map((quote) => renderReview(view, quote.row, mentions && quote, repeats.get(columns.text[quote.row]).size - 1)),
      quotes.length > limit && createAction(`more-${labelName}`, () => expandList(labelName, "examples"), `More ${labelName} reviews`));
  });
  return [
    mentions && renderSelection(view, mentions),
    quoteColumns.length ? createHtml("div", { class: "quotes" }, quoteColumns) : createNote("These records hold no text."),
    createAction("download-reviews", () => downloadReviews(view), `Download ${formatQuantity(rows.length, "review")} as CSV`),
  ];
}
