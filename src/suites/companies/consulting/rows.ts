import type { Db } from "../../../task/authoring.ts";
import { freeId, kindOf, offsetForm } from "../compat/index.ts";
import { tables } from "./tables.ts";

/** What a pool or a course with no limit says it has free. */
export const UNLIMITED = 99999;

export function newId(table: Parameters<typeof freeId>[0], prefix: string): Promise<string> {
  return freeId(table, `${prefix}-2-`, { from: 0, digits: 6 });
}

const DATE_TIME_FIELDS = new Set(
  Object.values(tables).flatMap(({ row }) =>
    Object.entries(row.shape).flatMap(([name, field]) => (kindOf(field) === "date-time" ? name : [])),
  ),
);

/** A row as results show it, with its date-times in offset form. */
export function shown<Row extends object>(row: Row): Row {
  const dates = Object.entries(row).filter(([field]) => DATE_TIME_FIELDS.has(field));
  return { ...row, ...Object.fromEntries(dates.map(([field, stored]) => [field, offsetForm(stored)])) };
}

/** The course of each enrollment that the employee has completed, so a course taken twice is there twice. */
export async function completedCourses(db: Db<typeof tables>, employee_email: string): Promise<string[]> {
  const enrollments = await db.enrollments.find({ employee_email });
  return enrollments.filter(({ completion_date }) => completion_date !== null).map(({ course_id }) => course_id);
}
