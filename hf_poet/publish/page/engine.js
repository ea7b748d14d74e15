// The GPT, one character at a time, with the keys and values of earlier characters cached.

// output = weight · input + bias. Eight rows share each read of the input, and their sums do not wait
// for one another; `| 0` spares the overflow check on each index.
function linear({ weight, bias }, input, output) {
  const n = input.length;
  let row = 0;
  for (; row + 8 <= output.length; row += 8) {
    let s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
    for (let i = 0; i < n; i++) {
      const value = input[i];
      let at = (row * n + i) | 0;
      s0 += value * weight[at];
      s1 += value * weight[(at = (at + n) | 0)];
      s2 += value * weight[(at = (at + n) | 0)];
      s3 += value * weight[(at = (at + n) | 0)];
      s4 += value * weight[(at = (at + n) | 0)];
      s5 += value * weight[(at = (at + n) | 0)];
      s6 += value * weight[(at = (at + n) | 0)];
      s7 += value * weight[(at + n) | 0];
    }
    output[row] = s0; output[row + 1] = s1; output[row + 2] = s2; output[row + 3] = s3;
    output[row + 4] = s4; output[row + 5] = s5; output[row + 6] = s6; output[row + 7] = s7;
  }
  for (; row < output.length; row++) {
    let sum = 0;
    for (let i = 0; i < n; i++) sum += input[i] * weight[row * n + i];
    output[row] = sum;
  }
  return bias ? add(output, bias) : output;
}

function add(total, part) {
  for (let i = 0; i < total.length; i++) total[i] += part[i];
  return total;
}

function layerNorm({ weight, bias }, input, output) {
  const n = input.length;
  let mean = 0;
  let variance = 0;
  for (let i = 0; i < n; i++) mean += input[i] / n;
  for (let i = 0; i < n; i++) variance += (input[i] - mean) ** 2 / n;
  const scale = 1 / Math.sqrt(variance + 1e-5);
  for (let i = 0; i < n; i++) output[i] = (input[i] - mean) * scale * weight[i] + bias[i];
  return output;
}

// The tanh form, by way of (1 + tanh u) / 2 = 1 / (1 + exp(-2u)), since exp is the faster of the two.
function gelu(values) {
  const slope = 2 * Math.sqrt(2 / Math.PI);
  for (let i = 0; i < values.length; i++) {
    const x = values[i];
    values[i] = x / (1 + Math.exp(-slope * (x + 0.044715 * x * x * x)));
  }
  return values;
}

// In place: exp(value × sharpness), scaled to add up to 1.
function softmax(values, sharpness) {
  let top = -Infinity;
  let total = 0;
  for (let i = 0; i < values.length; i++) if (values[i] > top) top = values[i];
  for (let i = 0; i < values.length; i++) total += values[i] = Math.exp((values[i] - top) * sharpness);
  for (let i = 0; i < values.length; i++) values[i] /= total;
  return values;
}

class Engine {
  constructor({ config, weights }) {
    const { n_embd: width, n_head, n_layer, block_size, vocab_size } = config;
    const part = (name) => ({ weight: weights.get(`${name}.weight`), bias: weights.get(`${name}.bias`) });
    const floats = (count) => new Float32Array(count);
    this.headSize = width / n_head;
    this.blockSize = block_size;
    this.tokens = weights.get("tok_emb.weight");
    this.positions = weights.get("pos_emb.weight");
    this.blocks = Array.from({ length: n_layer }, (_, layer) => ({
      ln1: part(`blocks.${layer}.ln1`),
      qkv: part(`blocks.${layer}.attn.qkv`),
      proj: part(`blocks.${layer}.attn.proj`),
      ln2: part(`blocks.${layer}.ln2`),
      up: part(`blocks.${layer}.mlp.0`),
      down: part(`blocks.${layer}.mlp.2`),
      // Cached keys are the rows of a matrix, so that `linear` scores them against a query.
      heads: Array.from({ length: n_head }, () => ({
        keys: { weight: floats(block_size * this.headSize), bias: undefined },
        values: floats(block_size * this.headSize),
      })),
    }));
    this.finalNorm = part("ln_f");
    this.head = part("head");
    this.state = floats(width);
    this.inner = floats(width);
    this.change = floats(width);
    this.qkv = floats(3 * width);
    this.wide = floats(4 * width);
    this.scores = floats(block_size);
    this.output = floats(vocab_size);
  }

  // Positions must come in order from 0; going back to 0 forgets what was read.
  read(id, position) {
    const { state, inner, change } = this;
    const width = state.length;
    for (let i = 0; i < width; i++) state[i] = this.tokens[id * width + i] + this.positions[position * width + i];
    for (const block of this.blocks) {
      linear(block.qkv, layerNorm(block.ln1, state, inner), this.qkv);
      add(state, linear(block.proj, this.attend(block.heads, position, inner), change));
      gelu(linear(block.up, layerNorm(block.ln2, state, inner), this.wide));
      add(state, linear(block.down, this.wide, change));
    }
  }

  attend(heads, position, output) {
    const { qkv, headSize: size } = this;
    const width = output.length;
    const scores = this.scores.subarray(0, position + 1);
    for (let head = 0; head < heads.length; head++) {
      const { keys, values } = heads[head];
      const start = head * size;
      for (let i = 0; i < size; i++) {
        keys.weight[position * size + i] = qkv[width + start + i];
        values[position * size + i] = qkv[2 * width + start + i];
      }
      softmax(linear(keys, qkv.subarray(start, start + size), scores), 1 / Math.sqrt(size));
      for (let i = 0; i < size; i++) {
        let sum = 0;
        for (let past = 0; past <= position; past++) sum += scores[past] * values[(past * size + i) | 0];
        output[start + i] = sum;
      }
    }
    return output;
  }

  // For the character after the last one read. The next call overwrites the array.
  logits() {
    return linear(this.head, layerNorm(this.finalNorm, this.state, this.inner), this.output);
  }
}
