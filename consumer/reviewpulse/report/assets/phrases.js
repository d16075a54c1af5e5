// Finds the phrases that recur in a list of mentions.

const MAX_PHRASE_WORDS = 4, MAX_CLAUSE_LENGTH = 300, MAX_CACHED_MENTIONS = 20000;
// A phrase neither starts nor ends with a stop word. It may start with a modifier, as in "too cold", but not end with one.
const STOP_WORDS = new Set(`a an the this that these those and or but so as of to in on at by for from with into about there here
  than then if when while because though although however also just even still really quite very rather pretty bit lot lots am is are
  was were be been being has have had having do does did will would could can should may might must it its it's that's there's i i'm
  i've i'd me my we us our you your you're he him his she her they they're them their which who what where why how all any some one
  other others such own same get gets got go going went make makes made like please wish hope think feel felt thing things way well
  now again ever etc said told see seems seem maybe perhaps especially sometimes during after before through over up out off
  library libraries movie movies film films place nice good great better
  的 地 得 了 着 过 是 在 和 与 及 把 被 也 都 就 这 那 这个 那个 这部 一个 一部 我 你 他 她 它 我们 你们 他们 啊 呀 呢 吗 吧 很 还 又 有
  但 但是 可是 不过 而且 就是 还是 真的 真是 觉得 感觉 有点 有些 什么 这么 那么 这样 可以 因为 所以 如果 非常 比较 实在 希望 一点 一些
  电影 片子 影片 图书 图书馆 馆 也是 都是 的是 我的 自己 这种`.split(/\s+/));
const MODIFIERS = new Set(`no not never too more less only much many few need needs always often don't doesn't didn't can't cannot
  isn't aren't wasn't won't couldn't 不 没 没有 太 不是 不能`.split(/\s+/));

const wordSegmenter = new Intl.Segmenter("zh", { granularity: "word" });
const phrasesByMention = new Map();

// A mention from an edited table, or without a topic, has an empty span and stands for the whole text.
function getClause(texts, { row, start, end }) {
  const text = texts[row];
  if (start === end) return text;
  return /[\ud800-\udbff]/.test(text) ? Array.from(text).slice(start, end).join("") : text.slice(start, end);
}

// Returns a Map from each phrase of `clause` to its words. No phrase spans punctuation.
function extractPhrases(clause) {
  const text = clause.slice(0, MAX_CLAUSE_LENGTH).toLowerCase().replaceAll("’", "'").replace(/\s+/g, " "), phrases = new Map();
  const segments = /\p{Script=Han}/u.test(text) ? wordSegmenter.segment(text)
    : Array.from(text.matchAll(/([\p{L}\p{M}\p{N}]+(?:['-][\p{L}\p{N}]+)*)|\S/gu), (match) => ({ segment: match[0], index: match.index, isWordLike: match[1] }));
  let precedingWords = [];
  for (const { segment, index, isWordLike } of segments) {
    if (segment === " ") continue;
    precedingWords = isWordLike ? [...precedingWords.slice(1 - MAX_PHRASE_WORDS), { segment, index }] : [];
    if (STOP_WORDS.has(segment) || MODIFIERS.has(segment)) continue;
    precedingWords.forEach((first, offset) => {
      const phrase = text.slice(first.index, index + segment.length);
      if (STOP_WORDS.has(first.segment) || phrase.length < 2 || !/\p{L}/u.test(phrase)) return;
      phrases.set(phrase, precedingWords.slice(offset).map((word) => word.segment));
    });
  }
  return phrases;
}

// Returns up to `limit` phrases with their respondent counts, which are estimated if `mentions` exceed `sampleSize`.
function findRecurringPhrases(columns, mentions, limit, sampleSize) {
  const stride = Math.ceil(mentions.length / sampleSize), candidates = new Map();
  if (phrasesByMention.size > MAX_CACHED_MENTIONS) phrasesByMention.clear();
  for (let index = 0; index < mentions.length; index += stride) {
    const mention = mentions[index];
    if (!phrasesByMention.has(mention)) phrasesByMention.set(mention, extractPhrases(getClause(columns.text, mention)));
    for (const [phrase, words] of phrasesByMention.get(mention)) {
      if (!candidates.has(phrase)) candidates.set(phrase, { phrase, words, respondents: new Set() });
      candidates.get(phrase).respondents.add(columns.respondent[mention.row]);
    }
  }
  // Several words say more than one, so they count triple.
  const getScore = ({ words, respondents }) => respondents.size * (words.length > 1 ? 3 : 1) + words.length / 10;
  const isRedundant = (candidate, other) => candidate.words.some((word) => other.words.includes(word))
    && 2 * [...candidate.respondents].filter((respondent) => other.respondents.has(respondent)).length
      > Math.max(candidate.respondents.size, other.respondents.size);
  const minCount = mentions.length > 50 ? 3 : 2, selected = [];
  for (const candidate of [...candidates.values()].filter(({ respondents }) => respondents.size >= minCount).sort((a, b) => getScore(b) - getScore(a))) {
    if (!selected.some((other) => isRedundant(candidate, other)) && selected.push(candidate) === limit) break;
  }
  return selected.map(({ phrase, respondents }) => ({ phrase, count: respondents.size * stride, isEstimate: stride > 1 }))
    .sort((a, b) => b.count - a.count);
}

const formatPhraseCount = ({ count, isEstimate }) => (isEstimate ? `≈${formatCount(Number(count.toPrecision(2)))}` : formatCount(count));

const renderPhrases = (id, phrases, selectQuery) => phrases.map((entry, index) => [
  createHtml("span", { class: "phrase" },
    createLink(`${id}-phrase-${index}`, () => selectQuery(`"${entry.phrase}"`), entry.phrase), createHtml("span", {}, `\u00a0${formatPhraseCount(entry)}`)),
  " ",
]);
