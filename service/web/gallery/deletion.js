// Deleting crops: count them, ask, delete no more than was counted, and say what really happened.

import { json } from "../lib/api.js";
import { confirmed } from "../lib/dialogs.js";
import { count, watchedName } from "../lib/words.js";

/** @typedef {Fields<"DELETE", "/gallery">} Selection */

/** @param {Api["Named"][]} queries */
const names = (queries) =>
  [...new Map(queries.map((query) => [query.id, `“${watchedName(query)}”`])).values()].join(", ");
/** @type {(replies: Api["Deleted"][], field: "matched" | "deleted") => number} */
const sum = (replies, field) => replies.reduce((total, reply) => total + reply[field], 0);
/** @type {(replies: Api["Deleted"][], field: "standing_queries" | "ended_standing_queries") => Api["Named"][]} */
const gather = (replies, field) => replies.flatMap((reply) => reply[field] ?? []);
/** @param {Selection[]} selections */
const dryRun = (selections) =>
  Promise.all(selections.map((each) => json("DELETE", "/gallery", { ...each, dry_run: true })));

// Each of `selections` is one call's filters, with its `as_of`. `which` says them in words.
// Resolves to the outcome's `text` and whether it `failed`, or to null if the operator keeps the crops.
/** @param {Selection[]} selections @param {string} which */
export async function deleteCrops(selections, which) {
  const agreed = await ask(selections, which);
  if (agreed === null) return null;
  const replies = [];
  try {
    for (const each of selections) replies.push(await json("DELETE", "/gallery", each));
  } catch (error) {
    return { failed: true, text: await cutShort(selections, agreed, error) };
  }
  const [holding, ended] = [gather(replies, "standing_queries"), gather(replies, "ended_standing_queries")];
  const sentences = [
    `Deleted ${count(sum(replies, "deleted"), "crop")}.`,
    holding.length && `The watchlist still holds pictures of ${names(holding)}. Stop watching there to erase them.`,
    ended.length && `The watchlist had no other picture of ${names(ended)}, so that watch has ended.`,
  ];
  return { failed: false, text: sentences.filter(Boolean).join(" ") };
}

// `as_of` keeps new crops out, but a colleague may label older ones while the question is open. So it counts again.
/** @param {Selection[]} selections @param {string} which */
async function ask(selections, which) {
  let [replies, agreed] = [await dryRun(selections), 0];
  while (sum(replies, "matched") > agreed) {
    const watched = gather(replies, "standing_queries");
    const paragraphs = [
      agreed && "More crops pass the filters than when you were asked.",
      `This deletes ${count(sum(replies, "matched"), "crop")} ${which}, from open cases too. It can't be undone.`,
      watched.length && `The watchlist has pictures of these people: ${names(watched)}.`,
    ];
    agreed = sum(replies, "matched");
    if (!(await confirmed(`Delete ${count(agreed, "crop")}?`, paragraphs, "Delete for good"))) return null;
    replies = await dryRun(selections);
  }
  return agreed;
}

// A call that fails may have deleted some of its crops, so what is left is counted.
/** @type {(selections: Selection[], agreed: number, error: Error) => Promise<string>} */
async function cutShort(selections, agreed, error) {
  const left = await dryRun(selections).then(
    (replies) => sum(replies, "matched"),
    () => null,
  );
  const outcome =
    left === null
      ? `It is not known how many of the ${count(agreed, "crop")} are left.`
      : `${(agreed - left).toLocaleString()} of ${count(agreed, "crop")} are deleted, and ${count(left, "is", "are")} left.`;
  return `The deletion was cut short. ${outcome} ${error.message}`;
}
