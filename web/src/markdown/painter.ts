// Colours code a section at a time, so that neither a long block nor a growing one holds up the page.

export type Span = string | { scope: string; spans: Span[] };
export type Section = Span[];
export type Highlight = (code: string) => Section;

const LINES = 20;
const LONGEST_SECTION = 8000;
const BUDGET_MS = 8;

export class Painter {
  /** True if time ran out, and the rest is plain until the next update. */
  isBehind = false;
  private sections: Section[] = [];
  private painted = "";
  private highlight?: Highlight;

  update(code: string, highlight?: Highlight): Section[] {
    if (highlight !== this.highlight || !code.startsWith(this.painted)) {
      Object.assign(this, { sections: [], painted: "", highlight });
    }
    const paint = (text: string) => (highlight && text.length < 2 * LONGEST_SECTION ? highlight(text) : [text]);
    const deadline = performance.now() + BUDGET_MS;
    const lines = new RegExp(`(?:[^\\n]*\\n){${LINES}}`, "y");
    lines.lastIndex = this.painted.length;
    this.isBehind = false;
    while (!this.isBehind && lines.test(code)) {
      const text = code.slice(this.painted.length, lines.lastIndex);
      const section = paint(text);
      // If the last newline is coloured, a comment or a string goes on, and the section must too.
      if (typeof section.at(-1) !== "string" && text.length < LONGEST_SECTION) continue;
      this.sections.push(section);
      this.painted = code.slice(0, lines.lastIndex);
      this.isBehind = performance.now() > deadline;
    }
    const rest = code.slice(this.painted.length);
    return rest ? [...this.sections, this.isBehind ? [rest] : paint(rest)] : [...this.sections];
  }
}
