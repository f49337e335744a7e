import { atLeast, atMost, measureEndstate, NO_OFFICIAL, OFFICIAL } from "../support/measure.mjs";
import { startModel } from "../support/model.mjs";

const PER_SECOND = 100;

export default async function () {
  if (NO_OFFICIAL) return NO_OFFICIAL;
  const model = await startModel({ source: OFFICIAL, delayMs: 100, callsPerTrial: 6, perSecond: PER_SECOND });
  const { planned, graded } = JSON.parse((await measureEndstate(model.run("-k", "1"))).stdout);
  const { answered, refused, seconds } = await model.stop();
  return [
    atLeast(
      `share used of ${PER_SECOND} calls a second, with no --concurrency`,
      (100 * answered) / seconds / PER_SECOND,
      90,
      "%",
    ),
    atMost("trials lost", planned - graded, 0),
    { name: "requests refused", value: `${refused} of ${answered + refused}` },
  ];
}
