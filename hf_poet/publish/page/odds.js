// Pointing at a letter. The poem stays one text node, and the mark is drawn behind it, because
// wrapping letters in elements would break the shaping of Tamil clusters and Arabic words.

const clustersOf = (text) => new Intl.Segmenter(undefined, { granularity: "grapheme" }).segment(text);
const UNSEEN = new Map([[" ", "space"], ["\n", "new line"], ["\t", "tab"]]);

function offsetAt(x, y) {
  return document.caretPositionFromPoint?.(x, y)?.offset ?? document.caretRangeFromPoint?.(x, y)?.startOffset;
}

// A vowel sign or an accent is shown on the letter that it would have joined.
function glyph(character, before, language) {
  if (/\p{M}/u.test(character)) character = (before.trim() || "◌") + character;
  else if (/[\p{Z}\p{C}]/u.test(character)) {
    const code = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return element("i", {}, UNSEEN.get(character) ?? `U+${code}`);
  }
  return element("bdi", { class: "script", lang: language }, character);
}

function oddsTable({ character, odds }, before, language) {
  if (!odds) return element("p", {}, glyph(character, before, language), " came from your opening.");
  const rows = odds.map(([rival, chance]) =>
    element(
      "tr",
      rival === character ? { "aria-current": "true" } : {},
      element("th", {}, glyph(rival, before, language)),
      element("td", {}, bar(chance)),
      element("td", {}, chance < 0.005 ? "<1%" : percent(chance)),
    ),
  );
  return element("table", {}, element("tbody", {}, ...rows));
}

class Odds {
  // `letters` maps an offset in `text` to what the writer yielded there. It grows as the poem does.
  constructor(verse, text, letters) {
    Object.assign(this, { verse, text, letters, cluster: null });
    this.mark = element("div", { class: "mark", hidden: "" });
    this.card = element("div", { class: "odds", role: "status", hidden: "" });
    const follow = (event) => this.show(this.clusterAt(event.clientX, event.clientY));
    verse.addEventListener("click", follow);
    verse.addEventListener("pointermove", (event) => event.pointerType === "mouse" && follow(event));
    verse.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.show(null));
    verse.addEventListener("blur", () => this.show(null));
    verse.addEventListener("keydown", (event) => this.press(event));
  }

  boxOf({ index, segment }) {
    const range = new Range();
    range.setStart(this.text, index);
    range.setEnd(this.text, index + segment.length);
    const boxes = [...range.getClientRects()];
    return boxes.find((box) => box.width > 0) ?? boxes[0] ?? range.getBoundingClientRect();
  }

  clusterAt(x, y) {
    const offset = offsetAt(x, y);
    const clusters = clustersOf(this.text.data);
    // The caret falls between letters, so the one pointed at is on either side of it.
    return [clusters.containing(offset), clusters.containing(offset - 1)].find((cluster) => {
      const box = cluster && this.boxOf(cluster);
      return box && box.left - 1 <= x && x <= box.right + 1;
    });
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { data } = this.text;
    const { index, segment } = this.cluster ?? { index: 0, segment: "" };
    const [back, on] = [Math.max(index - 1, 0), index + segment.length];
    const rightToLeft = getComputedStyle(this.verse).direction === "rtl";
    const lineStart = (offset) => data.slice(0, offset).lastIndexOf("\n") + 1;
    const offset = {
      ArrowLeft: rightToLeft ? on : back,
      ArrowRight: rightToLeft ? back : on,
      ArrowUp: lineStart(Math.max(lineStart(index) - 1, 0)),
      ArrowDown: segment ? data.indexOf("\n", index) + 1 || index : 0,
      Home: 0,
      End: data.length - 1,
      Escape: -1,
    }[event.key];
    if (offset === undefined) return;
    event.preventDefault();
    this.show(clustersOf(data).containing(Math.min(offset, data.length - 1)));
    this.card.scrollIntoView({ block: "nearest" });
  }

  show(cluster) {
    if (cluster?.index === this.cluster?.index && cluster?.segment === this.cluster?.segment) return;
    this.cluster = cluster;
    this.mark.hidden = this.card.hidden = !cluster;
    if (!cluster) return;
    // One letter to a reader may be several characters to the model, each a choice of its own.
    const tables = [];
    let offset = cluster.index;
    for (const character of cluster.segment) {
      const before = clustersOf(this.text.data.slice(0, offset)).containing(offset - 1)?.segment ?? "";
      tables.push(oddsTable(this.letters.get(offset), before, this.verse.lang));
      offset += character.length;
    }
    this.card.replaceChildren(...tables);
    this.place(this.boxOf(cluster));
  }

  place({ left, top, width, height }) {
    const origin = this.mark.offsetParent.getBoundingClientRect();
    const put = (node, x, y) => Object.assign(node.style, { left: `${x - origin.left}px`, top: `${y - origin.top}px` });
    Object.assign(put(this.mark, left, top), { width: `${Math.max(width, 4)}px`, height: `${height}px` });
    const [gap, { offsetWidth: cardWidth }] = [8, this.card];
    const farthest = document.documentElement.clientWidth - cardWidth - gap;
    put(this.card, Math.max(gap, Math.min(left + (width - cardWidth) / 2, farthest)), top + height + gap);
  }
}
