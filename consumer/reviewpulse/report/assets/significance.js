// Finds the differences in complaint rates that are beyond chance: Fisher's exact test with Bonferroni's correction.
// A group is a result of `summarizeGroup`.

// The tables of changes and of items have this rate each, so 5% together.
const FAMILY_WISE_ERROR_RATE = 0.025;

const logFactorials = [0];
function getLogFactorial(n) {
  while (logFactorials.length <= n) logFactorials.push(logFactorials.at(-1) + Math.log(logFactorials.length));
  return logFactorials[n];
}
const getLogBinomial = (n, k) => getLogFactorial(n) - getLogFactorial(k) - getLogFactorial(n - k);

// Returns the logarithm of the two-sided p-value, as twice the hypergeometric tail. The p-value itself can underflow.
function computeLogPValue(count, size, otherCount, otherSize) {
  if (count * otherSize === otherCount * size) return 0;
  if (count * otherSize < otherCount * size) return computeLogPValue(otherCount, otherSize, count, size);
  const total = count + otherCount;
  let tailRatio = 1;
  for (let k = count, term = 1; term > 1e-9; k++) {
    term *= (size - k) * (total - k) / ((k + 1) * (otherSize - total + k + 1));
    tailRatio += term;
  }
  return Math.log(2 * tailRatio) + getLogBinomial(size, count) + getLogBinomial(otherSize, otherCount) - getLogBinomial(size + otherSize, total);
}

const sumComplaintCounts = (groups) => groups[0].complaintCounts.map((_, topic) => sumValues(groups.map((group) => group.complaintCounts[topic])));

function compareRates(topic, count, size, otherCount, otherSize) {
  const logPValue = computeLogPValue(count, size, otherCount, otherSize);
  return { topic, count, size, otherCount, otherSize, logPValue, difference: count / size - otherCount / otherSize };
}

// Returns the topics whose rate differs between the groups, by descending size of the change.
function findChanges(before, after) {
  const comparisons = sumComplaintCounts([before, after]).flatMap((total, topic) =>
    (total ? [compareRates(topic, after.complaintCounts[topic], after.size, before.complaintCounts[topic], before.size)] : []));
  return comparisons.filter(({ logPValue }) => logPValue < Math.log(FAMILY_WISE_ERROR_RATE / comparisons.length))
    .sort((a, b) => Math.abs(b.difference) - Math.abs(a.difference));
}

// Returns the pairs of a group and a topic whose rate differs from that of the other groups, higher rates first.
function findOutliers(groups) {
  const candidates = groups.filter(({ size }) => size >= MIN_RANKED_REVIEWS);
  if (groups.length < 2 || !candidates.length) return [];
  const totals = sumComplaintCounts(groups), totalSize = sumValues(groups.map(({ size }) => size));
  const threshold = Math.log(FAMILY_WISE_ERROR_RATE / (candidates.length * totals.filter(Boolean).length));
  return totals.flatMap((total, topic) => {
    const outliers = [];
    for (const { key, size, complaintCounts } of total ? candidates : []) {
      const count = complaintCounts[topic];
      if (computeLogPValue(count, size, total - count, totalSize - size) >= threshold) continue;
      outliers.push({ key, ...compareRates(topic, count, size, total - count, totalSize - size) });
    }
    // One extreme group shifts the baseline of all others, so each must also differ once the stronger outliers are removed.
    let remainingCount = total, remainingSize = totalSize;
    return outliers.sort((a, b) => a.logPValue - b.logPValue || b.difference - a.difference).filter(({ count, size, difference }) => {
      const retest = compareRates(topic, count, size, remainingCount - count, remainingSize - size);
      if (retest.logPValue >= threshold || retest.difference * difference < 0) return false;
      remainingCount -= count;
      remainingSize -= size;
      return true;
    });
  }).sort((a, b) => Math.sign(b.difference) - Math.sign(a.difference) || a.logPValue - b.logPValue);
}
