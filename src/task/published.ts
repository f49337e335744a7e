import type { Transcript } from "./transcript.ts";

/** The part of a conversation that both sides see. */
type Messages = readonly { readonly role: "user" | "assistant"; readonly content: string }[];

/** A request to a model. */
export interface Prompt {
  readonly instructions: string;
  readonly messages: Messages;
}

export interface CustomerPrompt {
  /** The fixed text, for the manifest. */
  readonly templates: readonly string[];
  /** A message that holds one of these ends the conversation, and is not answered. */
  readonly stopMarkers: readonly string[];
  write(brief: string, conversation: Messages): Prompt;
}

export interface RubricPrompt {
  /** The fixed text, for the manifest. */
  readonly templates: readonly string[];
  write(rubric: string, transcript: Transcript): Prompt;
  /** Reads an answer that is more than a yes or a no. */
  read?(answer: string): { readonly yes: boolean; readonly reason: string } | undefined;
}

/** What a benchmark's checkout says about the models that take part. Where it is silent, our own words are used. */
export interface Published {
  /** Whether the agent's system prompt, and the words of its tools, are the benchmark's. */
  readonly agentPrompt: boolean;
  readonly toolWords: boolean;
  readonly customer?: CustomerPrompt;
  readonly rubric?: RubricPrompt;
  /** Used where the command line gives none. */
  readonly temperature?: { readonly agent?: number; readonly user?: number; readonly judge?: number };
}
