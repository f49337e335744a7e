/** Compares text as Python does. JavaScript's `<` compares UTF-16 units, which puts emoji before U+E000. */
export function byCodePoint(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export const containsInAnyCase = (text: string, part: string) => text.toLowerCase().includes(part.toLowerCase());

export const sameInAnyCase = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
