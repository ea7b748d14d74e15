// The story of the run: for each stage its loss curves, its milestones and its rounds with the judge.

const PLOT = { width: 400, height: 220, left: 40, right: 392, top: 10, bottom: 194 };
const CURVES = [["train", "text it studied"], ["val", "text held back"]];

function rangeOf(numbers) {
  return [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
}

function scale([low, high], from, to) {
  return (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
}

function lossFigure(loss) {
  const curves = CURVES.map(([key, name]) => ({ key, name, points: loss.filter((point) => point[key] != null) }))
    .filter(({ points }) => points.length);
  if (!curves.length) return "";
  const steps = rangeOf(loss.map((point) => point.step));
  const [low, high] = rangeOf(curves.flatMap(({ key, points }) => points.map((point) => point[key])));
  const x = scale(steps, PLOT.left, PLOT.right);
  const y = scale([low, high], PLOT.bottom, PLOT.top);
  const rules = [low, (low + high) / 2, high].flatMap((value) => [
    shape("line", { x1: PLOT.left, x2: PLOT.right, y1: y(value), y2: y(value) }),
    shape("text", { x: PLOT.left - 8, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(2)),
  ]);
  const ends = steps.map((step, end) =>
    shape("text", { x: x(step), y: PLOT.height - 6, "text-anchor": end ? "end" : "start" }, `step ${counted(step)}`),
  );
  const lines = curves.flatMap(({ key, points }) => [
    shape("polyline", { class: key, points: points.map((point) => `${x(point.step)},${y(point[key])}`).join(" ") }),
    shape("circle", { class: key, cx: x(points.at(-1).step), cy: y(points.at(-1)[key]), r: 3 }),
  ]);
  const legend = curves.map(({ key, name, points }) =>
    element("span", { class: `key ${key}` }, `${name} ${points.at(-1)[key].toFixed(2)}`),
  );
  const frame = { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": "Loss by training step" };
  return element(
    "figure",
    { class: "loss" },
    element("figcaption", {}, element("b", {}, "Loss"), " is its surprise at each character. Lower is better."),
    shape("svg", frame, ...rules, ...ends, ...lines),
    element("p", {}, ...legend),
  );
}

function milestoneFigure(samples, group, language) {
  const steps = Object.keys(samples);
  if (!steps.length) return "";
  const quote = element("blockquote", { class: "script", dir: "auto", lang: language, tabindex: 0 });
  const show = (index) => (quote.textContent = readable(samples[steps[index]]).replace(/^\n+/, ""));
  show(steps.length - 1);
  const choices = chips(group, steps, show, steps.length - 1);
  return element(
    "figure",
    { class: "milestones" },
    element("figcaption", {}, element("b", {}, "What it wrote"), " after this many steps:"),
    element("div", { class: "chips", role: "radiogroup", "aria-label": "Step" }, ...choices),
    quote,
  );
}

function roundsFigure({ rounds, judge }) {
  if (!rounds.length) return "";
  const columns = rounds.map(({ round, passRate, kept }) =>
    element(
      "li",
      { class: kept ? "kept" : "" },
      element("span", {}, percent(passRate)),
      bar(passRate),
      element("span", {}, round ? String(round) : "before"),
      element("b", {}, kept ? "kept" : ""),
    ),
  );
  return element(
    "figure",
    { class: "rounds" },
    element("figcaption", {}, element("b", {}, "Pass rate"), " is the share of its drafts that passed, by round."),
    element("ol", {}, ...columns),
    judge && element("p", {}, element("b", {}, "The judge’s rules: "), element("bdi", {}, judge)),
  );
}

function chapter({ title, gist }, figures) {
  if (!figures.some(Boolean)) return [];
  return element("article", {}, element("h3", {}, title), element("p", {}, gist), element("div", {}, ...figures));
}

function storyOf(poet) {
  const judged = poet.models.find((model) => model.name === "judged");
  const chapters = poet.models.flatMap((model, index) =>
    chapter(stageOf(model), [
      model === judged ? roundsFigure(poet) : "",
      lossFigure(model.loss),
      milestoneFigure(model.samples, `milestone-${index}`, poet.language),
    ]),
  );
  return judged ? chapters : chapters.concat(chapter(STAGES.get("judged"), [roundsFigure(poet)]));
}
