import { z } from "../../../task/authoring.ts";
import { found } from "../compat/index.ts";
import { actionTool, DONE } from "./actions.ts";
import { email } from "./arguments.ts";
import { newId } from "./rows.ts";
import { permissionLevel } from "./tables.ts";

export const box_api = actionTool({
  description:
    "Document folders in Box. Before you grant access to one, read its details to see how confidential it is and " +
    "which conditions apply.",
  arguments: {
    folder_id: z.string().describe("The folder's id, such as FLD-0012345"),
    email,
    permission_level: permissionLevel.describe("What the employee may do there, such as viewer"),
  },
  actions: {
    get_folder_details: {
      does:
        "returns folder_data: id, folder_name, confidentiality_level (public, internal, confidential or " +
        "client_confidential), owner_email and, for a folder that is tied to one, client_id or engagement_code.",
      needs: ["folder_id"],
      async run({ folder_id }, { db }) {
        return { folder_data: found(await db.folders.get(folder_id), `folder ${folder_id}`) };
      },
    },
    grant_folder_access: {
      does: "gives the employee access to the folder. Returns success.",
      needs: ["email", "folder_id", "permission_level"],
      writes: true,
      async run({ email, folder_id, permission_level }, { db }) {
        found(await db.folders.get(folder_id), `folder ${folder_id}`);
        const id = await newId(db.folder_access, "FAL");
        await db.folder_access.insert({ id, folder_id, employee_email: email, permission_level });
        return DONE;
      },
    },
  },
});
