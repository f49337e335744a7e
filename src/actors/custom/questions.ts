import { waitAtMost } from "../../base/deadline.ts";

const ANSWER_SECONDS = 1;

/** Questions to an agent's process, which answers them in order, and late if its thread is blocked. */
export class Questions<Question, Answer> {
  readonly #send: (question: Question) => void;
  readonly #open: { question: Question; at: number; resolve(answer: Answer): void }[] = [];

  constructor(send: (question: Question) => void) {
    this.#send = send;
  }

  /** The first that is still unanswered. */
  get oldest(): { readonly question: Question; readonly at: number } | undefined {
    return this.#open[0];
  }

  /** Gives nothing if the answer is late. */
  async ask(question: Question): Promise<Answer | undefined> {
    let answer: Answer | undefined;
    const answered = new Promise<Answer>((resolve) => this.#open.push({ question, at: performance.now(), resolve }));
    this.#send(question);
    await waitAtMost(
      ANSWER_SECONDS,
      answered.then((given) => {
        answer = given;
      }),
    );
    return answer;
  }

  take(answer: Answer): void {
    this.#open.shift()?.resolve(answer);
  }

  /** For when the process has gone. */
  answerAll(answer: Answer): void {
    for (const { resolve } of this.#open.splice(0)) resolve(answer);
  }
}
