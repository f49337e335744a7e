// Where a connection or a request may go.
import { findRoute, isMailServer, type Outside, READING, type Service } from "../../world/services.ts";

type Environment = Readonly<Record<string, string | undefined>>;

const MODEL_HOSTS = [
  "api.openai.com",
  "api.anthropic.com",
  "generativelanguage.googleapis.com",
  "*aiplatform.googleapis.com",
  "*.openai.azure.com",
  "*.ai.azure.com",
  "*.cognitiveservices.azure.com",
  "openrouter.ai",
  "ai-gateway.vercel.sh",
  "router.huggingface.co",
  "api.mistral.ai",
  "api.groq.com",
  "api.together.xyz",
  "api.deepseek.com",
  "api.x.ai",
  "api.fireworks.ai",
  "api.cerebras.ai",
  "api.perplexity.ai",
];
/** Providers whose calls we cannot read, and where their clients get tokens and tokenizers. */
const OTHER_MODEL_HOSTS = [
  "bedrock-runtime.*.amazonaws.com",
  "api.cohere.com",
  "api.voyageai.com",
  "oauth2.googleapis.com",
  "login.microsoftonline.com",
  "openaipublic.blob.core.windows.net",
];
export const MODEL_VARIABLE =
  /(^|_)(OPENAI|ANTHROPIC|GEMINI|GENAI|GENERATIVE_AI|OPENROUTER|OLLAMA|LITELLM|VLLM|GROQ|MISTRAL|LLM|MODEL|AI)_/;

const DEFAULT_PORTS: Readonly<Record<string, number>> = { "http:": 80, "https:": 443, "smtp:": 25, "smtps:": 465 };
const LOOPBACK = String.raw`(localhost|[^:]*\.localhost|127\.[\d.]+|0\.0\.0\.0|::1?|::ffff:127\.[\d.]+)`;
const IS_LOOPBACK = new RegExp(`^${LOOPBACK}$`);

export const bareHost = ({ hostname }: URL): string => hostname.replace(/^\[|\]$|\.$/g, "").toLowerCase();
export const portOf = ({ port, protocol }: URL): number => Number(port || DEFAULT_PORTS[protocol]);
export const isLoopback = (url: URL): boolean => IS_LOOPBACK.test(bareHost(url));
const addressOf = (url: URL) => `${bareHost(url)}:${portOf(url)}`;

const escaped = (text: string) => text.replace(/[^\w*:-]/g, "\\$&").replaceAll("*", ".*");
const hostPattern = (host: string) => escaped(host.toLowerCase()) + (host.includes(":") ? "" : String.raw`:\d+`);
const urlPattern = (url: URL) => `${isLoopback(url) ? LOOPBACK : escaped(bareHost(url))}:${portOf(url)}`;
/** Python reads these too. */
const anyOf = (patterns: readonly string[]) => new RegExp(`^(${patterns.join("|")})$`);

const PROVIDERS = MODEL_HOSTS.map((host) => hostPattern(`${host}:443`));
const IS_PROVIDER = anyOf(PROVIDERS);

export type Destination =
  | { readonly kind: "service"; readonly name: string; readonly path: string }
  | { readonly kind: "model" | "direct" | "undeclared" };

/** A service that has only `env` is known in this process by a name that cannot be looked up. */
export const urlOf = (name: string, { url }: Service): URL =>
  new URL(url ?? `http://${name.replaceAll("_", "-")}.invalid`);

export class Destinations {
  /** Each of these is matched against "host:port". */
  readonly services: RegExp;
  readonly models: RegExp;
  readonly direct: RegExp;
  readonly mail: RegExp;
  readonly secureMail: RegExp;
  readonly #declared: readonly { name: string; service: Service; address: RegExp; base: string }[];

  constructor({ services = {}, passThrough = [] }: Outside, env: Environment) {
    const named = Object.entries(services).flatMap(([name, service]) => {
      // Code that read the variable before we set it still has the address that it held.
      const inherited = URL.parse((service.env && env[service.env]) ?? "");
      const urls = [urlOf(name, service), ...(inherited && inherited.protocol in DEFAULT_PORTS ? [inherited] : [])];
      return urls.map((url) => ({ name, service, url }));
    });
    const web = named.filter(({ service }) => !isMailServer(service));
    this.#declared = web
      .map(({ url, ...rest }) => ({ ...rest, address: anyOf([urlPattern(url)]), base: basePath(url) }))
      .sort((a, b) => b.base.length - a.base.length);
    const mailAt = (protocol: string) => named.flatMap(({ url }) => (url.protocol === protocol ? urlPattern(url) : []));
    const modelUrls = Object.entries(env).flatMap(([name, value = ""]) => {
      const url = MODEL_VARIABLE.test(name) && /_(URL|BASE|ENDPOINT|HOST)$/.test(name) && URL.parse(value);
      return url && /^https?:$/.test(url.protocol) ? urlPattern(url) : [];
    });
    this.services = anyOf(web.map(({ url }) => urlPattern(url)));
    this.models = anyOf([...PROVIDERS, ...modelUrls]);
    this.direct = anyOf([...passThrough, ...OTHER_MODEL_HOSTS].map(hostPattern));
    this.secureMail = anyOf([...mailAt("smtps:"), ".*:(465|2465)"]);
    const mailPorts = Object.entries(env).flatMap(([name, port = ""]) =>
      /(SMTP|MAIL)_PORT$/.test(name) && /^\d+$/.test(port) ? `.*:${port}` : [],
    );
    this.mail = anyOf([...mailAt("smtp:"), ...mailPorts, ".*:(25|587|1025|2525|2587)"]);
  }

  /** Whether a connection to this address is none of our business. */
  isDirect(url: URL): boolean {
    const address = addressOf(url);
    return !this.services.test(address) && !this.models.test(address) && (isLoopback(url) || this.direct.test(address));
  }

  of(method: string, url: URL): Destination {
    if (this.isDirect(url)) return { kind: "direct" };
    const address = addressOf(url);
    const isModel = this.models.test(address);
    for (const { name, service, address: pattern, base } of this.#declared) {
      if (!pattern.test(address) || !`${url.pathname}/`.startsWith(`${base}/`)) continue;
      const path = url.pathname.slice(base.length) || "/";
      // One gateway may serve a model and a service.
      if (!isModel || findRoute(service, method, path) || !isModelCall(url)) return { kind: "service", name, path };
    }
    // A variable's name is only a hint that its host serves models, so it lets no other write through.
    const isHarmless = isModelCall(url) || READING.includes(method) || isLoopback(url) || IS_PROVIDER.test(address);
    return { kind: isModel && isHarmless ? "model" : this.direct.test(address) ? "direct" : "undeclared" };
  }
}

export const LOOPBACK_ADDRESS = anyOf([String.raw`${LOOPBACK}:\d+`]);

export const basePath = ({ pathname }: URL): string => pathname.replace(/\/+$/, "");

/** Whether a request to a model provider is one that is paid for by the token. */
export function isModelCall({ pathname }: URL): boolean {
  return /\/(completions|responses|v1\/messages|embeddings)\/?$|:(stream)?(generateContent|rawPredict)$/i.test(
    pathname,
  );
}

export function refusalOf(method: string, url: URL): string {
  const labels = bareHost(url).split(".");
  const name = /^[a-z]\w*$/.exec(labels.at(-2) ?? labels[0] ?? "")?.[0] ?? "service";
  const route = JSON.stringify(`${method} ${url.pathname}`);
  return [
    `endstate refused ${method} ${url.origin}${url.pathname}, since the world does not declare that host. Add to the world:`,
    `  services: { ${name}: { url: "${url.origin}", routes: { ${route}: {} } } },`,
    "or, to let requests really reach it:",
    `  passThrough: ["${bareHost(url)}"],`,
  ].join("\n");
}
