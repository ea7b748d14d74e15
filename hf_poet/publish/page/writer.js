// From a request to a poem: the prompt, the dice, the sliding window and the ending.

const RIVALS = 5;
// Positions are learned, so a slid window must be read again from position 0. Keeping only this share
// of it leaves room to write on before the next re-reading.
const WINDOW_KEPT = 0.75;

// Numbers in [0, 1): a counter passed through MurmurHash3's finaliser.
function dice(seed) {
  let counter = seed;
  return () => {
    let bits = (counter = (counter + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

function draw(chances, roll) {
  let last = 0;
  for (let id = 0; id < chances.length && roll >= 0; id++) {
    if (chances[id] > 0) last = id;
    roll -= chances[id];
  }
  return last;
}

function likeliest(chances) {
  const best = [];
  for (let id = 0; id < chances.length; id++) {
    if (chances[id] <= (best.length < RIVALS ? 0 : chances[best[RIVALS - 1]])) continue;
    best[Math.min(best.length, RIVALS - 1)] = id;
    best.sort((a, b) => chances[b] - chances[a]);
  }
  return best;
}

class Writer {
  constructor(model) {
    this.model = model;
    this.engine = new Engine(model);
    this.ids = new Map(model.vocab.map((character, id) => [character, id]));
    this.takesLabels = model.name !== "base" && this.ids.has("#");
  }

  known(text) {
    return [...text].filter((character) => this.ids.has(character)).join("");
  }

  // The request as this model can follow it, and the characters that had to be left out.
  understand(request) {
    const label = this.takesLabels ? request.label : "";
    const unknown = [...label, ...request.opening].filter((character) => !this.ids.has(character));
    const labelIgnored = label !== request.label;
    return { ...request, label: this.known(label).trim(), opening: this.known(request.opening), unknown, labelIgnored };
  }

  // Yields {character, odds} for each one written, and null after other work, so that a caller can
  // pause anywhere. Returns true if the poem came to its own ending.
  *write({ label, opening, temperature, seed, length, prose }) {
    const { engine, model } = this;
    const prompt = this.known((label ? `# ${label}\n` : "\n") + opening);
    const newline = this.ids.get("\n");
    const roll = dice(seed);
    let context = [...prompt].map((character) => this.ids.get(character)).slice(-engine.blockSize);
    let position = 0;
    for (let written = 0; written < length; written++) {
      const last = context.at(-1);
      if (context.length > engine.blockSize) {
        context = context.slice(-Math.ceil(WINDOW_KEPT * engine.blockSize));
        position = 0;
      }
      for (; position < context.length; position++) {
        engine.read(context[position], position);
        yield null;
      }
      const logits = engine.logits();
      // A newline straight after the prompt's own would end the poem before it began.
      if (written === 0 && last === newline) logits[newline] = -Infinity;
      const chances = softmax(logits, 1 / temperature);
      const id = draw(chances, roll());
      if (!prose && id === newline && last === newline) return true;
      context.push(id);
      const odds = [...new Set([...likeliest(chances), id])].map((rival) => [model.vocab[rival], chances[rival]]);
      yield { character: model.vocab[id], odds };
    }
    return false;
  }
}
