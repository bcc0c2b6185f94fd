// The versions written at one action: their diffs, beside the counterexample that called for them.
const PYTHON = /(#.*)|("[^"\n]*"|'[^'\n]*'|\b\d+\b)|\b(def|class|return|yield|if|elif|else|for|while|in|is|not|and|or|import|from|lambda|break|continue|None|True|False)\b/;
const DIFFS_SHOWN = 12;
let chosenEdit = -1, editsInView = "";

function causeOf(n, wrong) {
  const step = stepAt(n), counterexample = `Counterexample: action ${n}`;
  if (!step) return ["Before any action", "Only the opening frame had been seen."];
  if (step.cleared && step.mismatch) return [counterexample, "This won the level, and the twin did not call it."];
  if (step.cleared) return [`A new level, after action ${n}`, "The win was predicted. The edit meets the next level."];
  if (step.mismatch) return [counterexample, `On ${nameOf(step.action)}, ${counted(wrong, "cell")} differed.`];
  if (step.calledWin) return [counterexample, "The twin called this a win. It was not."];
  return [`No counterexample at action ${n}`, "This frame was predicted exactly."];
}

function highlighted(code) {
  return code.split(PYTHON).flatMap((part, index) => {
    const kind = [null, "comment", "literal", "keyword"][index % 4];
    return part ? [kind ? element("span", kind, part) : part] : [];
  });
}

function diffLine(line) {
  if (line.startsWith("@@")) return element("div", "hunk", line);
  if (line.startsWith("*")) return element("div", "", `  ${line.slice(1)}`);
  return element("div", { "+": "added", "-": "removed" }[line[0]] ?? "", `${line[0]} `, ...highlighted(line.slice(1)));
}

async function versionBlock(number) {
  const edit = run.edits[number], by = isFitted(edit) ? edit.summary : `by ${edit.by}: ${edit.why}`;
  const title = element("h4", "", `Version ${number} `, element("small", "", number ? by : edit.why));
  const block = element("section", isFitted(edit) ? "fitted" : "", title, ...(await itemOf("diffs", number)).map(diffLine));
  block.dataset.version = number;
  return block;
}

function titleOf(at, numbers) {
  if (!numbers.length) return `Action ${at} is unanswered: no version was written after it`;
  const [first, final] = [numbers[0], numbers.at(-1)];
  const versions = first === final ? `Version ${first}` : `Versions ${first} ${numbers.length === 2 ? "and" : "to"} ${final}`;
  return at ? `${versions}, written after action ${at}` : `${versions}, written before any action`;
}

// At a counterexample, its own answers. At any other action, the latest versions written by then.
async function showEdits(n, chosen) {
  const step = stepAt(n), isCounterexample = step && (step.mismatch || (step.calledWin && !step.cleared));
  const at = isCounterexample ? n : run.edits.findLast((edit) => edit.at <= n).at;
  const numbers = run.edits.flatMap((edit, number) => (edit.at === at ? [number] : []));
  chosenEdit = chosen ?? numbers.find((number) => number && !isFitted(run.edits[number])) ?? numbers[0] ?? -1;
  const wanted = `${at} ${chosenEdit}`;
  if (wanted === editsInView) return;
  editsInView = wanted;
  markVersion();
  const start = Math.max(0, Math.min(numbers.indexOf(chosenEdit) - DIFFS_SHOWN / 2, numbers.length - DIFFS_SHOWN));
  const blocks = await Promise.all(numbers.slice(start, start + DIFFS_SHOWN).map(versionBlock)), pair = await pairAt(at);
  const boards = at ? [await before(at), ...(await comparison(at))] : [board("Opening frame", pair, real)];
  if (wanted !== editsInView) return;
  [$("cause").textContent, $("cause-note").textContent] = causeOf(at, wrongCells(pair));
  $("counterexample").replaceChildren(...boards);
  $("edit-title").textContent = titleOf(at, numbers) + (numbers.length > DIFFS_SHOWN ? `; ${DIFFS_SHOWN} shown` : "");
  $("diff").replaceChildren(...blocks);
  $("diff").scrollTop = $("diff").querySelector(`[data-version="${chosenEdit}"]`)?.offsetTop ?? 0;
}

for (const code of document.querySelectorAll("pre.python")) code.replaceChildren(...highlighted(code.textContent));
