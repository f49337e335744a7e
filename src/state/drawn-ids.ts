/** An id that an app draws at random: a UUID, with or without its dashes, or Prisma's cuid. */
const DRAWN_ID = /[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}|\bc[\da-z]{24}\b/g;
const WHOLE_ID = new RegExp(`^(${DRAWN_ID.source})$`, "i");

export const looksDrawn = (text: string) => WHOLE_ID.test(text);

/** In lower case. */
export const drawnIdsIn = (text: string): string[] => text.toLowerCase().match(DRAWN_ID) ?? [];
