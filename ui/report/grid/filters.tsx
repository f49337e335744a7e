import { useEffect, useMemo, useRef } from "preact/hooks";
import type { PageRun } from "../../../src/report/html/page.ts";
import { ALL_CONDITIONS, CHOICES, conditionShown, groupsOf, type Line } from "../filter.ts";
import { WithNames } from "../parts.tsx";
import { NO_FILTERS, show, type View } from "../view.ts";

export function Filters({ run, view, all }: { run: PageRun; view: View; all: readonly Line[] }) {
  const { byTask, byCondition } = run.summary;
  const choices = useMemo(
    () => CHOICES.filter(({ holds }) => all.some((line) => Object.values(line.row.cells).some((c) => holds(c, line)))),
    [all],
  );
  const groups = useMemo(() => [...new Set(byTask.flatMap(groupsOf))].sort(), [byTask]);
  const conditions = byCondition.map(({ name }): Option => [name, name]);
  const filtered = view.search || view.only || view.signature || view.parting || view.group || view.under;
  return (
    <div class="filters">
      <Search text={view.search} />
      <span class="choices">
        {[{ name: "", label: "All" }, ...choices].map(({ name, label }) => (
          <button key={name} type="button" aria-pressed={view.only === name} onClick={() => show({ only: name })}>
            {label}
          </button>
        ))}
      </span>
      {groups.length > 1 && (
        <Select
          label="World or tag"
          name="group"
          view={view}
          options={[["", "Any world or tag"], ...groups.map((group): Option => [group, group.replace(":", " ")])]}
        />
      )}
      {conditions.length > 1 && (
        <Select
          label="Condition"
          name="under"
          view={{ ...view, under: conditionShown(run, all, view) }}
          options={[...conditions, [ALL_CONDITIONS, "all conditions"]]}
        />
      )}
      <Select
        label="Order"
        name="order"
        view={view}
        options={[
          ["", "Worst first"],
          ["suite", "Suite order"],
        ]}
      />
      {view.signature && <span class="badge bad">{view.signature}</span>}
      {view.parting && (
        <span class="badge bad">
          <WithNames text={view.parting} />
        </span>
      )}
      {filtered && (
        <button type="button" class="link" onClick={() => show(NO_FILTERS)}>
          Clear filters
        </button>
      )}
    </div>
  );
}

function Search({ text }: { text: string }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      if (event.key !== "/" || event.target === input.current || document.querySelector("dialog")) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search"
      aria-keyshortcuts="/"
      placeholder="Search tasks, findings and conversations  ( / )"
      value={text}
      onInput={(event) => show({ search: event.currentTarget.value })}
    />
  );
}

type Option = readonly [value: string, text: string];

function Select(props: { label: string; name: keyof View; view: View; options: readonly Option[] }) {
  const { label, name, view, options } = props;
  return (
    <select aria-label={label} value={view[name]} onChange={(event) => show({ [name]: event.currentTarget.value })}>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}
