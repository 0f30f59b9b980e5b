// The picture to search with: dropped, pasted or picked, and cut to a box before it is sent.

import { $, $$ } from "./dom.js";

const MIN_SIDE = 8; // pixels, as the server asks
const UPRIGHT = 1.3; // a picture this much taller than wide is taken to be a crop already

const frame = $("#frame");
const image = $("img", frame);
const edges = $$("#box-fields input");
let file = null;

// `ready` is called once there is a person to search for, and `needsBox` for a whole frame.
export function watchPicture(ready, needsBox) {
  const take = async (given) => {
    if (given && !$("#search").hidden) (await show(given)) ? ready() : needsBox();
  };
  $("#picture").onchange = ({ target }) => {
    take(target.files[0]);
    target.value = "";
  };
  addEventListener("paste", (event) => take(event.clipboardData.files[0]));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    $("#drop").classList.add("over");
  });
  addEventListener("dragleave", () => $("#drop").classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    $("#drop").classList.remove("over");
    take(event.dataTransfer.files[0]);
  });
  for (const edge of edges) edge.oninput = drawBox;
  frame.onpointerdown = (down) => drag(down, ready);
}

export function clearPicture() {
  file = null;
  frame.hidden = $("#box-fields").hidden = true;
  frame.classList.remove("scene");
  $("#drop-hint").hidden = false;
  URL.revokeObjectURL(image.src);
  for (const edge of edges) edge.value = "";
  drawBox();
}

// The rest of a frame never leaves the browser.
export async function croppedPicture() {
  if (!file || edges.every((edge) => !edge.value)) return file;
  const [left, top, width, height] = box();
  if (!(Math.min(width, height) >= MIN_SIDE)) {
    throw new Error(`The box needs all four edges, and ${MIN_SIDE} pixels a side or more.`);
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").drawImage(image, -left, -top);
  frame.classList.remove("scene");
  return canvas.convertToBlob();
}

// False if it looks like a whole frame. One that the browser can't show, the server may still read.
async function show(given) {
  clearPicture();
  file = given;
  image.src = URL.createObjectURL(file);
  if (!(await image.decode().then(() => true, () => false))) return true;
  const scene = image.naturalHeight < UPRIGHT * image.naturalWidth;
  frame.hidden = $("#box-fields").hidden = false;
  frame.classList.toggle("scene", scene);
  $("#box-fields").open = scene;
  $("#drop-hint").hidden = true;
  return !scene;
}

function drag(down, ready) {
  const shown = image.getBoundingClientRect();
  const at = (event) => [
    Math.round(((event.clientX - shown.left) / shown.width) * image.naturalWidth),
    Math.round(((event.clientY - shown.top) / shown.height) * image.naturalHeight),
  ];
  const [x1, y1] = at(down);
  let moved = false;
  frame.setPointerCapture(down.pointerId);
  frame.onpointermove = (move) => {
    const [x2, y2] = at(move);
    const corners = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
    moved ||= Math.abs(move.clientX - down.clientX) + Math.abs(move.clientY - down.clientY) > 4;
    if (moved) edges.forEach((edge, i) => (edge.value = Math.max(corners[i], 0)));
    drawBox();
  };
  frame.onlostpointercapture = () => {
    frame.onpointermove = null;
    if (moved) ready();
    else frame.classList.toggle("scene", image.naturalHeight < UPRIGHT * image.naturalWidth);
  };
}

// Left, top, width and height, within the picture. NaN where an edge is missing.
function box() {
  const sides = [image.naturalWidth, image.naturalHeight];
  const [x1, y1, x2, y2] = edges.map((edge, i) => Math.min(edge.valueAsNumber, sides[i % 2]));
  return [x1, y1, x2 - x1, y2 - y1];
}

function drawBox() {
  const sides = [image.naturalWidth, image.naturalHeight];
  const [left, top, width, height] = box().map((value, i) => `${(100 * value) / sides[i % 2]}%`);
  $("#box").hidden = !box().slice(2).every((side) => side > 0);
  Object.assign($("#box").style, { left, top, width, height });
}
