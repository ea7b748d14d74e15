// Building elements. Strings go in as text nodes, so they are never read as markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function bar(share) {
  const node = element("span", { class: "bar" });
  node.style.setProperty("--share", share);
  return node;
}

// Radio buttons. `onChoose` is given an index.
function chips(group, captions, onChoose, chosen) {
  return captions.map((caption, index) => {
    const radio = element("input", { type: "radio", name: group });
    radio.checked = index === chosen;
    radio.addEventListener("change", () => onChoose(index));
    return element("label", {}, radio, element("span", {}, caption));
  });
}

const counted = (number) => number.toLocaleString("en");
const percent = (share) => `${Math.round(100 * share)}%`;

const STAGES = new Map([
  ["base", { title: "Pretrained", gist: "Read the text, guessing each next character." }],
  ["sft", { title: "Fine-tuned", gist: "Learned to answer a label with a poem." }],
  ["judged", { title: "Judged", gist: "Learned from the drafts that a judge preferred." }],
]);

const stageOf = (model) => STAGES.get(model.name) ?? { title: model.name, gist: "" };
