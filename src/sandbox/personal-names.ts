// Finds people's names in prose, by what stands before them or by a common given name.

const words = (list: string) => list.trim().split(/\s+/);

/** None of these is also a plain word, or much used for a place. */
const GIVEN = words(`
Aaron Abdul Abigail Adam Aditya Adrian Ahmad Ahmed Aiden Aisha Alan Albert Alejandro Alessandro Alex Alexander Alexandra
Ali Alice Alicia Alison Amanda Amelia Amina Amir Amit Amy Ana Ananya Anders Andre Andrea Andreas Andrew Andy Angela Anita
Ann Anna Anne Anthony Antonio Arjun Arthur Ashley Ava Barbara Beatriz Ben Benjamin Beth Betty Bob Brandon Brenda Brian
Bruce Bruno Camila Carl Carla Carlos Carmen Caroline Catherine Charles Charlie Chloe Chris Christina Christine
Christopher Claire Clara Claudia Craig Cynthia Dan Dana Daniel Daniela Dave David Deborah Deepak Dennis Diana Diane Diego
Dmitri Donald Donna Dorothy Douglas Dylan Eduardo Edward Elena Elias Elizabeth Ella Ellen Emily Emma Eric Erik Erin Ethan
Eva Evelyn Fatima Felix Fernando Fiona Francesca Francesco Gabriel Gabriela Gary George Giovanni Giulia Greg Gregory Hana
Hannah Hans Harry Hassan Helen Henry Hiroshi Hugo Ian Ibrahim Igor Ines Ingrid Irina Isaac Isabel Isabella Ivan Jacob
Jake Jamal James Jamie Jane Janet Jason Javier Jeff Jeffrey Jennifer Jenny Jeremy Jessica Jill Jim Joan Joanna Joao Joe
Johan John Jonas Jonathan Jorge Jose Joseph Josh Joshua Juan Judith Julia Julian Julie Justin Karen Karl Kate Katherine
Kathleen Katie Keith Kelly Kenji Kenneth Kevin Kim Kwame Kyle Larry Lars Laura Lauren Layla Leah Leila Lena Leo Liam
Linda Lisa Louis Louise Luca Lucas Lucia Lucy Luis Lukas Luke Manuel Marco Marcus Margaret Maria Marie Mario Marta Martha
Martin Mary Mateo Matt Matteo Matthew Maya Megan Mehmet Mei Melissa Mia Michael Michelle Miguel Mike Miriam Mohamed
Mohammed Monica Muhammad Nadia Nancy Naomi Natalia Natalie Natasha Nathan Neha Neil Nicholas Nicolas Nicole Nina Noah
Nora Olga Oliver Olivia Omar Oscar Owen Pablo Pamela Patricia Patrick Paul Paula Pedro Peter Petra Philip Pierre Piotr
Pooja Priya Rachel Rafael Rahul Raj Rajesh Ravi Raymond Rebecca Ricardo Richard Robert Roberto Roger Rohan Ronald Rosa
Ruth Ryan Sam Samantha Samuel Sandra Sanjay Sara Sarah Scott Sean Sebastian Sergei Sergio Sharon Simon Sofia Sophia
Sophie Stefan Stephanie Stephen Steve Steven Susan Sven Tariq Teresa Thomas Tim Timothy Tina Tom Tomas Tony Tyler
Valentina Vanessa Victor Vikram Vincent Walter Wei Wendy William Yuki Yusuf Zachary Zainab Zara Zoe`);

/** Names that in lower case are more likely a word. */
const ALSO_WORDS = new Set(
  words(`will may mark bill grant rose hope chase pat sue rob drew max art gene ray dawn joy faith grace april june
  august long young best good short little small new do an so to he me no van de der von la le del el al price page day
  case post love black white brown green gray grey chance rich frank read close cash house street lane park hall west
  north south east the and of for test user customer admin guest support team service services order account sales`),
);

export const isAlsoWord = (word: string) => ALSO_WORDS.has(word);

/** These follow a greeting, a title or a name, and are no part of one. */
const NO_NAME = `Support Team Customer Service Sir Madam There All Everyone Again Agent Assistant Order Orders Account Number
  The This That It Is Was We You Your My He She They And But Or If So Please Thanks Thank Can Could Would What When Where
  Why How Yes No Not Just Here Hi Hello Dear Bye Monday Tuesday Wednesday Thursday Friday Saturday Sunday Mr Mrs Ms Dr`;

const WORD = String.raw`(?!(?:${words(NO_NAME).join("|")})(?![\p{L}\p{M}]))(?:[OD]['’])?\p{Lu}\p{Ll}[\p{L}\p{M}]*(?![\p{L}\p{M}\d_@]|-\d)`;
const MORE = `(?:(?:-| (?:(?:van|von|der?|del|da|la|bin|al) ){0,2})${WORD})`;
const RELATION = `wife husband partner son daughter mother mom mum father dad brother sister friend colleague boss manager
  assistant neighbour neighbor tenant landlord customer client guest patient passenger employee`;
const anyCase = (list: string) => list.replace(/(?<=^|\|)\p{Ll}/gu, (first) => `[${first}${first.toUpperCase()}]`);

const BEFORE_ANY = anyCase(
  `my name is|my name['’]s|name:|(?:Mrs?|Ms|Miss|Mx|Dr|Prof)\\.?|hi,?|hello,?|hey,?|dear|on behalf of|signed,?|attn:?|c/o`,
);
const BEFORE_KNOWN = `${anyCase(words(RELATION).join("|"))}|${anyCase("spoke (?:to|with)|talked (?:to|with)")}`;
const SIGN_OFF = anyCase("thanks|thank you|regards|cheers|sincerely|best|wishes");

const NAME = new RegExp(
  [
    `(?<=\\b(?:${BEFORE_ANY}|(?:${BEFORE_KNOWN}),?) )${WORD}${MORE}{0,2}`,
    `(?<=\\b(?:[Tt]his is|I am|I['’]m|[Ii]t['’]s) )${WORD}${MORE}{1,2}`,
    `(?<=\\b(?:${SIGN_OFF})(?:,\\s{1,3}|[.!]?\\n{1,2}))${WORD}${MORE}{0,2}(?=[.!]?\\s*$|[.!]|\\n)`,
    `(?<![\\p{L}\\d_-])(?:${GIVEN.join("|")})(?![\\p{L}\\p{M}\\d_@]|-\\d)${MORE}{0,2}`,
  ].join("|"),
  "gu",
);
const IN_LOWER_CASE = /(?<=\bmy name(?: is|['’]s) )\p{Ll}{2,}(?: \p{Ll}{2,}(?=[.,;!\n]|$| and\b))?/gu;

export function namesIn(text: string): string[] {
  const typed = (text.match(IN_LOWER_CASE) ?? []).filter(
    (name) => !/^(not|on|in|wrong|spel|miss|now|still)/.test(name),
  );
  return [...(text.match(NAME) ?? []), ...typed];
}
