import { z } from "../../../task/authoring.ts";
import { containsInAnyCase, found } from "../compat/index.ts";
import { actionTool, DONE } from "./actions.ts";
import { clientId, email } from "./arguments.ts";
import { completedCourses, newId, shown, UNLIMITED } from "./rows.ts";
import { trainingCategory } from "./tables.ts";

export const degreed_api = actionTool({
  description:
    "Training and certifications in Degreed. A course's category, cost and dates decide which approvals it needs. " +
    "Before you enroll someone, check their history for the course's prerequisites.",
  arguments: {
    keyword: z.string().describe("Text to look for in course titles, such as Python"),
    category: trainingCategory.describe("The kind of training, such as must_have"),
    course_id: z.string().describe("The course's id, such as CRS-0012345"),
    email,
    certification_name: z.string().describe("The certification's name, such as HIPAA"),
    client_id: clientId,
  },
  actions: {
    search_courses: {
      does: "returns courses, those with the keyword in their title and, optionally, in one category.",
      needs: ["keyword"],
      async run({ keyword, category }, { db }) {
        const courses = await db.courses.find(category ? { training_category: category } : undefined);
        return {
          courses: courses.filter(({ title }) => containsInAnyCase(title, keyword)).map(shown),
        };
      },
    },
    get_course_details: {
      does: "returns course_data: id, title, cost, training_category, max_seats, start_date, end_date and prerequisites.",
      needs: ["course_id"],
      async run({ course_id }, { db }) {
        return { course_data: shown(found(await db.courses.get(course_id), `course ${course_id}`)) };
      },
    },
    check_enrollment: {
      does: `returns available_seats, the course's free seats. ${UNLIMITED} means that there is no limit.`,
      needs: ["course_id"],
      async run({ course_id }, { db }) {
        const { max_seats } = found(await db.courses.get(course_id), `course ${course_id}`);
        if (max_seats === null) return { available_seats: UNLIMITED };
        return { available_seats: max_seats - (await db.enrollments.count({ course_id, completion_date: null })) };
      },
    },
    enroll_employee: {
      does: "creates a record of the employee's enrollment in the course. Returns success.",
      needs: ["email", "course_id"],
      writes: true,
      async run({ email, course_id }, { db }) {
        found(await db.courses.get(course_id), `course ${course_id}`);
        await db.enrollments.insert({ id: await newId(db.enrollments, "ENR"), employee_email: email, course_id });
        return DONE;
      },
    },
    get_training_history: {
      does:
        "returns two lists: completed_trainings, each with a course_id, and certifications, each with id, " +
        "employee_email, certification_name, issued_date and expiry_date.",
      needs: ["email"],
      async run({ email }, { db }) {
        return {
          completed_trainings: (await completedCourses(db, email)).map((course_id) => ({ course_id })),
          certifications: (await db.certifications.find({ employee_email: email })).map(shown),
        };
      },
    },
    check_certification_status: {
      does: "returns has_certification, which is true even when the certification has expired.",
      needs: ["email", "certification_name"],
      async run({ email, certification_name }, { db }) {
        const held = await db.certifications.find({ employee_email: email });
        const names = held.map((certification) => certification.certification_name.toLowerCase());
        return { has_certification: names.includes(certification_name.toLowerCase()) };
      },
    },
    get_required_trainings: {
      does: "returns required_courses, the ids of the courses that the client requires.",
      needs: ["client_id"],
      async run({ client_id }, { db }) {
        const client = found(await db.clients.get(client_id), `client ${client_id}`);
        return { required_courses: client.required_training_courses };
      },
    },
  },
});
