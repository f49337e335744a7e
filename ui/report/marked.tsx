import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { escaped } from "../../src/base/words.ts";

/** The text that the reader is searching for, in lower case. */
export const Searched = createContext("");

/** The text, with what the search found in it marked. */
export function Marked({ text }: { text: string }) {
  const searched = useContext(Searched);
  const pieces = searched ? text.split(new RegExp(`(${escaped(searched)})`, "i")) : [text];
  return pieces.map((piece, at) =>
    at % 2 === 0 ? (
      piece
    ) : (
      <mark key={at} class="match">
        {piece}
      </mark>
    ),
  );
}
