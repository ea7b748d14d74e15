// Wires the controls to a poet: the one built into the page, or one opened from files.

// A poem that has not ended by the larger of these is cut off.
const LONGEST_POEM = { characters: 2000, contexts: 2 };

const picker = new LabelPicker(byId("label"), byId("choices"));
let current; // the poet on show, the writers chosen to write, and the last seed

function requestFor(model) {
  const { seed } = current;
  const longestPoem = Math.max(LONGEST_POEM.characters, LONGEST_POEM.contexts * model.config.block_size);
  return {
    label: picker.label(seed),
    opening: byId("opening").value.normalize("NFC"),
    temperature: byId("temperature").valueAsNumber,
    length: model.prose ? byId("length").valueAsNumber : longestPoem,
    prose: model.prose,
    seed,
  };
}

async function write() {
  const { chosen, poet } = current;
  const requests = chosen.map((writer) => writer.understand(requestFor(writer.model)));
  const unknown = [...new Set(requests.flatMap((request) => request.unknown))].join(" ");
  byId("notice").textContent = unknown && `This poet has never seen these characters, so it left them out: ${unknown}`;
  const leaves = chosen.map((writer, index) => new Leaf(writer, requests[index], poet.language));
  byId("leaves").replaceChildren(...leaves.map((leaf) => leaf.node));
  byId("leaves").setAttribute("aria-busy", true);
  if (await writeLeaves(leaves)) byId("leaves").setAttribute("aria-busy", false);
}

function writeAnew() {
  current.seed = byId("seed").value ? byId("seed").valueAsNumber : Math.floor(Math.random() * 1e6);
  write();
}

function offerStages(writers) {
  const captions = [...writers.map(({ model }) => stageOf(model).title), "Side by side"];
  // The seed stays, so that changing the stage changes nothing else.
  const choose = (index) => {
    current.chosen = index < writers.length ? [writers[index]] : writers;
    write();
  };
  byId("stages").replaceChildren(...chips("stage", captions, choose, writers.length - 1));
  byId("stages").hidden = writers.length === 1;
}

function present(poet) {
  const writers = poet.models.map((model) => new Writer(model));
  const chapters = storyOf(poet);
  const { size, vocab } = poet.models.at(-1);
  current = { poet, chosen: writers.slice(-1) };
  document.title = byId("title").textContent = poet.title;
  byId("tagline").textContent =
    `A small language model that writes one character at a time, ` +
    `with ${counted(size)} weights and an alphabet of ${counted(vocab.length)}.`;
  for (const id of ["label", "choices", "opening"]) byId(id).lang = poet.language;
  const latinTitle = /^\p{Script=Latin}/u.test(poet.title);
  byId("title").lang = latinTitle ? "" : poet.language;
  // A corpus is often named by a file in lower case.
  byId("title").classList.toggle("capital", latinTitle && poet === builtIn);
  picker.offer(poet.labels);
  offerStages(writers);
  byId("opening").value = "";
  byId("label-field").hidden = !writers.some((writer) => writer.takesLabels);
  byId("length-field").hidden = !poet.models.some((model) => model.prose);
  byId("chapters").replaceChildren(...chapters);
  byId("story").hidden = !chapters.length;
  byId("back").hidden = poet === builtIn;
  byId("problem").textContent = "";
  writeAnew();
}

function bringForward(poet) {
  present(poet);
  byId("write").focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function openFiles(files) {
  if (!files.length) return;
  try {
    const rank = (model) => [...STAGES.keys()].indexOf(model.name);
    const models = (await Promise.all(files.map(readFile))).sort((a, b) => rank(a) - rank(b));
    const title = files.map((file) => file.name).join(", ");
    bringForward({ title, models, labels: [], rounds: [], judge: "", language: "" });
  } catch (error) {
    byId("problem").textContent = error.message;
    byId("problem").scrollIntoView({ block: "center" });
  }
}

function showTemperature() {
  byId("degrees").textContent = byId("temperature").valueAsNumber.toFixed(2);
}

const { files: builtInFiles, ...builtIn } = JSON.parse(byId("poet").textContent);
builtIn.models = builtInFiles.map((file) => readModel(file, builtIn.title));

byId("desk").addEventListener("submit", (event) => {
  event.preventDefault();
  writeAnew();
});
byId("temperature").addEventListener("input", showTemperature);
byId("open").addEventListener("click", () => byId("file").click());
byId("back").addEventListener("click", () => bringForward(builtIn));
byId("file").addEventListener("change", ({ target }) => {
  openFiles([...target.files]);
  target.value = ""; // so that the same file can be chosen again
});
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type === "drop") openFiles([...event.dataTransfer.files]);
  });
}

showTemperature();
present(builtIn);
