// The whole run at a glance: a lane for each kind of event, and a column for each action.
const LANE = 18;
const colourOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const kindOf = (step) => ({ goal: "plan", probe: "probe", unknown: "probe", candidate: "probe" })[step.purpose] ?? step.purpose;
const where = (test) => run.steps.flatMap((step, index) => (test(step) ? [index + 1] : []));
const mismatches = where((step) => step.mismatch);
const lanes = [
  ...(hasTwin ? [
    ["Plan", "plan", where((step) => kindOf(step) === "plan")],
    ["Probe", "probe", where((step) => kindOf(step) === "probe")],
    ["Mismatch", "wrong", mismatches],
    ["Edit", "edit", run.edits.slice(1).filter((edit) => !isFitted(edit)).map((edit) => edit.at)],
    ["Fitted", "human", run.edits.filter(isFitted).map((edit) => edit.at)],
  ] : []),
  ["Halt", "ink", run.halts],
  ["Reset", "faint", where((step) => step.action[0] === 0)],
].filter(([name, , actions]) => name === "Mismatch" || actions.length);

function drawTimeline() {
  const canvas = $("timeline"), { width, height } = canvas.getBoundingClientRect(), column = width / (last + 1);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "600 11px system-ui, sans-serif";
  const starts = [0, ...run.levelStarts.map((n) => n + 1), last + 1];
  starts.slice(1).forEach((end, index) => {
    const left = starts[index] * column, span = Math.max((end - starts[index]) * column - 2, 1);
    pen.fillStyle = colourOf("well");
    pen.fillRect(left, 0, span, height);
    pen.fillStyle = colourOf("rule");
    pen.fillRect(left, 0, span, LANE - 2);
    pen.fillStyle = colourOf("ink");
    if (span > 14) pen.fillText((stepAt(starts[index])?.level ?? 0) + 1, left + 4, 12);
  });
  lanes.forEach(([, colour, actions], index) => {
    pen.fillStyle = colourOf(colour);
    const mark = column > 5 ? column - 2 : Math.max(column + 0.3, 1.2);
    for (const n of actions) pen.fillRect(n * column, (index + 1) * LANE + 3, mark, LANE - 6);
  });
}

$("lanes").append(...["Level", ...lanes.map(([name]) => name)].map((name) => element("div", "", name)));
new ResizeObserver(drawTimeline).observe($("timeline"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawTimeline);
