// Finds `@name` in a question, outside code.

const CODE = /^ {0,3}(?<fence>`{3,}|~{3,})[^`\n]*$[\s\S]*?(?:^ {0,3}\k<fence>|(?![\s\S]))|`[^`\n]+`/.source;

/** The text in pieces, with the file in place of each mention of it. */
export function withMentions<File extends { name: string }>(text: string, files: File[]): (string | File)[] {
  if (!files.length) return [text];
  const longestFirst = files.toSorted((a, b) => b.name.length - a.name.length);
  const names = longestFirst.map(({ name }) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const pattern = new RegExp(`${CODE}|(?<![\\p{L}\\p{N}])@(?<name>${names})(?!\\.?[\\p{L}\\p{N}])`, "gmu");
  const pieces: (string | File)[] = [];
  let at = 0;
  for (const { 0: whole, index, groups } of text.matchAll(pattern)) {
    const file = files.find(({ name }) => name === groups?.name);
    if (!file) continue;
    pieces.push(text.slice(at, index), file);
    at = index + whole.length;
  }
  return [...pieces, text.slice(at)];
}
