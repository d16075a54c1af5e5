// Calendar periods: the points of the trend, and the pairs of periods that can be compared. A day counts from 1970-01-01.

const MILLISECONDS_PER_DAY = 86400000;
const MIN_PERIOD_COVERAGE = 0.9;

const toDate = (epochDay) => new Date(epochDay * MILLISECONDS_PER_DAY);
const toIsoDate = (epochDay) => toDate(epochDay).toISOString().slice(0, 10);
const parseIsoDate = (text) => Date.parse(text) / MILLISECONDS_PER_DAY;
const createDateFormatter = (options) => {
  const { format } = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", year: "numeric", ...options });
  return (day) => format(toDate(day));
};
const formatDay = createDateFormatter({ month: "short", day: "numeric" }), formatYear = createDateFormatter({});

const createMonthPeriod = (name, monthCount, formatStartDay) => ({
  name,
  formatStartDay,
  getIndex: (day) => Math.floor((toDate(day).getUTCFullYear() * 12 + toDate(day).getUTCMonth()) / monthCount),
  getStartDay: (index) => Date.UTC(0, index * monthCount - 1900 * 12) / MILLISECONDS_PER_DAY,
});
const MONTH = createMonthPeriod("month", 1, createDateFormatter({ month: "short" }));
const QUARTER = createMonthPeriod("quarter", 3, (day) => `Q${toDate(day).getUTCMonth() / 3 + 1} ${formatYear(day)}`);
const YEAR = createMonthPeriod("year", 12, formatYear);
const PERIODS = [
  { name: "day", formatStartDay: formatDay, getIndex: (day) => day, getStartDay: (index) => index },
  // Day 0 was a Thursday, and a week starts on Monday.
  { name: "week", formatStartDay: formatDay, getIndex: (day) => Math.floor((day + 3) / 7), getStartDay: (index) => index * 7 - 3 },
  MONTH, QUARTER, YEAR,
];

// Returns the sorted days without outliers, such as a placeholder date of 1970. The outer 1% are outliers if they are
// a quarter of the range away from the rest, and the outer 20% if they are ten years and three ranges away.
function getInlierDays(dayColumn) {
  let days = Int32Array.from(dayColumn.filter((day) => day !== null)).sort();
  for (const [tailFraction, rangeMultiple, minDistance] of [[0.2, 3, 3650], [0.01, 0.25, 400]]) {
    if (days.length < 10) break;
    const tailCount = Math.ceil(tailFraction * days.length), low = days[tailCount], high = days.at(-1 - tailCount);
    const distance = Math.max(minDistance, rangeMultiple * (high - low));
    days = days.filter((day) => low - distance <= day && day <= high + distance);
  }
  return days;
}

// Returns the first and the last day that `days` cover. If each is the first of a month, they denote whole months.
function getDayRange(days) {
  const isMonthly = days[0] < days.at(-1) && [...new Set(days)].every((day) => toDate(day).getUTCDate() === 1);
  return [days[0], isMonthly ? MONTH.getStartDay(MONTH.getIndex(days.at(-1)) + 1) - 1 : days.at(-1)];
}

function isPartialPeriod(period, index, [firstDay, lastDay]) {
  const startDay = period.getStartDay(index), endDay = period.getStartDay(index + 1);
  return Math.min(endDay, lastDay + 1) - Math.max(startDay, firstDay) < MIN_PERIOD_COVERAGE * (endDay - startDay);
}

// Aggregates by the shortest period that yields at most `maxPointCount` points: one per 25 reviews, from 12 to 48.
function computeTrend(columns, rows, dayRange) {
  const rowsByDay = groupByKey(rows, (row) => columns.day[row]);
  if (!rowsByDay.size) return null;
  const countRows = (days) => sumValues(days.map((day) => rowsByDay.get(day).length));
  const allDays = [...rowsByDay.keys()].sort((a, b) => a - b), datedCount = countRows(allDays);
  const inlierDays = allDays.filter((day) => dayRange[0] <= day && day <= dayRange[1]);
  const days = inlierDays.length ? inlierDays : allDays;
  const maxPointCount = Math.min(48, Math.max(12, datedCount / 25));
  const period = PERIODS.find(({ getIndex }) => getIndex(days.at(-1)) - getIndex(days[0]) < maxPointCount) ?? YEAR;
  const points = [...groupByKey(days, period.getIndex)].map(([periodIndex, periodDays]) => ({
    periodOffset: periodIndex - period.getIndex(days[0]),
    day: period.getStartDay(periodIndex),
    isPartial: inlierDays.length > 0 && isPartialPeriod(period, periodIndex, dayRange),
    counts: periodDays.map((day) => countLabels(columns, rowsByDay.get(day)))
      .reduce((totals, counts) => totals.map((total, label) => total + counts[label])),
  }));
  return { period, points, undatedCount: rows.length - datedCount, outlierCount: datedCount - countRows(days) };
}

// Returns the selectable periods, and the default pair: the last two years with reviews if each has a fifth of their
// total, else the last two 12-month windows on the same condition, else the two halves of the reviews.
function listComparisonPeriods(days, dayRange) {
  const distinctDays = [...new Set(days)], [firstDay, lastDay] = dayRange;
  if (distinctDays.length < 2) return null;
  const createPeriod = (startDay, endDay, name = `${formatDay(startDay)} – ${formatDay(endDay)}`) =>
    ({ startDay, endDay, name, key: `${toIsoDate(startDay)}_${toIsoDate(endDay)}` });
  const [years, quarters, months] = [YEAR, QUARTER, MONTH].map((period) => [...new Set(distinctDays.map(period.getIndex))].map((index) => {
    const startDay = period.getStartDay(index), suffix = isPartialPeriod(period, index, dayRange) ? " (partial)" : "";
    return createPeriod(startDay, period.getStartDay(index + 1) - 1, period.formatStartDay(startDay) + suffix);
  }));
  const windows = lastDay - firstDay < 365 ? [] : [createPeriod(lastDay - 729, lastDay - 365), createPeriod(lastDay - 364, lastDay)];
  const medianDay = Math.max(days[days.length >> 1], distinctDays[1]);
  const halves = [createPeriod(firstDay, medianDay - 1), createPeriod(medianDay, lastDay)];
  const isBalanced = (pair) => {
    const counts = pair.map(({ startDay, endDay }) => days.filter((day) => startDay <= day && day <= endDay).length);
    return pair.length === 2 && Math.min(...counts) >= 0.2 * sumValues(counts);
  };
  const periods = [...groupByKey([years, windows, halves, quarters, months].flat(), ({ key }) => key).values()].map(([period]) => period);
  return { periods, defaultPair: [years.slice(-2), windows].find(isBalanced) ?? halves };
}
