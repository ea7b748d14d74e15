// One poem on its sheet. It is drafted at full speed and revealed at a reader's pace, so the sheet
// knows its size early and the lines do not shift as they appear.

const SLICE_MS = 8;
const LETTERS_A_SECOND = 40;
const LONGEST_REVEAL_SECONDS = 6;

const ruler = document.createElement("canvas").getContext("2d");
ruler.textRendering = "geometricPrecision";

// A stanza break is stored as a line of one space, because two newlines end a poem.
const readable = (text) => text.replace(/^ $/gm, "").trimEnd();

class Leaf {
  constructor(writer, request, language) {
    this.steps = writer.write(request);
    this.prose = request.prose;
    this.drafting = true;
    this.draft = "";
    this.letters = new Map();
    for (const character of request.opening) this.append({ character });
    this.openingLength = this.draft.length;

    this.text = new Text();
    const { title, gist } = stageOf(writer.model);
    const attributes = { tabindex: 0, role: "group", "aria-label": `${title} poem`, "aria-describedby": "hint" };
    this.verse = element("div", { class: "verse script", dir: "auto", lang: language, ...attributes }, this.text);
    this.verse.classList.toggle("prose", this.prose);
    const { mark, card } = new Odds(this.verse, this.text, this.letters);
    this.caption = element("span", {}, `Seed ${request.seed}`, request.labelIgnored ? " · knows no labels yet" : "");
    this.copyButton = element("button", { class: "quiet", "aria-live": "polite" }, "Copy");
    this.copyButton.addEventListener("click", () => this.copy());
    this.node = element(
      "article",
      { class: "leaf" },
      element("p", { class: "stage" }, element("b", {}, title), gist),
      element("h2", { class: "script", dir: "auto", lang: language }, request.label),
      element("div", { class: "sheet" }, this.verse),
      element("p", { class: "colophon" }, this.caption, this.copyButton),
      mark,
      card,
    );
  }

  append(letter) {
    this.letters.set(this.draft.length, letter);
    this.draft += letter.character;
  }

  step() {
    const { value, done } = this.steps.next();
    if (done) {
      this.drafting = false;
      if (!value && !this.prose) this.caption.append(" · cut off before it found an ending");
    } else if (value) this.append(value);
  }

  // Returns true once the whole poem is on show.
  reveal(seconds) {
    const draft = this.draft.trimEnd();
    const pace = Math.max(LETTERS_A_SECOND, draft.length / LONGEST_REVEAL_SECONDS);
    let end = Math.min(this.openingLength + Math.floor(pace * seconds), draft.length);
    if (end < draft.length && !this.letters.has(end)) end++; // the second half of a surrogate pair
    this.text.appendData(draft.slice(this.text.length, end));
    if (this.verse.dataset.draft !== draft) this.makeRoom(draft);
    return !this.drafting && end === draft.length;
  }

  // The style sheet lays the draft out unseen, in type sized to fit its longest line.
  makeRoom(draft) {
    ruler.font = `16px ${getComputedStyle(this.verse).fontFamily}`;
    const widths = draft.split("\n").map((line) => ruler.measureText(line).width / 16);
    this.verse.style.setProperty("--ems", Math.max(1, ...widths));
    this.verse.style.setProperty("--lines", widths.length);
    this.verse.dataset.draft = draft;
  }

  async copy() {
    try {
      await navigator.clipboard.writeText(readable(this.draft));
      this.copyButton.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages in some frames, and from those served over plain http.
      getSelection().selectAllChildren(this.verse);
      this.copyButton.textContent = "Selected: copy it with Ctrl+C";
    }
  }
}

// Unlike a timer, a message is not held back by 4 ms, nor by a second in a hidden tab.
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = resolve)).then(() => port1.close());
}

// Writes the leaves together, in slices short enough to keep the page responsive, until they are
// finished or taken off the page. Returns true if they were finished.
async function writeLeaves(leaves) {
  const paced = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const began = performance.now();
  const drafting = () => leaves.filter((leaf) => leaf.drafting);
  for (;;) {
    await (drafting().length ? nextTask() : new Promise(requestAnimationFrame));
    if (!leaves[0].node.isConnected) return false;
    const deadline = performance.now() + SLICE_MS;
    while (drafting().length && performance.now() < deadline) for (const leaf of drafting()) leaf.step();
    const seconds = paced ? (performance.now() - began) / 1000 : Infinity;
    if (leaves.map((leaf) => leaf.reveal(seconds)).every(Boolean)) return true;
  }
}
