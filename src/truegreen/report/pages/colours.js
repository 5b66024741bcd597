// Colours a source's comments, strings, keywords and numbers. It changes nothing in the document.
const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
// A slash starts a regular expression only where no value has just ended.
const PATTERN = String.raw`(?<=(?:[(,=:!&|?[]|return) ?)/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+/[a-z]*`;
const LANGUAGES = {
  javascript: {
    comment: String.raw`//[^\n]*|/\*.*?\*/`,
    string: `${QUOTED}|${PATTERN}|\`(?:\\\\.|[^\`\\\\])*\``,
    keywords: `as async await break case catch class const continue debugger declare default delete do else enum export
      extends false finally for from function if implements import in instanceof interface let new null of private
      protected public readonly return satisfies static super switch this throw true try typeof undefined var void
      while yield`,
  },
  python: {
    comment: String.raw`#[^\n]*`,
    string: String.raw`"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|${QUOTED}`,
    keywords: `False None True and as assert async await break class continue def del elif else except finally for from
      global if import in is lambda nonlocal not or pass raise return try while with yield`,
  },
};

function tokensOf({ comment, string, keywords }) {
  const keyword = String.raw`(?<![\w$.])(?:${keywords.split(/\s+/).join("|")})(?![\w$])`;
  const number = String.raw`(?<![\w$])\d[\w.]*`;
  const kinds = Object.entries({ comment, string, keyword, number });
  return new RegExp(kinds.map(([kind, pattern]) => `(?<${kind}>${pattern})`).join("|"), "gs");
}

/** The source's text, and each of its nodes with the offset at which that starts. */
function read(table) {
  let text = "";
  const pieces = [];
  for (const row of table.rows) {
    const walker = document.createTreeWalker(row.lastElementChild, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      pieces.push({ node: walker.currentNode, start: text.length });
      text += walker.currentNode.data;
    }
    text += "\n";
  }
  return { text, pieces };
}

function colour(table) {
  const { text, pieces } = read(table);
  for (const kind of ["comment", "string", "keyword", "number"]) CSS.highlights.set(kind, new Highlight());
  let first = 0;
  for (const token of text.matchAll(tokensOf(LANGUAGES[table.dataset.language]))) {
    const kind = Object.keys(token.groups).find((name) => token.groups[name]);
    const end = token.index + token[0].length;
    while (pieces[first + 1]?.start <= token.index) first += 1;
    for (let at = first; pieces[at]?.start < end; at += 1) {
      const { node, start } = pieces[at];
      const startOffset = Math.max(token.index - start, 0);
      const endOffset = Math.min(end - start, node.length);
      CSS.highlights.get(kind).add(new StaticRange({ startContainer: node, startOffset, endContainer: node, endOffset }));
    }
  }
}

if (CSS.highlights) colour(document.querySelector("table.source"));
