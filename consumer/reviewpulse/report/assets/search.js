// Compiles a query to regular expressions that match every variant of its characters. The text is never normalized,
// so a search needs no index, and a match's offsets are those of the original text.

const IGNORED_CHARACTERS = "['’‘ʼ`´′＇\\u0300-\\u036f]";
const MAX_QUERY_LENGTH = 200;

// Each of `data.character_variants` holds the characters that differ only in case, accent, width or Chinese script.
function createCharacterPattern(character) {
  if (/\s/.test(character)) return "\\s+";
  const variants = data.character_variants.find((group) => group.includes(character)) ?? character;
  return `[${Array.from(variants, (variant) => `\\u{${variant.codePointAt(0).toString(16)}}`).join("")}]`;
}

// Returns one pattern for each word or "quoted phrase".
function compileQuery(query) {
  return query.slice(0, MAX_QUERY_LENGTH).replace(new RegExp(IGNORED_CHARACTERS, "g"), "").split(/["“”]/)
    .flatMap((part, index) => (index % 2 ? part.trim().replace(/\s+/g, " ") : part.split(/\s+/)))
    .filter(Boolean)
    .map((term) => new RegExp(Array.from(term, createCharacterPattern).join(`${IGNORED_CHARACTERS}*`), "iu"));
}

const matchesQuery = (patterns, text) => patterns.every((pattern) => pattern.test(text));

// Returns the spans of the matches in code points, in ascending order.
function findMatchSpans(patterns, text) {
  const matches = patterns.flatMap((pattern) => [...text.matchAll(new RegExp(pattern, "giu"))]).sort((a, b) => a.index - b.index);
  let codeUnitOffset = 0, start = 0;
  return matches.map((match) => {
    start += Array.from(text.slice(codeUnitOffset, match.index)).length;
    codeUnitOffset = match.index;
    return [start, start + Array.from(match[0]).length];
  });
}
