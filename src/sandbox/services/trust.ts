import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { makeFolder } from "../../base/files/temporary.ts";
import { Authority } from "./certificates.ts";

export interface Trust {
  readonly authority: Authority;
  readonly folder: string;
  /** The file of the authority's certificate. */
  readonly certificate: string;
  /** The file of that and the usual roots, for programs that take only one. */
  readonly bundle: string;
}

let trust: Promise<Trust> | undefined;

/** This process's authority. Its files go when the process ends, or else with the next one to make such a folder. */
export function runTrust(): Promise<Trust> {
  trust ??= makeFolder("certificates").then((folder) => {
    process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
    const authority = new Authority();
    const [certificate, bundle] = [join(folder, "authority.pem"), join(folder, "bundle.pem")];
    const { SSL_CERT_FILE: theirs = "" } = process.env;
    const roots = existsSync(theirs) ? readFileSync(theirs, "utf8") : rootCertificates.join("\n");
    writeFileSync(certificate, authority.certificate);
    writeFileSync(bundle, `${authority.certificate}\n${roots}\n`);
    return { authority, folder, certificate, bundle };
  });
  return trust;
}
