/** Puts text between tags for a prompt. Whatever in it looks like a tag is defused, so it cannot close its section. */
export function enclose(label: string, text: string): string {
  const tag = label.replace(/\W+/g, "_");
  return `<${tag}>\n${text.replace(/<(?=\s*\/|[a-z_])/gi, "&lt;")}\n</${tag}>`;
}
