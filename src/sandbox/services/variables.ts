// The environment that leads a child's requests to the stand-ins.

import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { isCredentialName } from "../../base/secrets.ts";
import { PYTHON_HOOKS } from "../../db/environment/inheritance.ts";
import { isMailServer, type Outside, type Service } from "../../world/services.ts";
import { bareHost, isLoopback, MODEL_VARIABLE, urlOf } from "./destinations.ts";

type Variables = Record<string, string>;

const NODE_HOOK = fileURLToPath(new URL("./hook.cjs", import.meta.url));

const INHERITED = [
  "ENDSTATE_GUARD",
  "ENDSTATE_MONITOR",
  "ENDSTATE_PINNED",
  "NODE_OPTIONS",
  "PYTHONPATH",
  "HTTP_PROXY",
  "HTTPS_PROXY",
  "NO_PROXY",
  "SSL_CERT_FILE",
];
/** Stripe's clients look at how a key starts. */
const DUMMY_CREDENTIAL = "sk_test_endstate";

/** What the hooks read from ENDSTATE_GUARD. */
export interface Guard {
  /** The first pattern that fits "host:port" gives the port on loopback to connect to instead, or 0 for none. */
  readonly rules: readonly (readonly [pattern: string, port: number])[];
  /** The same, for any other connection that is known to be HTTP. */
  readonly otherwise: number;
  readonly certificate: string;
  /** A hook notes in this file that it has loaded, and each port that its process listens on. */
  readonly proof: string;
  /** The variables that a child process gets even when it is given an environment of its own. */
  readonly inherited: readonly string[];
}

export function hookVariables(guard: Omit<Guard, "inherited">, env: NodeJS.ProcessEnv): Variables {
  return {
    ENDSTATE_GUARD: JSON.stringify({ ...guard, inherited: INHERITED }),
    NODE_OPTIONS: `--require ${JSON.stringify(NODE_HOOK)} ${env.NODE_OPTIONS ?? ""}`.trim(),
    PYTHONPATH: [PYTHON_HOOKS, env.PYTHONPATH].filter(Boolean).join(delimiter),
  };
}

/** For programs that no hook reaches. Most of them heed these. */
export function proxyVariables({ services = {} }: Outside, port: number, bundle: string): Variables {
  const hasLocal = Object.entries(services).some(([name, service]) => isLoopback(urlOf(name, service)));
  const proxy = `http://127.0.0.1:${port}`;
  const direct = hasLocal ? "" : "localhost,127.0.0.1,::1";
  const named = Object.entries({ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ALL_PROXY: "", NO_PROXY: direct });
  return Object.fromEntries([
    ...named.flatMap(([name, value]) => [name, name.toLowerCase()].map((spelling) => [spelling, value])),
    ...["SSL_CERT_FILE", "CURL_CA_BUNDLE"].map((name) => [name, bundle]),
  ]);
}

/** Dummies in place of each service's credentials. Libraries like dotenv leave a variable alone once it is set. */
export function dummyCredentials({ services = {} }: Outside, env: NodeJS.ProcessEnv): Variables {
  const known = Object.keys(env).filter((name) => isCredentialName(name) && !MODEL_VARIABLE.test(name));
  const dummies = (names: readonly string[]) => names.map((name) => [name, DUMMY_CREDENTIAL]);
  const about = (words: readonly string[]) =>
    known.filter((name) => words.some((word) => `_${name}_`.includes(`_${word}_`)));
  return Object.fromEntries([
    ...dummies(about(["SMTP", "MAIL", "EMAIL"])),
    ...Object.entries(services).flatMap(([name, service]) => {
      const words = wordsFor(name, service);
      const usual = isMailServer(service) ? [] : words.flatMap((word) => [`${word}_API_KEY`, `${word}_SECRET_KEY`]);
      const { credentials = [] } = service;
      const listed = Array.isArray(credentials) ? dummies(credentials) : Object.entries(credentials);
      return [...dummies([...about(words), ...usual]), ...listed];
    }),
  ]);
}

/** What a service's variables are likely to be called: PAYMENTS and STRIPE, for `payments` at api.stripe.com. */
function wordsFor(name: string, service: Service): string[] {
  const url = urlOf(name, service);
  const company = isLoopback(url) ? undefined : bareHost(url).split(".").at(-2);
  const words = [name, company, service.env?.replace(/(_API)?(_BASE)?(_URL|_HOST|_ENDPOINT)?$/, "")];
  return words.flatMap((word) => (word && /^[a-z]/i.test(word) ? word.toUpperCase().replaceAll("-", "_") : []));
}
