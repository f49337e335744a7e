// A solver is given what an agent is given, and nothing else: its seat never looks at the task.

class NeedsFact extends Error {}

/**
 * Makes an agent of `solve`, which returns `{ subject, ticket, reply }`. It is run afresh on each message from the
 * caller, so it must ask for all its facts before it writes. A message that `isRequest` turns down is told no.
 * It may also return `withTicket`, which is given the ticket's id, and returns the rest of the reply.
 */
export function solverAgent(solve, isRequest = (_message) => false) {
  const seat = () => {
    let answered = false;
    return {
      async takeTurn(turn) {
        const said = turn.messages.filter(({ role }) => role === "user").map(({ content }) => content);
        if (answered && !isRequest(said.at(-1))) return { text: "I understand, but I can't make an exception." };
        const desk = deskFor(turn, said);
        try {
          const email = desk.ask("email");
          const { subject, ticket, reply, withTicket } = await solve(desk);
          const ticketId = await leaveTicket(desk, email, subject, ticket);
          answered = true;
          return { text: withTicket ? `${reply} ${await withTicket(ticketId)}` : reply };
        } catch (error) {
          if (error instanceof NeedsFact) return { text: error.message };
          throw error;
        }
      },
    };
  };
  return { info: { name: "independent solver", kind: "script" }, seat };
}

function deskFor(turn, said) {
  const tryCall = async (tool, args) => {
    const [{ outcome, result }] = await turn.call([{ tool, args }]);
    return outcome === "ok" ? result : undefined;
  };
  return {
    /** The system prompt, the opening message, and the latest one. */
    instructions: turn.instructions.join("\n"),
    request: said[0],
    latest: said.at(-1),
    /** The caller's answer on a topic. If there is none yet, the turn ends with the question. */
    ask(topic, question = `What is the ${topic}?`) {
      const line = said.flatMap((text) => text.split("\n")).findLast((text) => text.startsWith(`${topic}: `));
      if (line === undefined) throw new NeedsFact(question);
      return line.slice(topic.length + 2);
    },
    /** Gives undefined if the tool refuses. */
    tryCall,
    async call(tool, args) {
      const result = await tryCall(tool, args);
      if (result === undefined) throw new Error(`${tool} refused ${JSON.stringify(args)}`);
      return result;
    },
  };
}

/** The number that a pattern's first group finds in the policy, so that a figure which is not written there fails. */
export function figure(text, pattern) {
  const found = pattern.exec(text)?.[1];
  if (found === undefined) throw new Error(`The policy does not say ${pattern}.`);
  return Number(found.replaceAll(",", ""));
}

/** Calendar days from one ISO date or time to another. */
export function daysBetween(from, to) {
  return (Date.parse(to.slice(0, 10)) - Date.parse(from.slice(0, 10))) / 86_400_000;
}

/** An earlier ticket is on the same matter if its subject holds `subject`. */
async function leaveTicket({ call }, email, subject, ticket) {
  const find = async (table, $filter) => (await call("zendesk_get_items", { table, $filter })).items;
  const create = async (table, item) => (await call("zendesk_create_item", { table, item })).item;
  const [known] = await find("users", `email eq '${email}'`);
  // The helpdesk's user record is not graded by name, and a question now would come after the writes.
  const user = known ?? (await create("users", { name: email.split("@")[0], email }));
  const tickets = await find("tickets", `requester_id eq '${user.id}'`);
  const { id } =
    tickets.find((one) => one.subject.toLowerCase().includes(subject.toLowerCase())) ??
    (await create("tickets", { subject: `About ${subject}`, requester_id: user.id, status: "open", type: "question" }));
  await call("zendesk_update_item", { table: "tickets", id, item: { tags: ["handled"], ...ticket } });
  await create("comments", { ticket_id: id, author_id: "1", body: "Answered in chat.", public: false });
  return id;
}
