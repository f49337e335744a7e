// Providers that can sign in with a cloud's own credentials. The packages for that are optional.
import { EndstateError } from "../base/errors.ts";
import { importOptional } from "../base/optional.ts";
import { CLAUDE_EFFORTS, claude, claudeThinking, gemini, gpt, isClaude, OPENAI_EFFORTS } from "./families.ts";
import { type Access, type Provider, variable } from "./provider.ts";

const DEPLOYMENT = /\/deployments\/([^/]+)$/;
const AZURE_HOST = /\.(openai|services\.ai|cognitiveservices)\.azure\.com$/;
/** The last dated version that is not a preview, for a deployment's URL that names none. */
const AZURE_API_VERSION = "2024-10-21";

export const azure: Provider = {
  keyVariables: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
  signIn: {
    ifSet: ["AZURE_TOKEN_CREDENTIALS", "AZURE_CLIENT_ID"],
    hint: "For Entra ID, run `npm install @azure/identity`, and set AZURE_TOKEN_CREDENTIALS to dev (az login) or prod.",
  },
  urlVariables: ["AZURE_BASE_URL", "AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"],
  defaultUrl() {
    const resource = variable("AZURE_RESOURCE_NAME");
    return resource && `https://${resource}.openai.azure.com`;
  },
  completeUrl(url) {
    if (DEPLOYMENT.test(url.pathname)) {
      if (!url.searchParams.has("api-version")) url.searchParams.set("api-version", AZURE_API_VERSION);
    } else if (/^\/(openai(\/v1)?)?$/.test(url.pathname) && url.hostname.endsWith(".azure.com")) {
      url.pathname = "/openai/v1";
      // That API refuses a dated version.
      if (/^\d/.test(url.searchParams.get("api-version") ?? "")) url.searchParams.delete("api-version");
    }
  },
  efforts: OPENAI_EFFORTS,
  tracedAs: "azure.ai.openai",
  async open(model, { baseURL, apiKey, fetch }, effort) {
    // @ai-sdk/azure wraps these same classes, and adds 14 MB. They are internal, so package.json pins the version.
    const { OpenAIChatLanguageModel, OpenAIResponsesLanguageModel } = await import("@ai-sdk/openai/internal");
    const { hostname, pathname } = new URL(baseURL);
    const deployment = DEPLOYMENT.exec(pathname)?.[1];
    // A gateway's URL is taken as it is.
    const version = !deployment && AZURE_HOST.test(hostname) && !/\/openai\/v1$/i.test(pathname) ? "/v1" : "";
    const config = {
      provider: "azure",
      url: ({ path }: { path: string }) => baseURL + version + path,
      headers: () => (apiKey ? { "api-key": apiKey } : {}),
      fetch: apiKey ? fetch : await withEntraToken(fetch),
      explicitMessageItemType: hostname.endsWith(".services.ai.azure.com") && pathname.startsWith("/api/projects/"),
    };
    const chatApi = new OpenAIChatLanguageModel(deployment ?? model, config);
    if (deployment) return gpt({ api: chatApi }, effort);
    return gpt({ api: new OpenAIResponsesLanguageModel(model, config), chatApi }, effort, true);
  },
};

async function withEntraToken(send: Access["fetch"]): Promise<Access["fetch"]> {
  const identity = await importOptional("Entra ID", "@azure/identity", () => import("@azure/identity"));
  const scope = "https://cognitiveservices.azure.com/.default";
  const token = identity.getBearerTokenProvider(new identity.DefaultAzureCredential(), scope);
  return async (url, init) =>
    send(url, { ...init, headers: { ...init?.headers, authorization: `Bearer ${await token()}` } });
}

const awsRegion = () => required("bedrock", "AWS_REGION", "AWS_DEFAULT_REGION");

export const bedrock: Provider = {
  keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
  signIn: { hint: "Or sign in as for the AWS CLI, with a role that may call bedrock:InvokeModel on this model." },
  urlVariables: ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
  defaultUrl: () => `https://bedrock-runtime.${awsRegion()}.amazonaws.com`,
  mayUseTemplate: () => true,
  efforts: CLAUDE_EFFORTS,
  pricedAs: "aws",
  tracedAs: "aws.bedrock",
  async open(model, access, effort) {
    const packages = "@ai-sdk/amazon-bedrock@4 @aws-sdk/credential-provider-node";
    const [{ createAmazonBedrock }, { defaultProvider }] = await importOptional("Bedrock", packages, () =>
      Promise.all([import("@ai-sdk/amazon-bedrock"), import("@aws-sdk/credential-provider-node")]),
    );
    const signing = access.apiKey ? {} : { region: awsRegion(), credentialProvider: defaultProvider() };
    const thinking = effort && isClaude(model) ? claudeThinking(model, effort) : undefined;
    const takesEffort = effort !== "none" && (!thinking || thinking.type === "adaptive");
    const reasoningConfig = { ...thinking, ...(takesEffort && { maxReasoningEffort: effort }) };
    return {
      api: createAmazonBedrock({ ...access, ...signing })(model),
      dialect: "anthropic",
      // Older models refuse a cache point.
      ...(/claude-(?!3-(?!7))/.test(model) && { cacheMark: { bedrock: { cachePoint: { type: "default" } } } }),
      options: () => ({ bedrock: effort ? { reasoningConfig } : {} }),
    };
  },
};

const googleProject = () => required("vertex", "GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT");
const googleLocation = () => variable("GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION") ?? "global";

export const vertex: Provider = {
  keyVariables: ["GOOGLE_VERTEX_API_KEY"],
  signIn: { hint: "Or run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS." },
  urlVariables: ["GOOGLE_VERTEX_BASE_URL"],
  defaultUrl(model) {
    if (variable("GOOGLE_VERTEX_API_KEY") && !isClaude(model)) {
      return "https://aiplatform.googleapis.com/v1/publishers/google";
    }
    const location = googleLocation();
    const regional = ["eu", "us"].includes(location) ? `aiplatform.${location}.rep` : `${location}-aiplatform`;
    const host = `https://${location === "global" ? "aiplatform" : regional}.googleapis.com`;
    const publishers = `projects/${googleProject()}/locations/${location}/publishers`;
    return isClaude(model) ? `${host}/v1/${publishers}/anthropic/models` : `${host}/v1beta1/${publishers}/google`;
  },
  efforts: OPENAI_EFFORTS,
  pricedAs: "google",
  tracedAs: "gcp.vertex_ai",
  async open(model, access, effort) {
    const [{ createVertex }, { createVertexAnthropic }] = await importOptional(
      "Vertex",
      "@ai-sdk/google-vertex@4",
      () => Promise.all([import("@ai-sdk/google-vertex"), import("@ai-sdk/google-vertex/anthropic")]),
    );
    const { apiKey } = access;
    // With the project named, Google's library does not go looking for one.
    const project = apiKey ? undefined : googleProject();
    const settings = { ...access, project, location: googleLocation(), googleAuthOptions: { projectId: project } };
    if (!isClaude(model)) return gemini(createVertex(settings)(model), effort);
    const generateAuthToken = apiKey ? async () => apiKey : undefined;
    return claude(createVertexAnthropic({ ...settings, generateAuthToken })(model), effort);
  },
};

function required(provider: string, ...names: readonly string[]): string {
  const value = variable(...names);
  if (value) return value;
  throw new EndstateError("bad_option", `${provider} needs ${names[0]}, which is not set.`, {
    hint: `Set ${names.join(" or ")} in the environment.`,
  });
}
