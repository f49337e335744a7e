/** Something that must hold for every changeset in a world. */
export interface Rule {
  readonly name: string;
}
