import { EndstateError, systemCode } from "./errors.ts";

/** Loads packages that only one feature needs, and says how to install them if they are not there. */
export async function importOptional<Module>(
  feature: string,
  packages: string,
  load: () => Promise<Module>,
): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    if (!["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"].includes(systemCode(cause) ?? "")) throw cause;
    throw new EndstateError("missing_dependency", `${feature} needs packages that are not installed.`, {
      hint: `Run: npm install ${packages}`,
      cause,
    });
  }
}
