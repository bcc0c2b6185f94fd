// Draws the run's frames. reel.py describes their packing.
const SIZE = 64, CELLS = SIZE * SIZE, CLICK = 6, FEW_CELLS = 12;
const palette = run.palette.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));

const chunkAt = remembering(async (number) => {
  const cells = await inflate(packed.reel[number]), words = new Int32Array(cells.buffer);
  for (let at = CELLS / 4; at < words.length; at++) words[at] ^= words[at - CELLS / 4];
  return cells;
});

async function pairAt(slot) {
  const start = (slot % run.chunk) * CELLS;
  return (await chunkAt(Math.floor(slot / run.chunk))).subarray(start, start + CELLS);
}

// The frame that play went on from after action n: where that cleared a level, the next level's first.
function frameAfter(n) {
  const level = run.levelStarts.indexOf(n);
  return pairAt(level < 0 ? n : last + 1 + level);
}

const isWrong = (cell) => cell >> 4 !== (cell & 15);
const wrongCells = (pair) => pair.filter(isWrong).length;
const grey = (cell) => Array(3).fill(28 + palette[cell & 15].reduce((sum, channel) => sum + channel) / 13);

// A way to colour a board: one pixel for each of a cell's 256 values.
const colouring = (rgb) => new Uint32Array(Uint8Array.from([...Array(256).keys()].flatMap((cell) => [...rgb(cell), 255])).buffer);
const predicted = colouring((cell) => palette[cell >> 4]);
const real = colouring((cell) => palette[cell & 15]);
const faded = colouring(grey);
const difference = colouring((cell) => (isWrong(cell) ? [255, 70, 95] : grey(cell)));

const across = (cells) => `${(100 * cells) / SIZE}%`;

// A few wrong cells are easy to overlook, above all on the frame's edge.
function ring(pair) {
  const wrong = [...pair.keys()].filter((at) => isWrong(pair[at]));
  if (!wrong.length || wrong.length > FEW_CELLS) return [];
  const xs = wrong.map((at) => at % SIZE), ys = wrong.map((at) => Math.floor(at / SIZE)), made = element("span", "ring");
  const gaps = [Math.min(...ys), SIZE - 1 - Math.max(...xs), SIZE - 1 - Math.max(...ys), Math.min(...xs)];
  made.style.inset = gaps.map((gap) => `calc(${across(gap)} - 5px)`).join(" ");
  return [made];
}

function board(title, pair, colour, action = []) {
  const canvas = Object.assign(element("canvas", ""), { width: SIZE, height: SIZE, role: "img", ariaLabel: title });
  const pixels = new Uint32Array(pair).map((cell) => colour[cell]);
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), SIZE), 0, 0);
  const frame = element("div", "", canvas), [id, x, y] = action;
  if (id === CLICK) {
    const mark = frame.appendChild(element("span", "click"));
    Object.assign(mark.style, { left: across(x + 0.5), top: across(y + 0.5) });
  }
  if (colour === difference) frame.append(...ring(pair));
  return element("figure", "", element("figcaption", "", title), frame);
}

// The gate never compares a winning board, so there the next level takes the difference's place.
async function comparison(n) {
  const step = stepAt(n), pair = await pairAt(n);
  if (!step) return [board("No prediction", pair, faded), board("Opening frame", pair, real), board("Difference", pair, faded)];
  const third = !step.cleared ? board("Difference", pair, difference)
    : run.levelStarts.includes(n) ? board("Next level", await frameAfter(n), real)
    : board("Not compared", pair, faded);
  return [board("Predicted", pair, predicted, step.action), board(step.cleared ? "Real: the win" : "Real", pair, real, step.action), third];
}

const before = async (n) => board("Before", await frameAfter(Math.max(n - 1, 0)), real, stepAt(n)?.action);
const nameOf = ([id, x, y]) => (id === CLICK ? `click (${x}, ${y})` : { 0: "RESET", 7: "undo" }[id] ?? `button ${id}`);
