// Where to draw each camera, from the links alone. It is a diagram of what adjoins what, not a map.

/** @typedef {Api["CameraLink"]} Link */

const ROUNDS = 300;
const SLACK = 0.75; // A walk that takes less than this share of two others can't be those two in a row.

// The camera that people pass on the way, if two shorter links add up to this one.
/** @type {(link: Link, links: Link[]) => string | undefined} */
export function passedOn(link, links) {
  /** @type {(first: Link, second: Link) => boolean} */
  const addsUp = (first, second) =>
    first.shortest + second.shortest <= link.longest &&
    link.shortest >= SLACK * (first.shortest + second.shortest) &&
    Math.max(first.shortest, second.shortest) < link.shortest;
  /** @param {Link} first */
  const onward = (first) =>
    links.some((second) => second.source === first.target && second.target === link.target && addsUp(first, second));
  return links.find((first) => first.source === link.source && onward(first))?.target;
}

// For each name, [x, y] in units of one link. Cameras end up as far apart as the number of links between them.
/** @type {(names: string[], pairs: string[][]) => number[][]} */
export function layOut(names, pairs) {
  const hops = hopsBetween(names, pairs);
  const points = names.map((_, i) => [Math.cos(2.4 * i) * Math.sqrt(i + 1), Math.sin(2.4 * i) * Math.sqrt(i + 1)]);
  // Stress majorization (Gansner, Koren and North, "Graph Drawing by Stress Majorization", 2004).
  for (let round = 0; round < ROUNDS; round++) {
    points.forEach(([x, y], i) => {
      let [sumX, sumY, total] = [0, 0, 0];
      points.forEach(([otherX, otherY], j) => {
        if (i === j) return;
        const [weight, stretch] = [hops[i][j] ** -2, hops[i][j] / (Math.hypot(x - otherX, y - otherY) || 1)];
        sumX += weight * (otherX + stretch * (x - otherX));
        sumY += weight * (otherY + stretch * (y - otherY));
        total += weight;
      });
      points[i] = [sumX / total, sumY / total];
    });
  }
  return lyingFlat(points);
}

// Floyd-Warshall. Groups with no link between them are put a little further apart than any that have one.
/** @type {(names: string[], pairs: string[][]) => number[][]} */
function hopsBetween(names, pairs) {
  const hops = names.map((a) => names.map((b) => (a === b ? 0 : Infinity)));
  for (const [i, j] of pairs.map((pair) => pair.map((name) => names.indexOf(name)))) hops[i][j] = hops[j][i] = 1;
  for (const via of names.keys()) {
    for (const from of hops) for (const to of names.keys()) from[to] = Math.min(from[to], from[via] + hops[via][to]);
  }
  const apart = Math.max(...hops.flat().filter(Number.isFinite)) + 1;
  return hops.map((from) => from.map((n) => Math.min(n, apart)));
}

// Turns the points so that their longest extent runs across the screen.
/** @param {number[][]} points */
function lyingFlat(points) {
  /** @param {(point: number[]) => number} value */
  const mean = (value) => points.reduce((sum, point) => sum + value(point), 0) / points.length;
  const [midX, midY] = [mean(([x]) => x), mean(([, y]) => y)];
  const covariance = mean(([x, y]) => (x - midX) * (y - midY));
  const angle =
    Math.atan2(
      2 * covariance,
      mean(([x, y]) => (x - midX) ** 2 - (y - midY) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return points.map(([x, y]) => [x * cos + y * sin, y * cos - x * sin]);
}
