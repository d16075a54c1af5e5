// Counts respondents. `rows` are ascending indices into the columns, in which one respondent's answers are adjacent.

const NEGATIVE = 0, NEUTRAL = 1, POSITIVE = 2;
const MIN_RANKED_REVIEWS = 10;

const sumValues = (values) => values.reduce((sum, value) => sum + value, 0);

// Returns the proportion of `label` in `counts`, with its 95% Wilson interval.
// The interval is widened so that `comparisonCount` intervals hold simultaneously. This z is slightly above
// Bonferroni's, since adding 2 ln k to z² divides a normal tail probability by at least k.
function estimateProportion(counts, label, comparisonCount = 1) {
  const n = sumValues(counts), proportion = counts[label] / n, z = Math.sqrt(1.96 ** 2 + 2 * Math.log(comparisonCount));
  const center = proportion + z * z / (2 * n), denominator = 1 + z * z / n;
  const margin = z * Math.sqrt(proportion * (1 - proportion) / n + z * z / (4 * n * n));
  return {
    reviewCount: n,
    proportion,
    lowerBound: Math.max(0, (center - margin) / denominator),
    upperBound: Math.min(1, (center + margin) / denominator),
  };
}

// A respondent's label is the majority of their negative and positive answers, and neutral on a tie.
function countLabels({ label, respondent }, rows) {
  const counts = [0, 0, 0];
  let balance = 0;
  for (let index = 0; index < rows.length; index++) {
    balance += label[rows[index]] - NEUTRAL;
    if (index + 1 < rows.length && respondent[rows[index + 1]] === respondent[rows[index]]) continue;
    counts[NEUTRAL + Math.sign(balance)]++;
    balance = 0;
  }
  return counts;
}
const countRespondents = (columns, rows) => sumValues(countLabels(columns, rows));

const POLARITY_PREDICATES = {
  complaint: (mention) => mention.label === NEGATIVE,
  request: (mention) => mention.isRequest,
  praise: (mention) => mention.label === POSITIVE,
};

// Returns, for each polarity, the mentions in flat arrays. Those of `row` are at offsets[row] to offsets[row + 1].
function indexMentions(mentionsByRow) {
  return Object.fromEntries(Object.entries(POLARITY_PREDICATES).map(([polarity, predicate]) => {
    const mentions = [], offsets = new Int32Array(mentionsByRow.length + 1);
    mentionsByRow.forEach((rowMentions, row) => {
      for (const mention of rowMentions) if (predicate(mention)) mentions.push(mention);
      offsets[row + 1] = mentions.length;
    });
    return [polarity, { offsets, topic: Int32Array.from(mentions, ({ topic }) => topic), aspect: Int32Array.from(mentions, ({ aspect }) => aspect) }];
  }));
}

// Returns the number of respondents with a mention of `polarity`, for each value of `field`: topic or aspect.
function countMentions({ columns: { respondent }, names, mentionIndex }, rows, field, polarity) {
  const { offsets, [field]: values } = mentionIndex[polarity], counts = names[field].map(() => 0), lastRespondents = counts.map(() => -1);
  for (const row of rows) {
    for (let offset = offsets[row]; offset < offsets[row + 1]; offset++) {
      const value = values[offset];
      if (value < 0 || lastRespondents[value] === respondent[row]) continue;
      lastRespondents[value] = respondent[row];
      counts[value]++;
    }
  }
  return counts;
}

const summarizeGroup = (data, rows) => ({
  size: countRespondents(data.columns, rows),
  complaintCounts: countMentions(data, rows, "topic", "complaint"),
});

function selectMentions(columns, rows, predicate) {
  const mentions = [];
  for (const row of rows) for (const mention of columns.mentions[row]) if (predicate(mention)) mentions.push(mention);
  return mentions;
}

// Omits the values whose key is null.
function groupByKey(values, getKey) {
  const groups = new Map();
  for (const value of values) {
    const key = getKey(value);
    if (key !== null) (groups.get(key) ?? groups.set(key, []).get(key)).push(value);
  }
  return groups;
}

// Returns the topics by descending respondent count, with the mentions that have no topic last.
function rankTopics(data, rows, polarity) {
  const counts = countMentions(data, rows, "topic", polarity);
  return [...groupByKey(selectMentions(data.columns, rows, POLARITY_PREDICATES[polarity]), (mention) => mention.topic)]
    .map(([topic, mentions]) => ({ topic, mentions, count: counts[topic], isUnclassified: mentions[0].aspect < 0 }))
    .sort((a, b) => a.isUnclassified - b.isUnclassified || b.count - a.count || a.topic - b.topic);
}

function rankAspects(data, rows) {
  const [complaint, praise] = ["complaint", "praise"].map((polarity) => countMentions(data, rows, "aspect", polarity));
  return data.names.aspect.map((_, aspect) => ({ aspect, complaint: complaint[aspect], praise: praise[aspect] }))
    .filter((counts) => counts.complaint + counts.praise)
    .sort((a, b) => b.complaint - a.complaint || a.praise - b.praise);
}

// The Wilson interval is too narrow for very small samples, so items below MIN_RANKED_REVIEWS sort last.
function rankItems({ columns, names }, rows, label) {
  const groups = [...groupByKey(rows, (row) => (names.item[columns.item[row]] ? columns.item[row] : null))];
  const isSmallSample = (itemRows) => countRespondents(columns, itemRows) < MIN_RANKED_REVIEWS;
  const comparisonCount = groups.filter(([, itemRows]) => !isSmallSample(itemRows)).length || 1;
  return groups
    .map(([item, itemRows]) => ({
      item,
      isUnranked: isSmallSample(itemRows),
      ...estimateProportion(countLabels(columns, itemRows), label, comparisonCount),
    }))
    .sort((a, b) => a.isUnranked - b.isUnranked || b.lowerBound - a.lowerBound || b.reviewCount - a.reviewCount);
}

// Returns the mean term set, split into one array of probabilities for each label, or null if no row has a term set.
function computeMeanTerms({ columns, term_counts: termCounts }, rows) {
  const size = sumValues(termCounts), sums = new Float64Array(size), terms = columns.terms;
  for (const row of rows) for (let term = 0; term < size; term++) sums[term] += terms[row * size + term];
  const total = sumValues(sums), probabilities = [...sums].map((sum) => sum / total);
  return total ? termCounts.map((termCount) => probabilities.splice(0, termCount)) : null;
}
