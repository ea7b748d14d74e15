// Reads the browser format, and throws an Error that names the fault when a file is broken.

const MAX_FILE_BYTES = 256 * 2 ** 20;
const MAX_ENTRIES = 500_000;
const MAX_WEIGHT = 65504;

function demand(condition, fault) {
  if (!condition) throw new Error(fault);
}

function* tensorShapes({ vocab_size, block_size, n_layer, n_embd: width }) {
  const block = {
    ln1: [width],
    "attn.qkv": [3 * width, width],
    "attn.proj": [width, width],
    ln2: [width],
    "mlp.0": [4 * width, width],
    "mlp.2": [width, 4 * width],
  };
  yield ["tok_emb.weight", [vocab_size, width]];
  yield ["pos_emb.weight", [block_size, width]];
  for (let layer = 0; layer < n_layer; layer++) {
    for (const [part, shape] of Object.entries(block)) {
      yield [`blocks.${layer}.${part}.weight`, shape];
      yield [`blocks.${layer}.${part}.bias`, [shape[0]]];
    }
  }
  yield ["ln_f.weight", [width]];
  yield ["ln_f.bias", [width]];
  yield ["head.weight", [vocab_size, width]];
}

function fromHalf(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return NaN;
  const size = exponent ? ((1 + fraction) * (1 << exponent)) / 2 ** 15 : fraction / 2 ** 14;
  return bits & 0x8000 ? -size : size;
}

function readTensor(name, tensor, shape) {
  demand(tensor, `the tensor ${name} is missing`);
  demand(JSON.stringify(tensor.shape) === JSON.stringify(shape), `${name} does not have the shape [${shape}]`);
  demand(["i8", "f16"].includes(tensor.dtype), `${name} is neither i8 nor f16`);
  const isByte = tensor.dtype === "i8";
  demand(!isByte || Number.isFinite(tensor.scale), `${name} is i8 but has no scale`);
  let bytes;
  try {
    bytes = atob(tensor.data);
  } catch {
    throw new Error(`the data of ${name} is not base64`);
  }
  const count = shape.reduce((product, side) => product * side);
  demand(bytes.length === (isByte ? count : 2 * count), `${name} holds the wrong number of bytes for its shape`);
  const values = new Float32Array(count);
  for (let i = 0; i < count; i++) {
    values[i] = isByte
      ? ((bytes.charCodeAt(i) << 24) >> 24) * tensor.scale
      : fromHalf(bytes.charCodeAt(2 * i) | (bytes.charCodeAt(2 * i + 1) << 8));
  }
  demand(values.every((value) => Math.abs(value) <= MAX_WEIGHT), `${name} holds NaN, infinite or enormous weights`);
  return values;
}

function checkAlphabet(vocab, size) {
  demand(Array.isArray(vocab) && vocab.length === size, "vocab does not have vocab_size entries");
  const isCharacter = (entry) => typeof entry === "string" && [...entry].length === 1;
  demand(vocab.every(isCharacter), "a vocab entry is not one character");
  demand(new Set(vocab).size === size, "vocab holds a character more than once");
  demand(vocab.includes("\n"), "vocab has no newline");
}

function readModel(file, fallbackName) {
  demand(file?.config && file.tensors, "it has no config or no tensors");
  const { config, vocab, tensors, loss = [], samples = {} } = file;
  for (const key of ["vocab_size", "block_size", "n_layer", "n_head", "n_embd"]) {
    demand(Number.isInteger(config[key]) && config[key] > 0, `${key} is not a positive whole number`);
  }
  demand(config.n_embd % config.n_head === 0, "n_embd is not a multiple of n_head");
  checkAlphabet(vocab, config.vocab_size);
  const weights = new Map();
  let size = 0;
  for (const [name, shape] of tensorShapes(config)) {
    weights.set(name, readTensor(name, tensors[name], shape));
    size += weights.get(name).length;
  }
  demand(Object.keys(tensors).length === weights.size, "a tensor has no place in this config");
  demand(file.n_params === size, "n_params is not the number of weights");
  const isPoint = (point) => [point?.step, point?.train ?? 0, point?.val ?? 0].every(Number.isFinite);
  demand(Array.isArray(loss) && loss.every(isPoint), "loss is not a list of steps and numbers");
  demand(samples && Object.values(samples).every((text) => typeof text === "string"), "samples are not text");
  const name = (typeof file.name === "string" && file.name) || fallbackName;
  return { config, vocab, weights, size, name, loss, samples, prose: file.prose === true };
}

async function readFile(file) {
  try {
    demand(file.size <= MAX_FILE_BYTES, `it is larger than ${MAX_FILE_BYTES / 2 ** 20} MB`);
    const text = await file.text();
    demand(text.split(/[,[{]/, MAX_ENTRIES + 2).length <= MAX_ENTRIES + 1, "it has more entries than a model could");
    return readModel(JSON.parse(text), file.name.replace(/\.json$/i, ""));
  } catch (error) {
    const cause = error instanceof SyntaxError ? "it is cut short or is not JSON in UTF-8" : error.message;
    throw new Error(`${file.name} is not a usable model: ${cause}. Export or copy it again.`);
  }
}
