// Renders the summary tiles and the charts. The argument of each render function is the `view` that main.js builds.

function renderSummary({ data, rows }) {
  const counts = countLabels(data.columns, rows), hasQuestions = data.names.question.some(Boolean);
  const createTile = (className, name, value, detail) =>
    createHtml("div", { class: className },
      createHtml("dt", {}, name),
      createHtml("dd", {}, createHtml("b", {}, value), " ", createHtml("span", {}, detail)));
  return [
    createTile("all", "Respondents", formatCount(sumValues(counts)),
      hasQuestions ? `with ${formatQuantity(rows.length, "answer")}` : `of ${formatCount(data.columns.id.length)}`),
    data.names.label.map((name, label) =>
      createTile(name, capitalize(name), formatPercent(estimateProportion(counts, label).proportion), formatQuantity(counts[label], "respondent"))),
  ];
}

function renderTrend({ data, rows, dayRange }) {
  const trend = computeTrend(data.columns, rows, dayRange);
  if (!trend) return createNote("None of these reviews has a usable date, so there is no trend.");
  const { period, points, undatedCount, outlierCount } = trend;
  const formatPeriod = ({ day, isPartial }) => period.formatStartDay(day) + (isPartial ? " (partial)" : "");
  const width = Math.max(280, getElement("trend").lastElementChild.clientWidth), periodCount = points.at(-1).periodOffset + 1;
  const columnWidth = (width - 64) / periodCount, barWidth = Math.min(0.7 * columnWidth, 40);
  const getX = ({ periodOffset }) => 56 + columnWidth * (periodOffset + 0.5), getY = (proportion) => 170 - 160 * proportion;
  const maxReviewCount = Math.max(...points.map(({ counts }) => sumValues(counts)));
  const formatStatistics = ({ counts }) => [
    formatCount(sumValues(counts)),
    ...[NEGATIVE, POSITIVE].map((label) => estimateProportion(counts, label))
      .map((estimate) => `${formatPercent(estimate.proportion)} (${formatInterval(estimate)})`),
  ];
  // A period without reviews splits the line into segments.
  const segments = [...groupByKey(points.keys(), (index) => points[index].periodOffset - index).values()]
    .map((indices) => indices.map((index) => points[index]));

  const renderSeries = (label) => createSvg("g", { class: data.names.label[label] }, segments.map((segment) => {
    const getCoordinates = (field) => segment.map((point) => `${getX(point)},${getY(estimateProportion(point.counts, label)[field])}`);
    const outline = [...getCoordinates("upperBound"), ...getCoordinates("lowerBound").reverse()];
    return [
      createSvg("polygon", { points: outline.join(" "), class: segment.length > 1 ? "" : "single-point" }),
      createSvg("polyline", { points: getCoordinates("proportion").join(" ") }),
      segment.map((point) => createSvg("circle",
        { cx: getX(point), cy: getY(estimateProportion(point.counts, label).proportion), r: 3, class: point.isPartial ? "partial" : "" })),
    ];
  }));
  let lastLabelX = -Infinity;
  const renderColumn = (point) => {
    const x = getX(point), height = Math.max(1, 26 * sumValues(point.counts) / maxReviewCount);
    const [reviewCount, negative, positive] = formatStatistics(point);
    const hasLabel = x - lastLabelX > 95 && x < width - 36;
    if (hasLabel) lastLabelX = x;
    return [
      createSvg("rect", { class: "volume", x: x - barWidth / 2, y: 208 - height, width: barWidth, height }),
      hasLabel && createSvg("text", { x, y: 225, "text-anchor": "middle" }, period.formatStartDay(point.day)),
      createSvg("rect", { class: "hover", x: x - columnWidth / 2, y: 0, width: columnWidth, height: 210 },
        createSvg("title", {}, `${formatPeriod(point)}\nRespondents: ${reviewCount}\nPositive: ${positive}\nNegative: ${negative}`)),
    ];
  };
  return [
    createNote("Share of respondents who are ", createHtml("b", { class: "positive legend" }, "positive"), " or ",
      createHtml("b", { class: "negative legend" }, "negative"), `, by ${period.name}. Shading is the likely range.`,
      points.some((point) => point.isPartial) && ` A hollow point covers only part of its ${period.name}.`,
      undatedCount && ` Not shown, for want of a date: ${formatQuantity(undatedCount, "review")}.`,
      outlierCount && ` Not shown, as dated far from the rest: ${formatQuantity(outlierCount, "review")}.`),
    createSvg("svg", { viewBox: `0 0 ${width} 230`, role: "img", "aria-label": "The trend. A table of it follows." },
      [0, 0.25, 0.5, 0.75, 1].map((tick) => [
        createSvg("line", { x1: 56, x2: width, y1: getY(tick), y2: getY(tick) }),
        createSvg("text", { x: 48, y: getY(tick) + 4, "text-anchor": "end" }, formatPercent(tick)),
      ]),
      createSvg("text", { x: 48, y: 205, "text-anchor": "end" }, "count"),
      renderSeries(POSITIVE), renderSeries(NEGATIVE), points.map(renderColumn)),
    createCollapsedTable("trend", [
      { heading: capitalize(period.name), getValue: formatPeriod },
      { heading: "Respondents", getValue: ({ counts }) => sumValues(counts) },
      { heading: "Negative", getValue: (point) => formatStatistics(point)[1] },
      { heading: "Positive", getValue: (point) => formatStatistics(point)[2] },
    ], points),
  ];
}

// The bars ignore the topic, aspect and polarity filters, so that a bar's count is the result of selecting it.
function renderAspects({ data, populationRows, setMentionFilters }) {
  const ranking = rankAspects(data, populationRows), getName = ({ aspect }) => data.names.aspect[aspect];
  if (!ranking.length) return createNote("These reviews blame or praise no aspect.");
  const maxCount = Math.max(...ranking.flatMap(({ complaint, praise }) => [complaint, praise]));
  const createBarColumn = (heading, polarity, labelName, verb) => ({
    heading,
    getValue: (counts) => counts[polarity],
    render: (counts) => createButton(`aspect-${counts.aspect}-${polarity}`, () => setMentionFilters({ aspect: getName(counts), polarity }), {
      class: `bar ${labelName}`,
      "aria-label": `${formatCount(counts[polarity])} ${verb} ${getName(counts)}`,
      "aria-current": getParameter("aspect") === getName(counts) && getParameter("polarity") === polarity,
    }, createHtml("i", { style: { width: toCssPercent(0.6 * counts[polarity] / maxCount) } }), formatCount(counts[polarity])),
  });
  return createTable("aspects", [
    { heading: "Aspect", getValue: getName, render: (counts) => [createName(getName(counts)), createDefinition(data.aspect_definitions[counts.aspect])] },
    createBarColumn("Complaints", "complaint", "negative", "blame"),
    createBarColumn("Praise", "praise", "positive", "praise"),
  ], ranking);
}

function renderItems(view) {
  const { data, rows, setFilters } = view, getName = ({ item }) => data.names.item[item];
  const label = getParameter("ranking") === "positive" ? POSITIVE : NEGATIVE;
  const patterns = compileQuery(getParameter("item-search"));
  const ranking = rankItems(data, rows, label).filter((estimate) => matchesQuery(patterns, getName(estimate)));
  if (!ranking.length) return createNote(patterns.length ? "No name matches." : "None of these reviews names a branch or a film.");
  const visibleItems = ranking.slice(0, view.getLimit("items", 8));
  const overallProportion = estimateProportion(countLabels(data.columns, rows), label).proportion;
  const axisMax = Math.max(overallProportion, ...visibleItems.map(({ isUnranked, upperBound }) => (isUnranked ? 0 : upperBound)));
  const renderInterval = ({ proportion, lowerBound, upperBound }) =>
    createHtml("div", { class: `interval ${data.names.label[label]}` },
      createHtml("s", { style: { left: toCssPercent(overallProportion / axisMax) } }),
      createHtml("i", { style: { left: toCssPercent(lowerBound / axisMax), width: toCssPercent((upperBound - lowerBound) / axisMax) } }),
      createHtml("b", { style: { left: toCssPercent(proportion / axisMax) } }));
  return [
    createTable("items", [
      {
        heading: data.itemNoun.singular,
        getValue: getName,
        render: (estimate) => createLink(`item-${estimate.item}`, () => setFilters({ item: getName(estimate) }), getName(estimate)),
      },
      { heading: "Respondents", getValue: (estimate) => estimate.reviewCount },
      { heading: "Share", getValue: (estimate) => formatPercent(estimate.proportion) },
      { heading: "Likely range", getValue: formatInterval },
      {
        heading: createHtml("span", { class: "visually-hidden" }, "Chart"),
        render: (estimate) => (estimate.isUnranked ? createHtml("span", { class: "note" }, "too few to rank") : renderInterval(estimate)),
      },
    ], ranking, view),
    createNote(!visibleItems[0].isUnranked && `The share among all these respondents is ${formatPercent(overallProportion)}. `,
      visibleItems.at(-1).isUnranked && `It takes ${MIN_RANKED_REVIEWS} respondents to be ranked.`),
  ];
}

function renderTerms({ data, rows }) {
  const termsByLabel = computeMeanTerms(data, rows);
  if (!termsByLabel) return createNote("The source of this report holds no word strengths.");
  const probabilities = termsByLabel.flat(), maxProbability = Math.max(...probabilities);
  const strengths = probabilities.map((_, index) => index - (probabilities.length - 1) / 2);
  const termNames = strengths.map((term) => (term < 0 ? `−${-term}` : term ? `+${term}` : "0"));
  const formatProbability = (probability) => `${(100 * probability).toFixed(1)}%`;
  let termIndex = 0;
  return [
    createHtml("div", { class: "terms" }, termsByLabel.map((terms, label) =>
      createHtml("figure", { class: data.names.label[label], style: { flex: terms.length } },
        createHtml("div", { "aria-hidden": true }, terms.map((probability) =>
          createHtml("span", { title: formatProbability(probability) },
            createHtml("i", { style: { height: `${120 * probability / maxProbability}px` } }), termNames[termIndex++]))),
        createHtml("figcaption", {}, `${formatPercent(sumValues(terms))} ${data.names.label[label]}`)))),
    createCollapsedTable("terms", [
      { heading: "Strength", getValue: (index) => strengths[index], render: (index) => termNames[index] },
      { heading: "Share", getValue: (index) => formatProbability(probabilities[index]) },
    ], [...probabilities.keys()]),
  ];
}

function renderRefusals({ data: { refusals } }) {
  return refusals.length && createTable("refusals", [
    { heading: "Not scored", getValue: ([description]) => description },
    { heading: "Reviews", getValue: ([, count]) => count },
    { heading: "Id or line", getValue: ([, count, ids]) => ids.join(", ") + (count > ids.length ? ", …" : "") },
  ], refusals);
}
