// A seeded simulation, so its figures are the same on every machine.
import { CHANGES, simulate } from "../../test/support/early-stop.mjs";
import { atLeast, atMost } from "../support/measure.mjs";

const JOBS = 200;

export default function () {
  return [507, 100, 30].flatMap((tasks) =>
    Object.keys(CHANGES).flatMap((change) => {
      const { used, failed } = simulate({ tasks, change, jobs: JOBS });
      const name = `${tasks} tasks × 20, ${change}`;
      const rows = [
        atMost(`${name}: trials used`, used * 100, 10, "%"),
        change === "unchanged"
          ? atMost(`${name}: jobs failed`, failed * 100, 10, "%")
          : atLeast(`${name}: caught`, failed * 100, 90, "%"),
      ];
      return tasks === 507 ? rows : rows.map(({ name, value }) => ({ name, value }));
    }),
  );
}
